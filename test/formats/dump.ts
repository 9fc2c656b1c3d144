// A whole Redis as JSON, in terms of Redis alone, so that it stays readable whatever becomes of our own code.

const READ = {
  string: (redis, key) => redis.command('GET', key),
  hash: (redis, key) => redis.command('HGETALL', key),
  stream: (redis, key) => redis.command('XRANGE', key, '-', '+'),
};

const WRITE = {
  string: (key, value) => [['SET', key, value, 'EX', 3600]],
  hash: (key, fields) => [['HSET', key, ...(Array.isArray(fields) ? fields : Object.entries(fields).flat())]],
  stream: (key, entries) => entries.map(([id, fields]) => ['XADD', key, id, ...fields]),
};

export async function dump(redis) {
  const keys = [];
  for (const key of (await redis.command('KEYS', '*')).sort()) {
    const type = await redis.command('TYPE', key);
    keys.push({ key, type, value: await READ[type](redis, key) });
  }
  return keys;
}

export async function restore(redis, keys) {
  for (const command of keys.flatMap(({ key, type, value }) => WRITE[type](key, value)))
    await redis.command(...command);
}
