import { join } from 'node:path';
import { Code } from '@usher/model';
import { sleep } from '@usher/runtime';
import { RedisBackend } from '@usher/store';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { cleanUp } from '../support/clean-up.ts';
import { gameServer } from '../support/objects.ts';
import { log, openStore } from '../support/parts.ts';
import { freePort, tempDir } from '../support/places.ts';
import { eventually, Process } from '../support/processes.ts';
import { program, startNats, startRedis } from '../support/servers.ts';
import { hasCaughtUp, startRouter, startWorker } from '../support/stack.ts';
import { ANY, federation, serversIn, startLoad } from './federation.ts';
import { endsWith, KEEP_KEYS, served } from './real.ts';

const startPrimary = () => startRedis({ args: ['--repl-diskless-sync-delay', 0] });

async function startReplica(primary) {
  const replica = await startRedis({
    args: ['--repl-diskless-sync-delay', 0, '--replicaof', '127.0.0.1', primary.port],
  });
  await eventually(async () => (await replica.command('INFO', 'replication')).includes('master_link_status:up'));
  // For up to a second more, the primary may send it nothing.
  await primary.command('SET', `replica-${replica.port}`, 1);
  await eventually(() => replica.command('GET', `replica-${replica.port}`));
  return replica;
}

async function startSentinel(primary, password) {
  const port = await freePort();
  const config = `bind 127.0.0.1
port ${port}
requirepass ${password}
sentinel monitor usher 127.0.0.1 ${primary.port} 1
sentinel down-after-milliseconds usher 1500
sentinel failover-timeout usher 5000
`;
  const dir = tempDir({ 'sentinel.conf': config });
  const args = [join(dir, 'sentinel.conf'), '--sentinel', '--dir', dir];
  await new Process(program('redis-server'), args, { ready: /\+slave/ }).start();
  const client = new Redis(port, '127.0.0.1', { password, protocol: 2, enableReadyCheck: false }).on('error', () => {});
  cleanUp(() => client.disconnect());
  return {
    url: `redis+sentinel://127.0.0.1:${await freePort()},127.0.0.1:${port}/usher`,
    failOver: () => eventually(() => client.call('SENTINEL', 'failover', 'usher')),
    crashAtPromotion: () => client.call('SENTINEL', 'simulate-failure', 'crash-after-promotion'),
  };
}

async function fill(router, size) {
  const objects = federation({ a: size });
  await Promise.all([router.ready(), router.hears('a')]);
  await eventually(() => router.apply(objects).then(() => true));
  await hasCaughtUp(router, objects);
}

test('with --redis-replicas, nothing delivered is lost when Sentinel promotes a replica under load', async () => {
  const [nats, primary] = await Promise.all([startNats(), startPrimary()]);
  await Promise.all([startReplica(primary), startReplica(primary)]);
  // The first of its two addresses is a sentinel that is down.
  const redis = await startSentinel(primary, 'secret');
  const flags = ['--redis-replicas', 1, '--redis-sentinel-password', 'secret'];
  const [router] = await Promise.all([
    startRouter({ nats, redis }, [...flags, ...KEEP_KEYS]),
    startWorker('a', { nats, redis }, flags),
  ]);
  await fill(router, 1500);
  const load = startLoad((n) => served(router.grpc, `key-${n}`), { gapMs: 40 });
  await load.served(20);
  await primary.kill();
  await load.served(20);
  const answers = await load.stop();
  await endsWith(router, serversIn(answers));
  expect(await served(router.grpc, 'key-0')).toMatchObject({ headers: { 'usher-replayed': 'true' } });
});

test('with --redis-replicas, no confirmed write is lost when Sentinel replaces a primary that still answers', async () => {
  const primary = await startPrimary();
  await Promise.all([startReplica(primary), startReplica(primary)]);
  const { url, failOver } = await startSentinel(primary, 'secret');
  const store = await openStore(new RedisBackend({ url, sentinelPassword: 'secret', scope: 'a', replicas: 1 }, log));
  const { epoch } = store.position;
  await failOver();
  // The replica that is not promoted goes on confirming the old primary's writes until Sentinel redirects it.
  const confirmed = [];
  for (let n = 0; store.position.epoch === epoch; n++) {
    await store.create(gameServer(`s-${n}`)).then(
      () => confirmed.push(`GameServer/default/s-${n}`),
      () => sleep(20),
    );
  }
  await eventually(() => store.create(gameServer('last')));
  expect(confirmed.filter((key) => !store.get(key))).toEqual([]);
  expect(store.backend.health.historyLosses).toBe(0);
});

test('a store waits for a promotion, and returns to its primary if the sentinel dies before it names another', async () => {
  const primary = await startPrimary();
  await startReplica(primary);
  const { url, failOver, crashAtPromotion } = await startSentinel(primary, 'secret');
  const store = await openStore(new RedisBackend({ url, sentinelPassword: 'secret', scope: 'a' }, log));
  await crashAtPromotion();
  await failOver();
  await expect.poll(() => store.failure?.reason).toContain('Sentinel is promoting another Redis');
  await eventually(() => store.create(gameServer('s')));
  expect(await primary.command('HKEYS', 'usher:v1:{a}:objects')).toEqual(['GameServer/default/s']);
});

test('with --redis-replicas, a grant that no replica has is not delivered, and is undone', async () => {
  const [nats, control, redis] = await Promise.all([startNats(), startRedis(), startPrimary()]);
  const replica = await startReplica(redis);
  const [router] = await Promise.all([
    startRouter({ nats, redis: control }),
    startWorker('a', { nats, redis }, ['--redis-replicas', 1]),
  ]);
  await fill(router, 3);
  replica.freeze();
  const refused = await router.rest.place(ANY);
  expect(refused).toMatchObject({ code: Code.Unavailable, message: expect.stringContaining('0 of 1 replicas') });
  replica.thaw();
  await endsWith(router, []);
});

test("a standby's choice does not commit when Redis has lost the writes that it was made from", async () => {
  const redis = await startRedis({ args: ['--appendonly', 'no'] });
  const open = () => new RedisBackend({ url: redis.url, scope: 'cluster:a' }, log);
  const preferred = await openStore(open());
  await preferred.create(gameServer('s', { state: 'Allocated' }));
  await redis.command('SAVE');
  // This write is lost. The standby has seen it, and has chosen the server when it freezes.
  const expected = await preferred.update(gameServer('s'));
  const { epoch } = preferred.position;
  const choice = {
    write: { key: 'GameServer/default/s', expected, object: gameServer('s', { state: 'Allocated' }) },
    records: [],
  };
  await redis.restart();
  await eventually(() => preferred.update(gameServer('s', { state: 'Allocated', labels: { match: 'new' } })));

  const standby = await openStore(open());
  expect(await standby.backend.commit(epoch, [choice])).toBe('expired');
  expect((await standby.backend.commit(standby.position.epoch, [choice])).results).toEqual([
    { status: 'conflict', records: [] },
  ]);
});
