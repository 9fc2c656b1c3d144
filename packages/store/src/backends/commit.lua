-- Commits groups of conditional writes. It follows epoch.lua. Objects and records are only bytes here, and the empty
-- string stands for absence. Run twice, it fails its own conditions and changes nothing.
--
-- KEYS    3 objects (hash of "<version> <json>"), then the key of each record, in order
-- ARGV    2 the writer's epoch, 3 the bytes that the log may hold, then for each group:
--           not-after time, number of records, object key; if there is one: expected version, object, revert;
--           and for each record: expected value, value, lifetime in ms
-- Result  'expired', or {head, then for each group: its sequence, 'done' if it has no object, 'conflict' or 'late'}

if ARGV[2] ~= epoch then return 'expired' end

local function versionOf(key)
  return string.match(redis.call('HGET', KEYS[3], key) or '', '^%d*')
end

local results, logged = { 0 }, 0
local at, recordKey = 4, 4
while at <= #ARGV do
  local notAfter, records, key, expected, object, revert = unpack(ARGV, at, at + 5)
  records, at = tonumber(records), at + (key == '' and 3 or 6)

  -- An error rolls nothing back, so every condition is checked before the first write.
  local result = 'done'
  if notAfter ~= '' and now > tonumber(notAfter) then result = 'late' end
  if result == 'done' and key ~= '' and versionOf(key) ~= expected then result = 'conflict' end
  for i = 0, records - 1 do
    if result == 'done' and (redis.call('GET', KEYS[recordKey + i]) or '') ~= ARGV[at + 3 * i] then
      result = 'conflict'
    end
  end

  if result == 'done' then
    if key ~= '' then
      head = head + 1
      local version = digits(head)
      redis.call('XADD', KEYS[2], version, 'key', key, 'object', object, 'revert', revert)
      if object == '' then
        redis.call('HDEL', KEYS[3], key)
      else
        redis.call('HSET', KEYS[3], key, version .. ' ' .. object)
      end
      logged = logged + #key + #object + #revert
      result = head
    end
    for i = 0, records - 1 do
      local value = ARGV[at + 3 * i + 1]
      if value == '' then
        redis.call('DEL', KEYS[recordKey + i])
      else
        redis.call('SET', KEYS[recordKey + i], value, 'PX', ARGV[at + 3 * i + 2])
      end
    end
  end
  results[#results + 1] = result
  at, recordKey = at + 3 * records, recordKey + records
end

-- This is written even when nothing else was: it finds out a demoted primary, and gives WAIT something to wait for.
redis.call('HSET', KEYS[1], 'head', digits(head))

-- Each time that half of the log's room has been used, the half before it goes.
if logged > 0 and redis.call('HINCRBY', KEYS[1], 'bytesSinceMark', logged) > ARGV[3] / 2 then
  local mark = redis.call('HGET', KEYS[1], 'mark')
  redis.call('XTRIM', KEYS[2], 'MINID', digits(mark + 1))
  redis.call('HSET', KEYS[1], 'floor', mark, 'mark', digits(head), 'bytesSinceMark', 0)
end

results[1] = head
return results
