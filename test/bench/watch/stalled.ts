import { inParallel, MULTI_CLUSTER } from '../../support/callers.ts';
import { gameServers, policy } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { startStack } from '../../support/stack.ts';
import { isBookmark, openWatch } from '../../support/watchers.ts';
import { memoryMb } from '../support/figures.ts';
import { measure } from './measure.ts';

const ALLOCATIONS = 5000;
const ROUNDS = 30;
/** The router's heap takes about ten rounds to reach its working size. */
const STALLS_AT = 15;
/** So that each round sends a watcher about as much as it may fall behind. */
const PADDING = 'x'.repeat(1200);

/** Each allocation takes a room on a running server, which is one event and leaves the number of objects as it is. */
const REQUEST = {
  ...MULTI_CLUSTER,
  gameServerSelectors: [{ gameServerState: 'ALLOCATED' }],
  counters: { rooms: { action: 'Increment', amount: 1 } },
};

/** The pace of allocation and the router's memory, round by round, before and after one of two watchers stops reading. */
export async function stalled() {
  const status = { state: 'Allocated', address: PADDING, counters: { rooms: { count: 0, capacity: 1e6 } } };
  const namespaces = Array.from({ length: 64 }, (_, n) => `n${n}`);
  const objects = namespaces.flatMap((namespace) => [
    policy('a', { namespace }),
    ...gameServers('s', 1, { cluster: 'a', namespace, ...status }),
  ]);
  const { router } = await startStack({ clusters: ['a'], objects });
  const [steady, stalling] = [await openWatch(router.url, 'gameservers'), await openWatch(router.url, 'gameservers')];
  await stalling.until(isBookmark);

  const rows = [];
  for (let round = 0; round < ROUNDS; round++) {
    if (round === STALLS_AT) stalling.response.pause();
    let sent = 0;
    // A caller to each server, since allocations that reach one server together are one change.
    const { ms } = await measure(() =>
      inParallel(namespaces.length, async (caller) => {
        if (sent++ >= ALLOCATIONS) return false;
        const { code, message } = await router.rest.allocate({ ...REQUEST, namespace: namespaces[caller] });
        if (code !== 0) throw new Error(message);
      }),
    );
    rows.push({
      'second watcher': round < STALLS_AT ? 'reads' : 'stalled',
      'allocations a second': Math.round((ALLOCATIONS * 1000) / ms),
      'router, MB': memoryMb(router),
      'events to the first': steady.events.splice(0).length,
    });
  }
  console.table(rows);
  stalling.response.resume();
  await eventually(() => stalling.ended, 'the stalled watch to end');
  console.log('The stalled watcher was told:', stalling.events.at(-1).object.message);
}
