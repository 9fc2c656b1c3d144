import { Code } from '@usher/model';
import { sleep } from '@usher/runtime';
import { expect, test } from 'vitest';
import { gameServer } from '../support/objects.ts';
import { ANY, failuresIn, JOIN, KEY, outcomesOf, serverOf, startLoad, WITH_ROOMS } from './federation.ts';
import { twoRouters } from './simulated.ts';

test('a drain under load fails no request, soon holds at every router, and ends with an undrain', async () => {
  const { sim, first } = await twoRouters({ a: 500, b: 500 });
  const load = startLoad((n) => sim.routers[n % 2].place(ANY), { gapMs: 30 });
  const opened = async () => (await sim.allocated()).filter((name) => name.startsWith('a-'));
  await load.served(20, 'a');
  await first.service.drains.set('a', true);
  await sleep(200);
  const before = await opened();
  await load.served(100, 'b');
  expect(await opened()).toEqual(before);
  await first.service.drains.set('a', false);
  await load.served(20, 'a');
  expect(failuresIn(await load.stop())).toEqual([]);
});

test('a drained cluster lets players join its matches, and opens none', async () => {
  const { sim, first } = await twoRouters({ a: 0 });
  await sim.apply([gameServer('s', { cluster: 'a', ...WITH_ROOMS })]);
  await first.service.drains.set('a', true);
  const refused = await first.place(ANY);
  expect([refused.code, ...outcomesOf(refused)]).toEqual([Code.Unavailable, 'a drained']);
  expect(await first.place(JOIN)).toMatchObject({ code: Code.ResourceExhausted });
  await sim.apply([gameServer('running', { cluster: 'a', state: 'Allocated', ...WITH_ROOMS })]);
  expect(serverOf(await first.place(JOIN))).toBe('running');
});

test('a takeover opens no server in a cluster that has been drained since', async () => {
  const { first, second, a } = await twoRouters();
  void first.place(ANY, KEY);
  await a.nats.catch('down', '"allocate"');
  first.kill();
  await second.service.drains.set('a', true);
  expect((await second.place(ANY, KEY)).reply.cluster).toBe('b');
});

test('a drain outlasts a restart of the router', async () => {
  const { first } = await twoRouters();
  await first.service.drains.set('a', true);
  first.kill();
  expect(outcomesOf(await first.start().place(ANY))).toEqual(['b served']);
});
