-- A sweep small enough to commit: both sides of every encoding limit, padded with text that compresses well.
-- Expiries are in the year 2100, so that recorded answers never age.
local function name(kind) return padded_name(kind, 4) end
local function expiry() return format('%.0f', 4102444800 + random(0, 364 * 86400)) end
local function finish(key) if random() < 0.4 then call('EXPIREAT', key, expiry()) end end
local field_ttls = has_field_ttls()

local function add_string(value)
  local key = name('string')
  call('SET', key, value)
  finish(key)
end
for _, length in ipairs({0, 1, 20, 31, 32, 43, 44, 45, 252, 253, 255, 256, 65529, 65530, 65536}) do
  add_string(string.rep('s', length))
end
for _, number in ipairs({'0', '9999', '10000', '-1', '2147483648', '9223372036854775807'}) do add_string(number) end
for _ = 1, count(50) do add_string(string.rep('s', skewed(1, 30000))) end

-- Width 0 gives integers. Otherwise the first element is exactly that wide, and the others at least half.
local function element(i, width)
  if width == 0 then return format('%d', i * 61 - 200) end
  local label = 'e' .. i
  return label .. string.rep('x', (i == 1 and width or random(math.ceil(width / 2), width)) - #label)
end
local function add(kind, length, width, expiring)
  local key = name(kind)
  for i = 1, length do
    local value = element(i, width)
    if kind == 'hash' then
      local field = length > 200 and format('%d', i) or element(i, math.min(width, 12))
      call('HSET', key, field, value)
      if expiring and i % 2 == 1 then call('HEXPIREAT', key, expiry(), 'FIELDS', '1', field) end
    else add_element(kind, key, i, width, function() return value end) end
  end
  perhaps_add_readers(kind, key, 60)
  finish(key)
end

-- Lengths and widths on both sides of each type's default limits.
local edges = {
  {'hash', {{128, 4}, {129, 4}, {512, 0}, {513, 0}, {1100, 0}, {150, 70}}},
  {'set', {{128, 4}, {129, 4}, {512, 0}, {513, 0}, {700, 4}, {150, 70}}},
  {'zset', {{128, 4}, {129, 4}, {300, 0}, {650, 4}, {100, 70}}},
  {'list', {{129, 4}, {150, 64}, {200, 64}, {2500, 0}, {120, 300}, {1, 9000}, {3, 20000}}},
  {'stream', {{100, 4}, {101, 4}, {650, 0}, {60, 300}}},
}
for _, edge in ipairs(edges) do
  for _, width in ipairs({0, 12, 30, 64, 65, 300}) do
    for _, length in ipairs({1, random(2, 8), random(9, 16), random(17, 60)}) do add(edge[1], length, width) end
  end
  for _, shape in ipairs(edge[2]) do add(edge[1], shape[1], shape[2]) end
end
if field_ttls then
  for _, shape in ipairs({{1, 12}, {6, 0}, {40, 12}, {2, 65}, {20, 70}, {70, 70}, {520, 0}}) do
    add('hash', shape[1], shape[2], true)
  end
end
