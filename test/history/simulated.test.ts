import { ANYONE } from '@usher/api';
import { MemoryHistory } from '@usher/history';
import { Code, DEFAULTS, UsherError } from '@usher/model';
import { sleep } from '@usher/runtime';
import { expect, test } from 'vitest';
import { keepHistory } from '../../services/cli/src/wiring/history.ts';
import { readMetrics } from '../operating/support.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { gameServer, gameServers, policy } from '../support/objects.ts';
import { closing, openStore } from '../support/parts.ts';
import { simulate } from '../support/simulation/simulation.ts';

const TWO_REGIONS = [policy('a'), policy('b', { priority: 2 })];
const JOIN = { gameServerSelectors: [{ gameServerState: 'ALLOCATED' }, {}] };

/** Simulated routers that share a history. While `outage.on` is set, every call to that fails. */
async function start(objects, { policies = TWO_REGIONS, writeMs = 0, ...options } = {}) {
  const world = await simulate({ objects: [...policies, ...objects], routers: 2, ...options });
  const backend = new MemoryHistory({ ttlMs: DEFAULTS.historyTtlMs, bytes: DEFAULTS.historyBytes });
  const outage = { on: false };
  const connect = (node) =>
    new Proxy(backend, {
      get:
        (target, method) =>
        async (...args) => {
          const isAway = method !== 'close' && (outage.on || node.redis.refused);
          if (isAway) throw new UsherError(Code.Unavailable, 'cannot reach Redis');
          if (method === 'write' && writeMs > 0) await sleep(writeMs);
          return target[method](...args);
        },
    });
  const histories = world.routers.map((node) =>
    closing(keepHistory(node.service, { openHistory: () => connect(node) })),
  );
  const list = async (filter = {}) => (await histories.at(-1).allocations.list(ANYONE, filter, { limit: 1000 })).items;
  return {
    ...world,
    outage,
    list,
    place: (key, { allocation = {}, ...more } = {}, router = world.router) =>
      router.place({ key, allocation: { ...MULTI_CLUSTER, ...allocation }, ...more }),
    /** Each allocation's state and reason by its key, once the time has passed. */
    async after(ms) {
      await sleep(ms);
      return Object.fromEntries(
        (await list()).map(({ spec, status }) => [spec.key, [status.state, status.reason].filter(Boolean).join(': ')]),
      );
    },
    /** Changes a stored server as something other than Usher would. Without a change, it removes the server. */
    async change(cluster, name, change = undefined, namespace = 'default') {
      const store = await openStore(world.storage[cluster].backend);
      const key = `GameServer/${namespace}/${name}`;
      await (change ? store.update(change(store.get(key).object)) : store.delete(key));
    },
  };
}

const into =
  (state) =>
  ({ tenure: _, ...server }) => ({ ...server, status: { ...server.status, state } });
const withheld = (reason) => (server) => ({
  ...server,
  metadata: { ...server.metadata, annotations: { ...server.metadata.annotations, 'usher.dev/withheld': reason } },
});
const serverOf = ({ reply }) => reply.allocation.gameServerName;

test('a request that waits, fails and is then repeated at another router is one entry', async () => {
  const world = await start([]);
  const players = [{ id: 'ann', latencyMs: { a: 10, b: 20 } }];
  const failing = world.place('m', { waitMs: 2000, players });
  expect(await world.after(1000)).toEqual({ m: 'Waiting' });
  await failing;
  expect((await world.after(200)).m).toMatch(/^Failed: there is no available GameServer.*a: full; b: full/);

  await world.apply([gameServer('s', { cluster: 'b', labels: { 'agones.dev/fleet': 'arena' } })]);
  const served = await world.place('m', { players }, world.routers[1]);
  const replayed = await world.place('m', { players });
  expect(await world.after(200)).toEqual({ m: 'Running' });
  const [{ metadata, spec, status }] = await world.list({ player: 'ann' });
  expect(metadata).toMatchObject({ namespace: 'default', clusterName: 'b' });
  expect(spec).toEqual({ key: 'm', players: ['ann'], caller: 'anyone', selectors: 'Ready' });
  expect(status).toMatchObject({
    id: served.reply.id,
    attempts: [{ cluster: 'b', outcome: 'served' }],
    server: {
      name: 's',
      uid: expect.any(String),
      fleet: 'arena',
      nodeName: 'node-1',
      address: '192.0.2.1',
      ports: [{ name: 'default', port: 7000 }],
    },
  });
  expect(status.repeats.toSorted()).toEqual(
    [served, replayed].map(({ headers }) => headers['usher-request-id']).sort(),
  );
  expect(status.waitedMs).toBeGreaterThan(2500);
});

test('a key that is used again after it has expired gets a new entry, and so does the same key in another namespace', async () => {
  const servers = [...gameServers('s', 2, { cluster: 'a' }), gameServer('t', { cluster: 'a', namespace: 'team' })];
  const world = await start(servers, {
    policies: [policy('a'), policy('a', { namespace: 'team' })],
    routerOptions: { keyTtlMs: 1000 },
  });
  await Promise.all([world.place('m'), world.place('m', { allocation: { namespace: 'team' } })]);
  await sleep(3000);
  await world.place('m');
  await sleep(200);
  expect((await world.list({ key: 'm' })).map(({ status }) => status.server.name).sort()).toEqual(['s-0', 's-1', 't']);
});

test('each way for a match to end has its reason, and a recycled server ends only its old match', async () => {
  const world = await start(gameServers('s', 5, { cluster: 'a' }));
  const names = {};
  for (const key of ['down', 'sick', 'gone', 'recycled', 'released']) names[key] = serverOf(await world.place(key));
  await world.change('a', names.down, into('Shutdown'));
  await world.change('a', names.sick, into('Unhealthy'));
  await world.change('a', names.gone);
  await world.change('a', names.recycled, into('Ready'));
  expect(serverOf(await world.place('next'))).toBe(names.recycled);
  await world.routers[1].release({ key: 'released' });
  expect(await world.after(4000)).toEqual({
    down: 'Ended: its server shut down',
    sick: 'Ended: its server became Unhealthy',
    gone: 'Ended: its server was removed',
    recycled: 'Ended: its server returned to Ready',
    released: `Released: ${names.released} in a is Ready again`,
    next: 'Running',
  });
});

test('all who joined a match end with it, also in the namespace to which a policy sent them', async () => {
  const world = await start([gameServer('s', { cluster: 'a', namespace: 'games' })], {
    policies: [policy('a', { to: { namespace: 'games' } })],
  });
  for (const key of ['first', 'second', 'third']) await world.place(key, { allocation: JOIN });
  await world.router.release({ key: 'first' });
  expect(await world.after(20_000)).toMatchObject({
    first: expect.stringMatching(/^Released/),
    second: 'Running',
    third: 'Running',
  });
  await world.change('a', 's', into('Shutdown'), 'games');
  const ended = 'Ended: its server shut down';
  expect(await world.after(1000)).toMatchObject({
    first: expect.stringMatching(/^Released/),
    second: ended,
    third: ended,
  });
});

test("a region's matches are Lost within 10 s although the collecting router dies with it, and return with it", async () => {
  const world = await start([...gameServers('a', 2, { cluster: 'a' }), gameServer('b', { cluster: 'b' })]);
  const [, over] = [await world.place('goes-on'), await world.place('over'), await world.place('elsewhere')];
  await sleep(6000);
  const [worker] = world.workers.a;
  worker.kill();
  world.router.kill();
  expect(await world.after(4000)).toEqual({ 'goes-on': 'Running', over: 'Running', elsewhere: 'Running' });
  const lost = 'Lost: cluster a is silent';
  expect(await world.after(3000)).toEqual({ 'goes-on': lost, over: lost, elsewhere: 'Running' });

  await world.change('a', serverOf(over));
  worker.start();
  expect(await world.after(2000)).toEqual({ 'goes-on': 'Running', over: lost, elsewhere: 'Running' });
  expect((await world.after(7000)).over).toBe(
    'Ended: its server is no longer Allocated, and no running worker saw why',
  );
});

test('nothing is Lost while some router hears the cluster, or because the routers were cut off', async () => {
  const world = await start([gameServer('s', { cluster: 'a' })]);
  await world.place('m');
  await sleep(1000);
  world.router.nats.pause();
  expect(await world.after(15_000)).toEqual({ m: 'Running' });
  world.router.nats.resume();
  world.outage.on = true;
  await sleep(15_000);
  world.outage.on = false;
  await sleep(2000);
  expect((await world.list())[0].status).not.toHaveProperty('lostAt');
});

test("a silent host's match is Lost until the host is heard again", async () => {
  const world = await start([gameServer('s', { cluster: 'a' })], {
    workerOptions: { readOnly: 'the test keeps the fleets' },
  });
  await world.place('m');
  await world.change('a', 's', withheld('silent'));
  expect(await world.after(1500)).toEqual({ m: 'Running' });
  expect(await world.after(2500)).toEqual({ m: 'Lost: its host is silent' });
  await world.change('a', 's', withheld('draining'));
  expect(await world.after(1000)).toEqual({ m: 'Running' });
});

test('what happens while the history is away is written when it returns', async () => {
  const world = await start(gameServers('s', 3, { cluster: 'a' }));
  const before = await world.place('before');
  await sleep(1000);
  world.outage.on = true;
  const during = await world.place('during');
  await world.place('released');
  await world.routers[1].release({ key: 'released' });
  for (const each of [before, during]) await world.change('a', serverOf(each), into('Shutdown'));
  await sleep(60_000);
  expect(readMetrics(await world.router.service.metrics.text()).of('usher_history_queued')).toEqual({ '': 2 });
  world.outage.on = false;
  const ended = 'Ended: its server shut down';
  expect(await world.after(5000)).toEqual({
    before: ended,
    during: ended,
    released: expect.stringMatching(/^Released/),
  });
  const [{ status }] = await world.list({ key: 'before' });
  expect(Date.now() - Date.parse(status.endedAt)).toBeGreaterThan(60_000);
});

test('a match has Ended although it ended before a collector followed its cluster, and was written after', async () => {
  const world = await start(gameServers('s', 1, { cluster: 'a' }), { writeMs: 1200 });
  // A collector that has missed a beat starts anew, and knows nothing of earlier endings.
  world.outage.on = true;
  await sleep(1000);
  await world.change('a', serverOf(await world.place('m')), into('Unhealthy'));
  world.outage.on = false;
  expect(await world.after(8000)).toEqual({ m: 'Ended: its server became Unhealthy' });
});

test('what a router has no room to queue is counted', async () => {
  const world = await start([]);
  world.outage.on = true;
  const players = Array.from({ length: 2 }, (_, index) => ({ id: String(index).repeat(200_000), latencyMs: { a: 1 } }));
  for (let sent = 0; sent < 100; sent++) await world.place('', { players });
  await sleep(100);
  const metrics = readMetrics(await world.router.service.metrics.text());
  expect([metrics.of('usher_history_queued'), metrics.of('usher_history_dropped_total')]).toEqual([
    { '': 83 },
    { '': 17 },
  ]);
});

test('a request whose router is killed while it waits has Failed by its deadline', async () => {
  const world = await start([]);
  void world.place('m', { waitMs: 3000 });
  await sleep(1000);
  world.router.kill();
  expect(await world.after(1000)).toEqual({ m: 'Waiting' });
  expect(await world.after(17_000)).toEqual({ m: 'Failed: its router recorded no answer by the deadline' });
  expect(
    [await world.list({ state: 'failed' }), await world.list({ state: 'Waiting' })].map(({ length }) => length),
  ).toEqual([1, 0]);
});
