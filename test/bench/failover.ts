// What callers pay when a part fails under load, with default settings and a second cluster that has room.
import { sleep } from '@usher/runtime';
import { ANY, federation, serverOf } from '../failure/federation.ts';
import { served } from '../failure/real.ts';
import { cleanUpTo } from '../support/clean-up.ts';
import { nodeOf, startNatsCluster } from '../support/nats-cluster.ts';
import { eventually } from '../support/processes.ts';
import { startRedis } from '../support/servers.ts';
import { hasCaughtUp, startRouter, startStack, startWorker } from '../support/stack.ts';
import { median, report, rounded } from './support/figures.ts';

const PER_SECOND = 200;
const RUNS = 3;
const OBJECTS = federation({ a: 3000, b: 3000 });

/** Sends at a steady rate, answered or not, while `script` runs. Times are from the moment that it calls `fault`. */
async function underLoad(call, script) {
  const [started, pending] = [performance.now(), []];
  let [running, faultAt] = [true, 0];
  const sending = (async () => {
    for (; running; await sleep(1)) {
      while (started + (pending.length * 1000) / PER_SECOND <= performance.now()) {
        const sentAt = performance.now();
        pending.push(call(pending.length).then((answer) => ({ ...answer, sentAt, ms: performance.now() - sentAt })));
      }
    }
  })();
  await sleep(2000);
  await script(() => {
    faultAt = performance.now();
    return () => performance.now() - faultAt;
  });
  running = false;
  await sending;
  // The first second warms up.
  const answers = (await Promise.all(pending)).map((answer) => ({ ...answer, sentAt: answer.sentAt - faultAt }));
  const timesOf = (from, to = Number.POSITIVE_INFINITY) =>
    answers.filter(({ sentAt }) => sentAt >= from && sentAt < to).map(({ ms }) => ms);
  return { answers, timesOf };
}

async function accounts(router, answers) {
  await eventually(async () => (await router.list('clusters')).every(({ status }) => status.pendingUndos === 0));
  const delivered = answers.filter(({ code }) => code === 0).map(serverOf);
  const held = new Set(delivered);
  return {
    requests: answers.length,
    failed: answers.length - delivered.length,
    'servers given twice': delivered.length - held.size,
    'servers allocated to nobody': (await router.allocated()).filter((name) => !held.has(name)).length,
  };
}

async function killedWorker() {
  const { router, workers } = await startStack({ objects: OBJECTS });
  const call = () => router.grpc.place(ANY);
  const { answers, timesOf } = await underLoad(call, async (fault) => {
    fault();
    await workers.a.kill();
    await sleep(2000);
  });
  await workers.a.start();
  await router.hears('a');
  return {
    ...(await accounts(router, answers)),
    'median before, ms': median(timesOf(-1000, -100)),
    'slowest sent after the kill, ms': Math.max(...timesOf(0)),
    'slowest in flight at the kill, ms': Math.max(...timesOf(-100, 0)),
  };
}

async function frozenWorker() {
  const { router, workers } = await startStack({ objects: OBJECTS });
  const call = () => router.grpc.place(ANY);
  let [thawAt, undoneAt] = [0, 0];
  const { answers, timesOf } = await underLoad(call, async (fault) => {
    const now = fault();
    workers.a.freeze();
    await sleep(4000);
    workers.a.thaw();
    thawAt = now();
    await eventually(async () => (await router.status('a')).pendingUndos === 0);
    undoneAt = now();
    await sleep(2000);
  });
  const back = answers.find(({ sentAt, reply }) => sentAt > thawAt && reply?.cluster === 'a');
  return {
    ...(await accounts(router, answers)),
    'median before, ms': median(timesOf(-1000, -100)),
    'slowest, ms': Math.max(...timesOf(-100)),
    'median from 2 s after the freeze, ms': median(timesOf(2000, thawAt)),
    'slowest from 2 s after the freeze, ms': Math.max(...timesOf(2000, thawAt)),
    'from the thaw until it serves, ms': back.sentAt + back.ms - thawAt,
    'from the thaw until all is undone, ms': undoneAt - thawAt,
  };
}

async function killedRouter() {
  const { routers, workers } = await startStack({ objects: OBJECTS, routers: 2 });
  const [survivor, victim] = routers;
  async function call(n) {
    const answer = await victim.grpc.place(ANY, { key: `key-${n}` });
    return answer.code === 0 ? answer : served(survivor.grpc, `key-${n}`);
  }
  const { answers, timesOf } = await underLoad(call, async (fault) => {
    // This load seldom has a request in flight. A worker that pauses for a moment makes sure of some.
    workers.a.freeze();
    await sleep(100);
    fault();
    await victim.kill();
    workers.a.thaw();
    await sleep(3000);
  });
  return {
    ...(await accounts(survivor, answers)),
    // A resent attempt is the only way to be served without a plan or a stored reply.
    'keys taken over': answers.filter(({ reply, headers }) => !reply.order.length && !headers['usher-replayed']).length,
    'slowest with its retry, ms': Math.max(...timesOf(-200)),
    'median after the kill, ms': median(timesOf(0)),
  };
}

async function killedNatsNode() {
  const [nodes, redis] = await Promise.all([startNatsCluster(), startRedis()]);
  const servers = { nats: { url: nodes.map(({ url }) => url).join(',') }, redis };
  const [router, a] = await Promise.all([startRouter(servers), startWorker('a', servers), startWorker('b', servers)]);
  await Promise.all([router.ready(), router.hears('a'), router.hears('b')]);
  await router.apply(OBJECTS);
  await hasCaughtUp(router, OBJECTS);
  const call = () => router.grpc.place(ANY);
  const { answers, timesOf } = await underLoad(call, async (fault) => {
    fault();
    for (const service of [a, router]) {
      await nodeOf(service, nodes).kill();
      await sleep(1500);
    }
  });
  return { ...(await accounts(router, answers)), 'slowest, ms': Math.max(...timesOf(-100)) };
}

const CASES = {
  "The first cluster's worker is killed": killedWorker,
  "The first cluster's worker is frozen for 4 s": frozenWorker,
  'One of two routers is killed, and callers retry their keys on the other': killedRouter,
  "Of three NATS nodes, the first worker's is killed and then the router's": killedNatsNode,
};

for (const [title, run] of Object.entries(CASES)) {
  const rows = {};
  for (let number = 1; number <= RUNS; number++) {
    for (const [name, value] of Object.entries(await run().finally(() => cleanUpTo()))) {
      rows[name] = { ...rows[name], [`run ${number}`]: name.endsWith('ms') ? rounded(value) : value };
    }
  }
  report(`${title}, at ${PER_SECOND} requests a second`, rows);
}
