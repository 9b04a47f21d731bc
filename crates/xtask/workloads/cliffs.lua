-- Families just over each limit for a packed encoding. Each key has its own elements: the same ones would collide
-- alike in every table, and the memory of a load would swing with its hash seed.
local function fill(command, key, elements, element)
  for j = 1, elements do call(command, key, element(j)) end
end
for i = 1, count(20) do
  fill('HSET', 'stats:' .. i, random(513, 700), function(j) return 1000 * i + j, int(1, 99) end)
  fill('SADD', 'follows:' .. i, random(513, 900), function(j) return 1000 * i + j end)
end
-- Far enough over that it must not decide the setting.
fill('HSET', 'stats:0', 900, function(j) return j, 1 end)
for i = 1, count(30) do
  fill('ZADD', 'board:' .. i, random(129, 180), function(j) return int(1, 9999), i .. 'p' .. j end)
  fill('SADD', 'labels:' .. i, random(200, 300), function(j) return i .. 't' .. j end)
end
for i = 1, count(500) do
  fill('HSET', 'profile:' .. i, 10, function(j) return i .. 'f' .. j, j == 5 and string.rep('x', random(65, 120)) or j end)
end
