// Allocations a second and latency, against a grpc-js server that does nothing.
import { randomUUID } from 'node:crypto';
import { cleanUpTo } from '../support/clean-up.ts';
import { frameOf } from '../support/frames.ts';
import { cpuMs, medians, percent, ratio, report, rounded, takeTurns } from './support/figures.ts';
import { ARENA, closedLoop, openLoop } from './support/generator.ts';
import { measureMachineTime } from './support/machine-time.mjs';
import { benchServers, startBareServer, startRig, untilEnded } from './support/rig.ts';

const REQUESTS = 8000;
const OPEN_LOOP_RATE = 2000;
const BARE = 'bare gRPC server';

const [bare, rig] = [await startBareServer(), await startRig(benchServers(10_000))];
const frame = frameOf(ARENA);
const processes = { front: rig.router, worker: rig.workers.a, nats: rig.nats, redis: rig.redis };

/** Adds the CPU time of each process, in µs a request, and the machine's idle time to a run's figures. */
async function withCpu(parts, requests, run) {
  const before = Object.entries(parts).map(([name, part]) => [name, part, cpuMs(part)]);
  const machineTime = measureMachineTime();
  const figures = await run();
  return {
    ...figures,
    idle: machineTime().idle,
    ...Object.fromEntries(before.map(([name, part, ms]) => [name, ((cpuMs(part) - ms) * 1000) / requests])),
  };
}

const onBare = (loop, terms) => () =>
  withCpu({ front: bare }, terms.requests, () => loop(() => bare.send(frame), terms));

const onUsher =
  (loop, terms, call, fsync = 'everysec') =>
  async () => {
    await rig.redis.command('CONFIG', 'SET', 'appendfsync', fsync);
    const figures = await withCpu(processes, terms.requests, () => loop(call, terms));
    const allocated = await rig.recycle();
    if (allocated !== terms.requests) throw new Error(`${terms.requests} requests took ${allocated} servers`);
    await untilEnded(rig.router);
    return figures;
  };

const plain = () => rig.send(frame);
const keyed = () => rig.send(frame, { keyed: true });
const rest = async () => (await rig.router.rest.allocate(ARENA)).code;
const ownFrames = Array.from({ length: REQUESTS }, () =>
  frameOf({ ...ARENA, metadata: { labels: { match: randomUUID() } } }),
);

const table = (results, rowOf) =>
  Object.fromEntries(Object.entries(results).map(([name, runs]) => [name, rowOf(medians(runs), runs)]));

async function manyCallers() {
  const terms = { requests: REQUESTS };
  const results = await takeTurns({
    [BARE]: onBare(closedLoop, terms),
    gRPC: onUsher(closedLoop, terms, plain),
    'gRPC, keys': onUsher(closedLoop, terms, keyed),
    'gRPC, a label of its own in each request': onUsher(closedLoop, terms, (index) => rig.send(ownFrames[index])),
    'gRPC, appendfsync always': onUsher(closedLoop, terms, plain, 'always'),
    REST: onUsher(closedLoop, terms, rest),
  });
  report(
    '64 callers',
    table(results, ({ perSecond, p50, p99, idle }, runs) => ({
      'a second': Math.round(perSecond),
      '% of bare': percent(ratio(runs, results[BARE])),
      'median ms': rounded(p50),
      'p99 ms': rounded(p99),
      '% idle': percent(idle),
    })),
  );
  report(
    'CPU time, µs a request',
    table(results, (figures) =>
      Object.fromEntries(Object.keys(processes).map((name) => [name, Math.round(figures[name] ?? 0)])),
    ),
  );
}

async function oneCaller() {
  const terms = { requests: 1000, callers: 1 };
  const results = await takeTurns({
    [BARE]: onBare(closedLoop, terms),
    gRPC: onUsher(closedLoop, terms, plain),
    'gRPC, keys': onUsher(closedLoop, terms, keyed),
  });
  report(
    'One caller',
    table(results, ({ p50, p99 }, runs) => ({
      'median ms': rounded(p50),
      'times bare': rounded(ratio(runs, results[BARE], 'p50')),
      'p99 ms': rounded(p99),
    })),
  );
}

async function steadyRate() {
  const terms = { requests: REQUESTS, perSecond: OPEN_LOOP_RATE };
  const cases = {
    [BARE]: onBare(openLoop, terms),
    gRPC: onUsher(openLoop, terms, plain),
    'gRPC, keys': onUsher(openLoop, terms, keyed),
  };
  report(
    `Open loop at ${OPEN_LOOP_RATE} a second`,
    table(await takeTurns(cases, { rounds: 3, warmUp: 0 }), ({ p50, p99, p999 }) => ({
      'median ms': rounded(p50),
      'p99 ms': rounded(p99),
      'p99.9 ms': rounded(p999),
    })),
  );
}

try {
  await manyCallers();
  await oneCaller();
  await steadyRate();
} finally {
  await cleanUpTo();
}
