import { join } from 'node:path';
import { sleep } from '@usher/runtime';
import { RedisBackend, Store } from '@usher/store';
import { expect, test } from 'vitest';
import { gameServer } from '../support/objects.ts';
import { closing, log, openStore } from '../support/parts.ts';
import { freePort, tempDir } from '../support/places.ts';
import { eventually, Process } from '../support/processes.ts';
import { program, startRedis } from '../support/servers.ts';

/** A sentinel that has seen `failovers` of them, the last of which promoted `primary`. It starts none itself. */
async function startSentinel(primary, { failovers = 0, password = undefined } = {}) {
  const port = await freePort();
  const config = `bind 127.0.0.1
port ${port}
${password ? `requirepass ${password}` : ''}
sentinel monitor usher 127.0.0.1 ${primary.port} 9
sentinel config-epoch usher ${failovers}
`;
  const dir = tempDir({ 'sentinel.conf': config });
  const args = [join(dir, 'sentinel.conf'), '--sentinel', '--dir', dir];
  const sentinel = await new Process(program('redis-server'), args, { ready: /\+monitor/ }).start();
  return Object.assign(sentinel, { port });
}

function backendVia(sentinels, name = 'usher') {
  const url = `redis+sentinel://${sentinels.map(({ port }) => `127.0.0.1:${port}`)}/${name}`;
  return new RedisBackend({ url, scope: 'a' }, log);
}

const holds = async (redis, name) => (await redis.command('HKEYS', 'usher:v1:{a}:objects')).join().includes(name);

test('a store leaves a primary that still answers once any sentinel knows of a later failover, and for good', async () => {
  const [former, promoted] = await Promise.all([startRedis(), startRedis()]);
  const [behind, informed] = await Promise.all([startSentinel(former), startSentinel(promoted, { failovers: 1 })]);
  informed.freeze();
  const store = await openStore(backendVia([informed, behind]));
  await store.create(gameServer('early'));
  expect(await holds(former, 'early')).toBe(true);

  informed.thaw();
  await expect.poll(() => store.list().entries).toEqual([]);
  await informed.kill();
  // The other sentinel is asked once a second.
  await sleep(2500);
  await eventually(() => store.create(gameServer('late')));
  expect([await holds(former, 'late'), await holds(promoted, 'late')]).toEqual([false, true]);
});

test('a store goes on with its primary when every sentinel is gone', async () => {
  const primary = await startRedis();
  const sentinel = await startSentinel(primary);
  const store = await openStore(backendVia([sentinel]));
  await sentinel.kill();
  await primary.restart();
  await eventually(() => store.create(gameServer('a')));
  expect(await holds(primary, '/a')).toBe(true);
});

test.each([
  ['does not know the name', {}, 'other', /No such master/],
  ['wants a password', { password: 'secret' }, 'usher', /NOAUTH/],
])('a sentinel that %s is named as the cause', async (_, options, name, cause) => {
  const sentinel = await startSentinel(await startRedis(), options);
  const store = closing(new Store(backendVia([sentinel], name), log));
  await expect.poll(() => store.failure?.reason).toMatch(cause);
  expect(store.failure.reason).toContain('no sentinel names the primary ([address]: ');
});
