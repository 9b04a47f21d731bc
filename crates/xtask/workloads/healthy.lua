-- Ordinary data that comes near each finding without deserving a warning.
local now = tonumber(call('TIME')[1])
for i = 1, count(6000) do
  -- A batch of writes with one TTL, which took a few seconds.
  call('SET', 'warm:' .. i, i, 'EXAT', format('%d', now + 86400 + i % 4))
end
for i = 1, count(600) do
  call('SET', 'session:' .. hex(32), hex(24), 'EX', ttl())
  call('HSET', 'user:' .. i, 'name', word(3), 'plan', 'standard')
  call('SET', 'cart:{' .. ({'north', 'south', 'west'})[i % 3 + 1] .. '}:' .. i, word(2))
end
for _ = 1, 4 do call('SET', 'session:' .. hex(32), hex(24), 'PX', 500) end
-- Caught between its write and its EXPIRE.
call('SET', 'session:' .. hex(32), hex(24))
call('SET', 'licence:current', 'valid', 'EX', 10 * 365 * 86400)
call('XGROUP', 'CREATE', 'events', 'audit', '$', 'MKSTREAM')
for i = 1, 8000 do
  call('XADD', 'events', 'MAXLEN', '~', 2000, '*', 'n', i)
  local id = call('XREADGROUP', 'GROUP', 'audit', 'reader', 'STREAMS', 'events', '>')[1][2][1][1]
  if i < 7990 then call('XACK', 'events', 'audit', id) end
end
