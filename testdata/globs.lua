-- Records what KEYS answers for awkward globs. On an empty server:
--     redis-cli --raw --eval globs.lua > globs.txt
-- The first line holds the keys. Each other line holds a glob and the numbers of the keys that it matched.
math.randomseed(1)
local letters = {'a', 'b', '-', ']', '[', '^', '\\', '*'}
local keys, numbers = {'', 'c', '!', 'aab', 'aba', 'bab', 'abab', 'a-b', '{a}', '{a,b}', '{a}:b', 'A', 'é'}, {}
for _, first in ipairs(letters) do
  keys[#keys + 1] = first
  keys[#keys + 1] = first .. 'b'
  if first ~= 'b' then keys[#keys + 1] = 'a' .. first end
end
keys[#keys + 1] = string.rep('ab', 20)
keys[#keys + 1] = string.rep('a', 40) .. '-b'
for number, key in ipairs(keys) do
  redis.call('SET', key, 1)
  numbers[key] = numbers[key] or number - 1
end

local globs = {'', '*', '**', '?', '??', '{a}', '{a,b}', '{*}:?', '[!a]', '[^a]', '[]', '[^]', '[a-]', '[b-a]', '[', '\\'}
local parts = {'a', 'a', 'b', 'b', '-', '-', '[', '[', ']', ']', '^', '\\', '*', '*', '*', '?'}
for _ = 1, 700 do
  local glob = {}
  for index = 1, math.random(1, 7) do glob[index] = parts[math.random(#parts)] end
  globs[#globs + 1] = table.concat(glob)
end

local lines = {table.concat(keys, '\t')}
for _, glob in ipairs(globs) do
  local found = {}
  for index, key in ipairs(redis.call('KEYS', glob)) do found[index] = numbers[key] end
  table.sort(found)
  lines[#lines + 1] = glob .. '\t' .. table.concat(found, ',') .. '.'
end
return lines
