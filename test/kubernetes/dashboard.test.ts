import { expect, test } from 'vitest';
import { startAllocator } from '../endpoints/allocator.ts';
import { follow, openPage, rowsOf, startBrowser, textOf, textsOf } from '../support/browser.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { gameServers, policy } from '../support/objects.ts';
import { useControlPlane } from './support/control-plane.ts';
import { fleet } from './support/scalables.ts';
import { startRouterOver } from './support/stack.ts';

const plane = useControlPlane();

test('the dashboard shows a Kubernetes cluster running out, and its matches moving to a forwarded one', async () => {
  const namespace = 'games';
  await plane.create(...gameServers('arena', 2, { namespace, labels: { 'agones.dev/fleet': 'arena' } }));
  await plane.create(fleet('arena', namespace, 2));
  const allocator = await startAllocator({ tls: false });
  const { router, addWorker } = await startRouterOver(plane);
  await addWorker();
  const forwarded = policy('agones', { namespace, priority: 2, to: { allocationEndpoints: [allocator.address] } });
  await router.apply([policy('k8s', { namespace }), forwarded]);

  const { page, faults } = await openPage(await startBrowser(), `${router.url}/#/overview?namespace=${namespace}`);
  await textOf(page, '#verdict').toContain('All 2 clusters are healthy');
  await textOf(page, 'article[aria-label=k8s]').toMatch(/0 allocated\s+2 ready/);
  await textOf(page, 'article[aria-label=agones]').toMatch(/Agones endpoints report no capacity.*Endpoints\s+1 of 1/s);

  for (const key of ['first', 'second', 'third']) {
    expect((await router.grpc.allocate({ namespace, ...MULTI_CLUSTER }, { key })).code).toBe(0);
  }
  await textOf(page, '#verdict').toMatch(/^k8s has no Ready servers/);
  await textOf(page, '#changes').toContain('arena in k8s ran out of Ready servers');
  await textOf(page, '#requests').toMatch(/k8s (full|skipped)\s+agones served\s+agones-0/);

  // No controller runs here, so this fleet never gets a server.
  await plane.create(fleet('duel', namespace, 3));
  await page.getByText('Fleet duel in k8s is short of 3 servers').waitFor();
  await follow(page, 'Fleets');
  await rowsOf(page, 'Fleets of k8s').toEqual([
    'games/arena | None Ready | 2 | 2 | 0 | 0 | –',
    'games/duel | Short by 3 | 3 | 0 | 0 | 0 | –',
  ]);
  await textOf(page, '#fleets [aria-label=agones]').toContain('behind an Agones allocator');
  await follow(page, 'games/arena');
  await textsOf(page, '.server .state').toEqual(['Allocated', 'Allocated']);
  await page.locator('.server summary').first().click();
  await textOf(page, '.server dl').toContain('agones.dev/last-allocated');

  const [first] = await plane.servers(namespace);
  await plane.patch(first, { status: { state: 'Shutdown' } });
  await follow(page, 'Allocations');
  await textOf(page, '#allocations').toMatch(
    /Running\s+third\s+agones-0 in agones\s+.*cannot tell when it ends.*Ended\s+first/s,
  );
  expect(faults).toEqual([]);
});
