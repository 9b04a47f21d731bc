-- Hashes whose fields expire, packed and not. Needs Redis 7.4 or Valkey 9.
for i = 1, count(500000) do
  local key, pairs, fields = 'devices:' .. format('%d', i), {}, {}
  for j = 1, i % 500 == 0 and 600 or skewed(2, 40) do
    fields[j] = hex(12)
    pairs[2 * j - 1], pairs[2 * j] = fields[j], i % 7 == 0 and json(random(70, 120)) or word(4)
  end
  call('HSET', key, unpack(pairs))
  local expiring = random(#fields)
  call('HEXPIRE', key, ttl(), 'FIELDS', format('%d', expiring), unpack(fields, 1, expiring))
end
