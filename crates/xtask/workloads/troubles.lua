-- One family for each finding that needs no special eviction policy. Its counts do not scale.
local now = tonumber(call('TIME')[1])
for i = 1, 6000 do call('HSET', 'index:all', 100000 + i, 'abcd') end
for i = 1, 400 do
  local key = 'session:' .. hex(16)
  call('SET', key, i)
  if i % 10 ~= 0 then call('EXPIRE', key, ttl()) end
end
for i = 1, 6000 do call('SET', 'promo:' .. i, 1, 'EXAT', format('%d', now + 400 * 86400)) end
for i = 1, 300 do call('SET', 'otp:' .. i, i, 'PX', 500) end
for i = 1, 25 do call('SET', 'token:' .. i, i, 'EXAT', format('%d000', now + i)) end
for i = 1, 5000 do call('SET', 'cart:{megacorp}:' .. i, 1) end
for i = 1, 100 do call('SET', 'cart:{' .. word(3) .. '}:' .. i, 1) end
for i = 1, 30 do call('SET', 'page:' .. i, string.rep('<li>' .. word(4) .. '</li>', 400):sub(1, 6000)) end

for i = 1, 6000 do call('XADD', 'orders', i .. '-0', 'n', 1) end
call('XGROUP', 'CREATE', 'orders', 'shipping', '$')
call('XGROUP', 'CREATE', 'orders', 'billing', '0')
call('XREADGROUP', 'GROUP', 'billing', 'biller-one', 'COUNT', 1200, 'STREAMS', 'orders', '>')
call('XCLAIM', 'orders', 'billing', 'biller-one', 0, '1-0', 'IDLE', 7200500)
