-- Awkward key names: words as identifiers, long URLs and raw bytes. Finding families and escaping decide.
local function raw(n)
  local bytes = {}
  for i = 1, n do bytes[i] = random(0, 255) end
  return string.char(unpack(bytes))
end
for i = 1, count(1000000) do
  call('SET', 'profile:' .. word(random(3, 6)) .. ':card', hex(24))
  call('SET', 'tenant:' .. word(3) .. '-' .. word(2) .. ':seat:' .. int(1, 9000), '1', 'EX', ttl())
  call('SET', 'page:https://' .. word(2) .. '.example.com/' .. word(3) .. '/' .. word(4) .. '-' .. word(3) ..
    '?ref=' .. hex(16) .. '&page=' .. int(1, 500), json(random(40, 200)), 'EX', ttl())
  call('SET', 'geo:' .. raw(16), format('%d', i))
end
