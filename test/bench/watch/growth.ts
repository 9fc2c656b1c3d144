import { join } from 'node:path';
import { dump } from 'js-yaml';
import { cleanUpTo } from '../../support/clean-up.ts';
import { gameServers } from '../../support/objects.ts';
import { tempDir } from '../../support/places.ts';
import { runUsher } from '../../support/processes.ts';
import { startStack } from '../../support/stack.ts';
import { openWatch } from '../../support/watchers.ts';
import { rounded } from '../support/figures.ts';
import { measure } from './measure.ts';

const SIZES = [10_000, 100_000];

async function costsOf(size) {
  const { nats, redis, router, workers } = await startStack({ clusters: ['a'] });
  const documents = gameServers('s', size, { cluster: 'a' }).map((server) => dump(server));
  const file = join(tempDir({ 'servers.yaml': documents.join('---\n') }), 'servers.yaml');
  const check = (count) => {
    if (count !== size) throw new Error(`expected ${size} servers, and got ${count}`);
  };
  async function usher(...args) {
    const { code, stdout, stderr } = await runUsher([...args, '--server', router.url]);
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }
  const steps = {
    'usher apply': () => usher('apply', '-f', file),
    'list in pages of 500': async () => check((await router.list('gameservers', { limit: 500 })).length),
    'usher get': async () => check((await usher('get', 'gameservers')).match(/^s-/gm).length),
    async "a watch's initial state"() {
      const watch = await openWatch(router.url, 'gameservers');
      await watch.until(({ type }) => type === 'BOOKMARK');
      check(watch.events.filter(({ type }) => type === 'ADDED').length);
    },
  };
  const costs = {};
  for (const [name, step] of Object.entries(steps)) costs[name] = await measure(step, [nats, redis, router, workers.a]);
  await cleanUpTo();
  return costs;
}

/** How long one cluster's servers take to apply and to list, on a fresh router, worker, NATS and Redis. */
export async function growth() {
  const [small, large] = [await costsOf(SIZES[0]), await costsOf(SIZES[1])];
  console.table(
    Object.keys(small).map((step) => ({
      step,
      [`${SIZES[0]} servers, s`]: rounded(small[step].ms / 1000),
      [`${SIZES[1]} servers, s`]: rounded(large[step].ms / 1000),
      ratio: rounded(large[step].ms / small[step].ms),
      "ratio of the services' CPU": rounded(large[step].cpuMs / small[step].cpuMs),
    })),
  );
}
