-- Hot keys under an LFU policy, and cold ones under an LRU policy.
for i = 1, 300 do
  call('SET', 'flag:' .. i, 1)
  call('SET', 'user:' .. i, word(6))
end
call('SET', 'config:site', word(6))
call('SET', 'banner:home', json(20000))
for _ = 1, 60000 do
  call('GET', 'config:site')
  call('STRLEN', 'banner:home')
  -- Where integers are shared, this raises the counter of every flag.
  call('GET', 'flag:1')
end
local payload = call('DUMP', 'user:1')
for i = 1, 200 do call('RESTORE', 'archive:' .. i, 0, payload, 'IDLETIME', 40 * 86400) end
