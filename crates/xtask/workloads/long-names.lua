-- Names of hundreds of bytes, which the server compresses: queries, class paths and serialized arguments.
for i = 1, count(400000) do
  local columns = {}
  for j = 1, random(4, 16) do columns[j] = 'orders.' .. word(3) end
  call('SET', 'sql:SELECT ' .. table.concat(columns, ', ') .. ' FROM orders WHERE tenant_id = ' .. int(1, 9000) ..
    ' AND created_at > ' .. int(1.6e9, 1.8e9), json(random(40, 200)), 'EX', ttl())
  call('SET', 'spring:cache:com.example.catalog.service.ProductAvailabilityService::SimpleKey [' .. uuid() .. ',' ..
    int(1, 9e6) .. ',en_US,' .. word(2) .. ']', hex(16), 'EX', ttl())
  call('SET', 'memo:' .. hex(40) .. hex(40) .. hex(40) .. hex(8) .. ':' .. format('%d', i), '1')
end
