-- The README's demo: a small shop with ordinary families, a few big keys and a few mistakes. All of it is made up.
local MINUTE, HOUR, DAY = 60, 3600, 86400
local now = tonumber(call('TIME')[1])

local function pick(choices) return choices[random(#choices)] end
local function customer() return int(10000, 99999) end
local function sku() return 'SKU' .. int(100000, 999999) end
local function ago(seconds) return format('%d', now - random(0, seconds)) end
local function price() return format('%.2f', skewed(300, 40000) / 100) end
local function array_of(n, item)
  local items = {}
  for i = 1, n do items[i] = item(i) end
  return '[' .. table.concat(items, ',') .. ']'
end
local browsers = {'Firefox on Linux', 'Chrome on Android', 'Safari on iOS', 'Edge on Windows'}
local states = {'placed', 'paid', 'packed', 'shipped'}

-- One code path forgets the TTL that every other session has.
for i = 1, count(700) do
  local key = 'session:' .. hex(32)
  call('SET', key, format('{"customer":%s,"ip":"%s","browser":"%s","viewed":%s}', customer(), ip(), pick(browsers),
    array_of(skewed(1, 30), function() return int(1000, 9999) end)))
  if i % 50 ~= 0 then call('EXPIRE', key, int(20 * MINUTE, DAY)) end
end

for i = 1, count(300) do
  local id = customer()
  call('HSET', 'user:' .. id .. ':profile', 'name', word(3), 'email', word(3) .. '@example.com',
    'tier', pick({'basic', 'basic', 'plus'}), 'joined', ago(900 * DAY))
  if i % 2 == 0 then
    local cart, seconds = 'cart:{' .. id .. '}', int(HOUR, 7 * DAY)
    for _ = 1, skewed(1, 25) do call('HSET', cart .. ':items', sku(), int(1, 4)) end
    call('EXPIRE', cart .. ':items', seconds)
    call('SET', cart .. ':total', price(), 'EX', seconds)
  end
  if i % 3 == 0 then
    for _ = 1, skewed(2, 80) do call('SADD', 'user:' .. id .. ':wishlist', int(1000, 9999)) end
    for _ = 1, skewed(5, 200) do call('ZADD', 'feed:home:' .. id, ago(14 * DAY), 'offer:' .. int(1, 9999)) end
    call('EXPIRE', 'feed:home:' .. id, int(DAY, 3 * DAY))
  end
end

for _ = 1, count(140) do
  local lines = array_of(skewed(2, 90), function()
    return format('{"sku":"%s","currency":"EUR","tax_class":"standard","warehouse":"central","in_stock":true}', sku())
  end)
  call('SET', 'cache:quote:' .. int(100000, 999999) .. ':summary', lines, 'EX', int(10 * MINUTE, HOUR))
end
for _ = 1, count(300) do
  call('SET', format('rate:%s:%d', ip(), now / MINUTE - random(0, 4)), skewed(1, 200), 'EX', int(5 * MINUTE, 10 * MINUTE))
end
for _ = 1, count(150) do
  call('SET', 'idempotency:payment:' .. uuid(), pick({'captured', 'declined'}), 'EX', int(HOUR, 2 * DAY))
  call('SET', 'stock:' .. int(1000, 9999), int(0, 400))
  call('HSET', 'order:' .. int(7000000, 7999999), 'customer', customer(), 'total', price(), 'state', pick(states))
  call('HSET', '商品:详情:' .. int(1000, 9999), '名称', pick({'绿茶', '茶壶', '竹筷', '瓷碗', '丝巾'}), '价格', price(),
    '产地', pick({'杭州', '景德镇', '苏州'}))
end
for _ = 1, count(20) do call('SET', 'lock:checkout:' .. customer(), hex(16), 'EX', int(5 * MINUTE, 15 * MINUTE)) end

-- Whole pages cached as one string each.
local terms = string.rep('<p>Free returns within 30 days. Delivery in two to four working days.</p>', 50)
local function catalog(products)
  return array_of(products, function(i) return format('{"id":%d,"terms":"%s"}', 1000 + i, terms) end)
end
call('SET', 'cache:catalog:full', catalog(count(1500)), 'EX', 6 * HOUR)
for _, page in ipairs({{'kitchen', 130}, {'garden', 60}, {'toys', 25}}) do
  call('SET', 'cache:category:' .. page[1], catalog(count(page[2])), 'EX', int(HOUR, 2 * HOUR))
end

-- Collections that only ever grow.
for i = 1, count(8000) do call('HSET', 'inventory:prices', 'SKU' .. (100000 + i), price()) end
for i = 1, count(1200) do call('ZADD', 'ranking:bestsellers', skewed(1, 5000), 'SKU' .. (100000 + i * 6)) end
for _ = 1, count(12000) do
  call('RPUSH', 'queue:emails', format('{"template":"abandoned-cart","locale":"en","attempts":0,"customer":%s}', customer()))
end
local events = count(7000)
for i = 1, events do
  call('XADD', 'stream:orders', format('%.0f-0', (now - (events - i) * 30) * 1000), 'order', 7000000 + math.floor(i / 4),
    'state', states[i % 4 + 1])
end
-- Shipping keeps up. Billing has stalled, with entries that it never acknowledged.
call('XGROUP', 'CREATE', 'stream:orders', 'shipping', '0')
call('XREADGROUP', 'GROUP', 'shipping', 'worker-1', 'NOACK', 'STREAMS', 'stream:orders', '>')
call('XGROUP', 'CREATE', 'stream:orders', 'billing', '0')
call('XREADGROUP', 'GROUP', 'billing', 'worker-1', 'COUNT', count(900), 'NOACK', 'STREAMS', 'stream:orders', '>')
call('XREADGROUP', 'GROUP', 'billing', 'worker-1', 'COUNT', count(250), 'STREAMS', 'stream:orders', '>')
