import { sleep } from '@usher/runtime';
import { expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { offer, servedIn, startStrainRig } from './rig.ts';

// What is served, and how soon, depends on the machine, so the benchmarks measure that. What is wasted does not.

test('a router that is stopped for longer than its callers wait wastes few servers, and blames no cluster', async () => {
  const rig = await startStrainRig({ sizes: { a: 1000, b: 1000 } });
  await rig.allocate({ timeoutMs: 30_000 });
  rig.router.freeze();
  await offer(() => rig.allocate(), { perSecond: 500, seconds: 1 });
  rig.router.thaw();
  await expect.poll(async () => (await rig.allocate({ timeoutMs: 30_000 })).cluster).toBe('a');
  expect(await rig.wasted()).toBeLessThanOrEqual(30);
  expect(rig.openings()).toBe(0);
});

test('a router that is stopped takes few servers for HTTP/1 callers who state no deadline and have hung up', async () => {
  const rig = await startStrainRig({ sizes: { a: 1000, b: 1000 } });
  const { rest } = rig.router;
  // Half of the callers reuse a connection, and the others wait for the router to accept theirs.
  await Promise.all(Array.from({ length: 100 }, () => rest.send('GET', '/ready')));
  rig.router.freeze();
  const call = () => rest.allocate(MULTI_CLUSTER, { signal: AbortSignal.timeout(500) });
  await offer(call, { perSecond: 200, seconds: 1 });
  rig.router.thaw();
  await rig.router.ready();
  expect(await rig.wasted()).toBeLessThanOrEqual(5);
});

test.for([
  ['grpc', 'no key', undefined],
  ['grpc', 'a key', 'match-1'],
  ['rest', 'no key', undefined],
  ['rest', 'a key', 'match-1'],
])('a router that was stopped undoes the server of a %s caller with %s who hung up meanwhile', async ([api, , key]) => {
  const { router, link, wasted } = await startStrainRig({ sizes: { a: 5 }, far: 'a' });
  const caller = new AbortController();
  const served = link.passes('up', '"outcome":"served"');
  const answer = router[api].allocate(MULTI_CLUSTER, { key, signal: caller.signal });
  await served;
  router.freeze();
  // The cluster's answer reaches the router's socket before the hang-up does, and so it is read first.
  await sleep(500);
  caller.abort();
  await answer;
  await sleep(100);
  router.thaw();
  await expect.poll(router.allocated).toEqual([]);
  expect(await wasted()).toBe(1);
});

test('a far cluster takes nothing for the attempts that a stalled link delivers after they were given up', async () => {
  const rig = await startStrainRig({ sizes: { a: 200, b: 200 }, far: 'a' });
  await rig.allocate({ timeoutMs: 30_000 });
  const stall = rig.link.stall(2000);
  const answers = await offer(() => rig.allocate({ timeoutMs: 30_000 }), { perSecond: 20, seconds: 1 });
  await stall;
  expect(servedIn(answers)).toHaveLength(20);
  expect(await rig.wasted()).toBeLessThanOrEqual(5);
});
