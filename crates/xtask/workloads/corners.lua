-- What the sweep leaves out: awkward scores, mixed sets, field TTLs, busy and empty streams, arrays.
local function knows(...) return type(redis.pcall(...).err) == 'nil' end
local field_ttls, arrays = knows('HTTL', 'none', 'FIELDS', '1', 'f'), knows('COMMAND', 'GETKEYS', 'ARLEN', 'a')
local function text(len) return string.sub(hex(8) .. string.rep('x', len), 1, len) end
local function score()
  local pick = random(6)
  if pick == 1 then return ({'inf', '-inf', '0', '-0', '0.1', '1e19', '4.7e18', '5e15', '1e-7', '5e-324'})[random(10)] end
  return format(pick == 2 and '%.3g' or '%.17g', (random() - 0.5) * 10 ^ random(-25, pick == 3 and 300 or 22))
end

for _ = 1, count(200) do
  local id = hex(8)
  -- An element that came and went leaves a table, which the load packs again.
  call('ZADD', 'zset:' .. id, 0, text(100) .. '!')
  for i = 1, skewed(1, 150) do call('ZADD', 'zset:' .. id, score(), i .. text(random(0, 20))) end
  for _, member in ipairs(call('ZRANGE', 'zset:' .. id, 0, -1)) do
    if #member > 100 then call('ZREM', 'zset:' .. id, member) end
  end

  local long, share = text(100), random() ^ 3
  call('SADD', 'set:' .. id, long, '')
  for _ = 1, skewed(1, 700) do
    call('SADD', 'set:' .. id, random() < share and text(random(1, 30)) or format('%d', (random() - 0.3) * 2 ^ random(60)))
  end
  if random() < 0.7 then call('SREM', 'set:' .. id, long) end
  if random() < 0.7 then call('SREM', 'set:' .. id, '') end

  local spread, expiring = 10 ^ random(0, 9), random()
  call('HSET', 'hash:' .. id, 'first', long, '', '')
  for i = 1, skewed(1, 3000) do
    local field = i .. text(random() < 0.01 and 260 or random(0, 40))
    call('HSET', 'hash:' .. id, field, text(random(0, 60)))
    if field_ttls and random() < expiring then
      call('HPEXPIREAT', 'hash:' .. id, format('%d', 4e12 + random(spread)), 'FIELDS', '1', field)
    end
  end
  if random() < 0.5 then call('HDEL', 'hash:' .. id, 'first') end

  local stream, ms = 'stream:' .. id, 1
  call('XADD', stream, '0-1', 'f', 'v')
  if random() < 0.5 then call('XTRIM', stream, 'MAXLEN', '0') end
  for i = 1, skewed(1, 2000) - 1 do
    ms = ms + skewed(1, 1000) - 1
    call('XADD', stream, format('%d-%d', ms, i), 'f', text(random(30)))
  end
  local function name(i) return i == 1 and random() < 0.1 and '' or string.rep('n', random(0, 40)) .. string.rep('x', i) end
  for g = 1, random(0, 5) do
    local group = name(g)
    call('XGROUP', 'CREATE', stream, group, format('%d', random(0, ms)))
    for c = 1, random(0, 7) do
      local consumer = name(c)
      call('XGROUP', 'CREATECONSUMER', stream, group, consumer)
      local reply = call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', int(1, 100), 'STREAMS', stream, '>')
      for _, entry in ipairs(reply and reply[1][2] or {}) do
        if random() < 0.3 then call('XACK', stream, group, entry[1])
        elseif random() < 0.05 then redis.pcall('XNACK', stream, group, 'FAIL', 'IDS', '1', entry[1]) end
      end
    end
  end

  if arrays then
    local index, stride = random(0, 5000), 10 ^ random(0, 8)
    for _ = 1, skewed(1, stride > 1e5 and 20 or 3000) do
      index = index + random(stride)
      local values = {text(random(0, 40)), int(0, 1e9), '1.5', '9223372036854775807', text(skewed(1, 50000))}
      call('ARSET', 'array:' .. id, format('%d', index), values[random() < 0.01 and 5 or random(4)])
    end
  end
end
