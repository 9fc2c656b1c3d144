import { inParallel } from '../../support/callers.ts';
import { gameServers } from '../../support/objects.ts';
import { startStack } from '../../support/stack.ts';
import { isBookmark, openWatch } from '../../support/watchers.ts';
import { median, memoryMb, rounded } from '../support/figures.ts';
import { measure } from './measure.ts';

const WATCHERS = 10_000;
const SERVERS = 2000;
/** Enough that each measurement takes in a whole period of bookmarks. */
const SECONDS = 10;
const TURNS = 3;

/** What connected watchers that no change concerns add to its cost in all processes: router, worker, NATS and Redis. */
export async function inRouter() {
  const states = ['Reserved', 'Ready'].map((state) => gameServers('s', SERVERS, { cluster: 'a', state }));
  const { nats, redis, router, workers } = await startStack({ clusters: ['a'], objects: states[1] });
  const processes = [nats, redis, router, workers.a];

  async function turn(count) {
    const watches = [];
    let opened = 0;
    await inParallel(50, async () => {
      if (opened === count) return false;
      watches.push(await openWatch(router.url, 'gameservers', { labelSelector: `game=arena,match=m${opened++}` }));
    });
    for (const watch of watches) await watch.until(isBookmark);
    let changes = 0;
    const { ms, cpuMs } = await measure(async () => {
      for (const end = performance.now() + SECONDS * 1000; performance.now() < end; changes += 2 * SERVERS) {
        for (const servers of states) await router.apply(servers);
      }
    }, processes);
    const memory = memoryMb(router);
    for (const watch of watches) watch.close();
    return { count, cpu: (cpuMs * 1000) / changes, pace: (changes * 1000) / ms, memory };
  }

  // The first watcher makes the router follow the cluster, which is paid once for all.
  const counts = [0, 1, WATCHERS];
  await turn(1);
  const turns = [];
  for (let n = 0; n < TURNS; n++) for (const count of counts) turns.push(await turn(count));
  const typical = (count, name) => median(turns.filter((each) => each.count === count).map((each) => each[name]));
  console.table(
    counts.map((count) => ({
      watchers: count,
      'CPU µs a change': rounded(typical(count, 'cpu')),
      'changes a second': Math.round(typical(count, 'pace')),
      'router, MB': typical(count, 'memory'),
    })),
  );
}
