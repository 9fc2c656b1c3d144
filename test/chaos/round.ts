import { sleep } from '@usher/runtime';
import { eventually } from '../support/processes.ts';
import { check, LEAKED } from './checker.ts';
import { describeFault, pickFaults, runFaults } from './faults.ts';
import { History } from './history.ts';
import { objectsFor, runTraffic } from './traffic.ts';

const TRAFFIC_MS = 2500;
const MAX_SHOWN = 3;

let rounds = 0;

/** Waits until every router hears every worker, is ready, has no breaker open, and owes no undo. */
async function recovery({ routers, workerCounts }) {
  const isWell = ({ workers, breaker, pendingUndos }, count) =>
    workers.filter(({ lastHeardMs }) => lastHeardMs < 500).length === count && breaker !== 'open' && pendingUndos === 0;
  for (const [name, router] of Object.entries(routers)) {
    for (const [cluster, count] of Object.entries(workerCounts)) {
      await eventually(
        async () => (await router.isSound()) && isWell(await router.status(cluster), count),
        `${name} and ${cluster} to recover`,
      );
    }
  }
}

function reportOn(seed, faults, violations, history) {
  const shown = violations
    .slice(0, MAX_SHOWN)
    .flatMap(({ broken, server, requests }) => [
      `${broken}: ${server}`,
      ...history.calls.filter(({ request }) => requests.includes(request)).map((call) => `  ${JSON.stringify(call)}`),
    ]);
  return [`seed ${seed}`, ...faults.map(describeFault), ...shown].join('\n');
}

/**
 * Runs traffic and faults in a namespace of their own, waits for recovery, and checks what happened. A `world` has
 * `nodes` and `routers` by name, `workerCounts` by cluster, `apply(objects)` and `servers(namespace)`.
 */
export async function runRound(world, seed, { gapMs = 8, size = 200, patienceMs = 20_000, faults = undefined } = {}) {
  const { nodes, routers, workerCounts } = world;
  const [namespace, history] = [`round-${rounds++}`, new History()];
  faults ??= pickFaults(seed, nodes, TRAFFIC_MS / 2);
  let violations = [];
  try {
    await recovery(world);
    await world.apply(objectsFor(namespace, Object.keys(workerCounts), size));
    await Promise.all([
      runTraffic(seed, { requests: TRAFFIC_MS / gapMs, gapMs, routers, namespace, history }),
      runFaults(faults, nodes, history),
    ]);
    await recovery(world);
    // An undo can be in the ledger a moment before any router counts it, so a leak is given time to end.
    for (const end = Date.now() + patienceMs; ; await sleep(250)) {
      violations = check(history, await eventually(() => world.servers(namespace), 'the servers to be listed'));
      if (Date.now() > end || !violations.some(({ broken }) => broken === LEAKED)) break;
    }
  } catch (cause) {
    throw new Error(`${cause.message}\n${reportOn(seed, faults, [], history)}`, { cause });
  }
  const delivered = new Set(history.calls.flatMap(({ request, server }) => (server ? request : []))).size;
  return { violations, delivered, calls: history.calls.length, report: reportOn(seed, faults, violations, history) };
}
