-- Very many small streams, a third of them with a group that has pending entries.
for i = 1, count(600000) do
  local key, time = 'inbox:' .. format('%d', i), random(1.7e9, 1.8e9) * 1000
  for _ = 1, skewed(1, 30) do
    time = time + random(1, 90000)
    call('XADD', key, format('%.0f-0', time), 'from', int(1, 5e6), 'kind', word(2), 'text', word(random(3, 9)))
  end
  if i % 3 == 0 then
    call('XGROUP', 'CREATE', key, 'push', '0')
    call('XREADGROUP', 'GROUP', 'push', 'worker-' .. int(1, 8), 'COUNT', int(1, 4), 'STREAMS', key, '>')
  end
end
