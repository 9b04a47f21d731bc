-- Names that are not text: digests, packed integers and Java's serialized strings.
local function raw(n)
  local bytes = {}
  for i = 1, n do bytes[i] = random(0, 255) end
  return string.char(unpack(bytes))
end
for i = 1, count(1200000) do
  call('SET', raw(20), hex(20))
  call('SET', 'u\0' .. struct.pack('>I8', i), int(1, 1e6), 'EX', ttl())
  local name = 'token:' .. hex(16)
  call('SET', '\172\237\0\5t\0' .. string.char(#name) .. name, raw(24), 'EX', ttl())
end
