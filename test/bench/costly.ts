// What costly requests, and many waiting ones, do to the plain requests beside them.
import { nameOfCode } from '@usher/model';
import { sleep } from '@usher/runtime';
import { inParallel } from '../support/callers.ts';
import { cleanUpTo } from '../support/clean-up.ts';
import { frameOf } from '../support/frames.ts';
import { gameServer, gameServers, policy } from '../support/objects.ts';
import { eventually } from '../support/processes.ts';
import { startWorker } from '../support/stack.ts';
import { cpuMs, median, percent, report } from './support/figures.ts';
import { ARENA } from './support/generator.ts';
import { benchServers, startRig } from './support/rig.ts';

const PLAIN_GAP_MS = 100;
const WAITERS = 1000;
const WAITING_MS = 8000;
const LARGE_MS = 8000;

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const selecting = (gameServerSelectors) => ({ ...ARENA, gameServerSelectors });
const roomFor = (n) => ({ counters: { rooms: { minAvailable: 2000 + n } } });
const notArena = (others) => ({ matchExpressions: [{ key: 'game', operator: 'NotIn', values: [...others, 'arena'] }] });

/** None of these matches a server. */
const REQUESTS = {
  '100 counter selectors': selecting(range(100, roomFor)),
  'a NotIn of 50,000 values': selecting([notArena(range(50_000, (n) => `v${n}`))]),
  '100 selectors that no index narrows': selecting(range(100, (n) => notArena([`v${n}`]))),
};
const WAITING_SELECTORS = {
  'counter selectors': roomFor,
  'selectors that no index narrows': (n) => notArena([`v${n}`]),
};

/** Cluster a has the servers and a standby. Cluster b has room for every plain request that a fails. */
async function start(count) {
  const servers = [...benchServers(count), ...gameServers('spare', 1000, { cluster: 'b' })];
  const rig = await startRig(servers, { clusters: ['a', 'b'], policies: [policy('a'), policy('b', { priority: 2 })] });
  const standby = await startWorker('a', rig);
  await rig.router.hears('a', 2);
  await rig.router.grpc.place({ allocation: ARENA });
  return { router: rig.router, worker: rig.workers.a, standby, send: rig.send };
}

/** Sends plain requests at a steady rate until `work` has ended. */
async function plainRequestsDuring(
  { router, worker, standby },
  work,
  { timeoutMs = undefined, gapMs = PLAIN_GAP_MS } = {},
) {
  const [started, workerMs, standbyMs, answers] = [performance.now(), cpuMs(worker), cpuMs(standby), []];
  const plain = async () => {
    const sent = performance.now();
    const { reply } = await router.grpc.place({ allocation: ARENA }, { timeoutMs });
    return { cluster: reply?.cluster, ms: performance.now() - sent };
  };
  const timer = setInterval(() => answers.push(plain()), gapMs);
  await work().finally(() => clearInterval(timer));
  const cpu = { worker: cpuMs(worker) - workerMs, standby: cpuMs(standby) - standbyMs };
  const elapsedMs = performance.now() - started;
  const results = await Promise.all(answers);
  const times = results.map(({ ms }) => Math.round(ms));
  return {
    'plain served by a': `${results.filter(({ cluster }) => cluster === 'a').length} of ${results.length}`,
    'median ms': median(times),
    'worst ms': Math.max(...times),
    'worker CPU ms': cpu.worker,
    'worker CPU %': percent(cpu.worker / elapsedMs),
    'standby CPU ms': cpu.standby,
  };
}

/** Waits for half a second in which a process uses less than a third of a core, for 30 s at most. */
async function untilQuiet(worker) {
  for (let tries = 0; tries < 60; tries++) {
    const before = cpuMs(worker);
    await sleep(500);
    if (cpuMs(worker) - before < 500 / 3) return;
  }
}

async function oneRequest() {
  const rig = await start(50_000);
  const rows = {};
  for (const [name, request] of Object.entries(REQUESTS)) {
    let answer;
    const figures = await plainRequestsDuring(rig, async () => {
      const sent = performance.now();
      const { code } = await rig.router.grpc.allocate(request);
      answer = `${nameOfCode(code)} in ${Math.round(performance.now() - sent)} ms`;
      await sleep(1000);
    });
    rows[name] = { answer, ...figures };
    await rig.router.hears('a', 2);
  }
  report('One costly request among 50,000 servers', rows);
}

/** A router cannot interrupt the decoding of a request, and this is about the dearest to decode. */
async function largeRequests() {
  const rig = await start(20_000);
  const request = selecting([{ counters: Object.fromEntries(range(40_000, (n) => [`c${n.toString(36)}`, {}])) }]);
  const rows = {};
  for (const [api, body] of [
    ['grpc', frameOf(request)],
    ['rest', JSON.stringify(request)],
  ]) {
    const send = () => (api === 'grpc' ? rig.send(body) : rig.router.rest.send('POST', '/gameserverallocation', body));
    const until = performance.now() + LARGE_MS;
    const work = () => inParallel(4, () => send().then(() => performance.now() < until));
    rows[api] = await plainRequestsDuring(rig, work, { timeoutMs: 1000, gapMs: 10 });
  }
  report('Four callers of requests with 40,000 counter selectors, beside 100 plain requests a second', rows);
}

async function manyWaiters() {
  const rig = await start(20_000);
  const { router } = rig;
  const waiting = (count) => {
    const line = new RegExp(`^usher_\\w*waiting\\w* ${count}$`, 'm');
    return eventually(async () => line.test((await router.rest.send('GET', '/metrics')).reply), `${count} to wait`);
  };
  const rows = {};
  for (const [name, selectorOf] of Object.entries(WAITING_SELECTORS)) {
    const callers = range(WAITERS, () => new AbortController());
    rows[`${name}, arriving`] = await plainRequestsDuring(rig, async () => {
      for (const [n, { signal }] of callers.entries()) {
        void router.grpc.place({ allocation: selecting([selectorOf(n)]), waitMs: 600_000 }, { signal });
        await sleep(2);
      }
      await waiting(WAITERS);
      await untilQuiet(rig.worker);
    });
    rows[`${name}, waiting`] = await plainRequestsDuring(rig, async () => {
      const applied = [];
      for (let n = 0; n < WAITING_MS / 500; n++) {
        applied.push(router.apply([gameServer(`new-${Date.now()}`, { cluster: 'a' })]).catch(() => {}));
        await sleep(500);
      }
      await Promise.all(applied);
    });
    for (const caller of callers) caller.abort();
    await waiting(0);
  }
  report(`${WAITERS} waiting requests with a selector each, among 20,000 servers and two new ones a second`, rows);
}

for (const scenario of [oneRequest, largeRequests, manyWaiters]) await scenario().finally(cleanUpTo);
