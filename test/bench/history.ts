// What the history costs, how it grows, and how soon it tells of a lost region. HISTORY_PARTS names some of the parts.
import { randomUUID } from 'node:crypto';
import { RedisHistory } from '@usher/history';
import { digestOf, newAllocationId } from '@usher/protocol';
import { sleep } from '@usher/runtime';
import { MIB } from '@usher/util';
import { creation } from '../../services/history/src/entry.ts';
import { HistoryWriter } from '../../services/history/src/writer.ts';
import { readMetrics } from '../operating/support.ts';
import { cleanUpTo } from '../support/clean-up.ts';
import { frameOf } from '../support/frames.ts';
import { closing, log } from '../support/parts.ts';
import { eventually } from '../support/processes.ts';
import { startNats, startRedis } from '../support/servers.ts';
import { startRouter } from '../support/stack.ts';
import { isBookmark, openWatch } from '../support/watchers.ts';
import { cpuMs, median, medians, percent, ratio, report, rounded, takeTurns } from './support/figures.ts';
import { ARENA, closedLoop, grpcSender } from './support/generator.ts';
import { benchServers, startRig, untilEnded } from './support/rig.ts';

const REQUESTS = 3000;
const OFF = ['--history-ttl', '0'];
const frame = frameOf(ARENA);

const gauge = async (router, name) => readMetrics((await router.rest.send('GET', '/metrics')).reply).of(name)[''] ?? 0;
const search = async (router, query) =>
  (await router.rest.send('GET', `/v1/allocations?${new URLSearchParams(query)}`)).reply.items;
const written = (router) => eventually(async () => (await gauge(router, 'usher_history_queued')) === 0);

async function addRouter(rig, args) {
  const router = await startRouter(rig, args);
  await Promise.all([router.ready(), router.hears('a')]);
  return Object.assign(router, { send: grpcSender(router.grpcPort) });
}

/** Routers that differ only in their history take turns on one cluster. The history is full, so each write drops an entry. */
async function cost() {
  const rig = await startRig(benchServers(10_000), { routerArgs: OFF });
  const hanging = await startRedis();
  const routers = {
    'no history': Object.assign(rig.router, { send: rig.send }),
    history: await addRouter(rig, ['--history-size', '8MiB']),
    'a history Redis that hangs': await addRouter(rig, ['--history-redis', hanging.url]),
  };
  hanging.freeze();
  const cpuOf = (router) => [router, rig.workers.a, rig.redis].map(cpuMs);
  const run = (router) => async () => {
    const before = cpuOf(router);
    const figures = await closedLoop(() => router.send(frame, { keyed: true }), { requests: REQUESTS });
    await sleep(100);
    const [front, worker, redis] = cpuOf(router).map((ms, place) => ((ms - before[place]) * 1000) / REQUESTS);
    const allocated = await rig.recycle();
    if (allocated !== REQUESTS) throw new Error(`${REQUESTS} requests took ${allocated} servers`);
    if (router === routers.history) await untilEnded(router);
    return { ...figures, front, worker, redis };
  };
  const cases = Object.fromEntries(Object.entries(routers).map(([name, router]) => [name, run(router)]));
  const results = await takeTurns(cases, { rounds: 9, warmUp: 3 });
  const rows = Object.entries(results).map(([name, runs]) => {
    const { perSecond, p50, p99, front, worker, redis } = medians(runs);
    const row = { 'a second': Math.round(perSecond), '% of no history': percent(ratio(runs, results['no history'])) };
    return [
      name,
      {
        ...row,
        'median ms': rounded(p50),
        'p99 ms': rounded(p99),
        'CPU µs: router, worker, Redis': [front, worker, redis].map(Math.round).join(', '),
      },
    ];
  });
  report('64 callers, with keys', Object.fromEntries(rows));
}

/** A match of `players`, each of whom plays ten in all, as the router would have written it. */
function entryOf(number, players) {
  const [key, now] = [`match-${number}`, Date.now()];
  const server = {
    name: `arena-x7k2p-${number}`,
    uid: randomUUID(),
    fleet: 'arena',
    nodeName: 'pool-1-node-17',
    address: '10.0.3.17',
    ports: [{ name: 'default', port: 7042 }],
  };
  return {
    v: 1,
    name: `4cf60ac8-${number.toString(36)}`,
    namespace: 'default',
    createdAt: now,
    key,
    players: players
      ? Array.from({ length: players }, (_, seat) => `player-${Math.floor(number / 10)}-${seat}`)
      : undefined,
    caller: 'matchmaker',
    selectors: 'Ready, agones.dev/fleet=arena',
    state: 'Ended',
    was: 'Running',
    reason: 'its server shut down',
    attempts: [{ cluster: 'a', outcome: 'served', ms: 1.7 }],
    waitedMs: 2,
    id: newAllocationId('a', digestOf(key)),
    cluster: 'a',
    server,
    since: '2026-01-09T14:02:11.020123456Z',
    endedAt: now,
  };
}

/** A router with a Redis that holds nothing but a history. `add` writes entries as a router does, only faster. */
async function startHistory(nats, mebibytes, players) {
  const redis = await startRedis({ args: ['--appendonly', 'no'] });
  const router = await startRouter({ nats, redis }, ['--history-size', `${mebibytes}MiB`]);
  const backend = closing(
    new RedisHistory({ url: redis.url, ttlMs: 86_400_000, bytes: mebibytes * MIB, memoryShare: 1 }, log),
  );
  await Promise.all([router.ready(), eventually(() => backend.read([1]))]);
  const usedMemory = async () => Number(/used_memory:(\d+)/.exec(await redis.command('INFO', 'memory'))[1]);
  const [empty, writer] = [await usedMemory(), new HistoryWriter(backend)];
  const history = {
    router,
    count: 0,
    peakMib: 0,
    held: async () => (await backend.beat({ router: '', candidate: false, silentMs: new Map() })).entries,
    async add(more) {
      for (const end = history.count + more; history.count < end; history.count += 2000) {
        await writer.write(
          Array.from({ length: 2000 }, (_, place) => creation(entryOf(history.count + place, players))),
        );
        history.peakMib = Math.max(history.peakMib, ((await usedMemory()) - empty) / MIB);
      }
    },
  };
  return history;
}

async function growth() {
  const nats = await startNats();
  const [small, large] = [await startHistory(nats, 1536, 2), await startHistory(nats, 1536, 2)];
  await small.add(10_000);
  await large.add(1_050_000);
  const held = await large.held();
  const lookUps = (history, entries) => async () => {
    const figures = {};
    for (const [by, expected, queryOf] of [
      ['key', 1, (n) => `match-${n}`],
      ['player', 10, (n) => `player-${Math.floor(n / 10)}-1`],
    ]) {
      const times = [];
      while (times.length < 300) {
        const [number, start] = [history.count - 1 - Math.floor(Math.random() * (entries - 10)), performance.now()];
        const { length } = await search(history.router, { [by]: queryOf(number) });
        if (length !== expected) throw new Error(`a look-up by ${by} gave ${length} allocations`);
        times.push(performance.now() - start);
      }
      figures[by] = median(times);
    }
    return figures;
  };
  const results = await takeTurns({ 10000: lookUps(small, 10_000), [held]: lookUps(large, held) });
  const rowOf = (runs) =>
    Object.fromEntries(
      ['key', 'player'].flatMap((by) => [
        [`by ${by}, ms`, rounded(medians(runs)[by])],
        [`by ${by}, ratio`, rounded(ratio(runs, results[10_000], by))],
      ]),
    );
  report(
    'Look-ups over REST, by the number of entries',
    Object.fromEntries(Object.entries(results).map(([entries, runs]) => [entries, rowOf(runs)])),
  );
  report('Memory', {
    '2 players': { 'size MiB': 1536, written: large.count, held, 'peak MiB': rounded(large.peakMib) },
  });
}

/** The region's worker is killed, and so is the router that placed its matches and collects endings. */
async function loss() {
  const rows = {};
  for (const matches of [1000, 20_000]) {
    const rig = await startRig(benchServers(matches));
    const survivor = await addRouter(rig, []);
    await closedLoop(() => rig.send(frame, { keyed: true }), { requests: matches });
    await sleep(100);
    await written(rig.router);
    const times = [];
    const onEvent = ({ type }) => type === 'ADDED' && times.push(performance.now());
    await (await openWatch(survivor.url, 'allocations', { state: 'Lost' }, { onEvent })).until(isBookmark);
    const killedAt = performance.now();
    await Promise.all([rig.workers.a.kill(), rig.router.kill()]);
    await eventually(
      () => times.length === matches,
      () => `${matches} matches to be Lost, not ${times.length}`,
    );
    rows[matches] = {
      'first, s': rounded((times[0] - killedAt) / 1000),
      'last, s': rounded((times.at(-1) - killedAt) / 1000),
    };
    await cleanUpTo();
  }
  report('Until a watcher has the matches of a killed region as Lost', rows);
}

const PARTS = { cost, growth, loss };

for (const name of process.env.HISTORY_PARTS?.split(',') ?? Object.keys(PARTS)) {
  try {
    await PARTS[name]();
  } finally {
    await cleanUpTo();
  }
}
