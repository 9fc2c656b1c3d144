import { Code } from '@usher/model';
import { expect, test } from 'vitest';
import { inParallel, MULTI_CLUSTER } from '../support/callers.ts';
import { gameServers, policy } from '../support/objects.ts';
import { startStack } from '../support/stack.ts';

test('64 callers at two routers get 5,000 different servers, which stay Allocated when every process is killed', async () => {
  const servers = ['a', 'b'].flatMap((cluster) => gameServers(cluster, 2500, { cluster }));
  const { routers, workers } = await startStack({ routers: 2, objects: [policy('a'), policy('b'), ...servers] });
  const [given, refusals] = [[], []];
  await inParallel(64, async (caller) => {
    const { code, reply } = await routers[caller % 2][caller % 8 < 2 ? 'rest' : 'grpc'].allocate(MULTI_CLUSTER);
    if (reply) given.push(reply.gameServerName);
    else refusals.push(code);
    return Boolean(reply);
  });
  const names = servers.map(({ metadata }) => metadata.name).sort();
  expect(given.sort()).toEqual(names);
  expect(refusals).toEqual(Array(64).fill(Code.ResourceExhausted));

  const processes = [...routers, ...Object.values(workers)];
  await Promise.all(processes.map((each) => each.kill()));
  await Promise.all(processes.map((each) => each.start()));
  const [router] = routers;
  await Promise.all([router.ready(), router.hears('a'), router.hears('b')]);
  expect(await router.allocated()).toEqual(names);
  expect((await router.rest.allocate(MULTI_CLUSTER)).status).toBe(429);
}, 120_000);
