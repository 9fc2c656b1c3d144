import { expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { gameServer, policy } from '../support/objects.ts';
import { startStack, startWorker } from '../support/stack.ts';

test('own hardware serves first, then the two clouds, and then the error names all three', async () => {
  const clusters = ['eu-metal', 'eu-cloud', 'us-cloud'];
  const objects = [
    policy('eu-metal'),
    policy('eu-cloud', { priority: 2, weight: 75 }),
    policy('us-cloud', { priority: 2, weight: 25 }),
    ...clusters.map((cluster) => gameServer('arena', { cluster })),
  ];
  const { router } = await startStack({ clusters, objects });

  const next = async () => (await router.rest.allocate(MULTI_CLUSTER)).reply.source;
  expect(await next()).toBe('eu-metal');
  expect([await next(), await next()].sort()).toEqual(['eu-cloud', 'us-cloud']);
  const { status, message } = await router.rest.allocate(MULTI_CLUSTER);
  expect(status).toBe(429);
  for (const cluster of clusters) expect(message).toContain(`${cluster}: full`);
});

test('a new cluster serves as soon as its worker and policy appear', async () => {
  const stack = await startStack({ clusters: ['a'], objects: [policy('a')] });
  await (await startWorker('new.cluster', stack)).ready();
  await stack.router.apply([gameServer('fresh', { cluster: 'new.cluster' }), policy('new.cluster', { priority: 2 })]);
  expect((await stack.router.grpc.allocate(MULTI_CLUSTER)).reply).toMatchObject({ source: 'new.cluster' });
});
