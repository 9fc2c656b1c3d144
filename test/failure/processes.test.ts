import { beforeAll, expect, test } from 'vitest';
import { grpcCaller } from '../support/callers.ts';
import { eventually } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { startRouter, startStack, startWorker } from '../support/stack.ts';
import { ANY, failuresIn, federation, serversIn, startLoad } from './federation.ts';
import { complains, endsWith, KEEP_KEYS, served } from './real.ts';

// Real processes under load. Each test leaves them running for the next.

let stack;
const held = [];
const PATIENT = { timeoutMs: 30_000 };

beforeAll(async () => {
  stack = await startStack({ objects: federation({ a: 3000, b: 3000 }), routers: 2, routerArgs: KEEP_KEYS });
});

async function everyoneHasOneServer(load) {
  const answers = await load.stop();
  expect(failuresIn(answers)).toEqual([]);
  held.push(...serversIn(answers));
  await endsWith(stack.router, held);
}

test.each([
  ['killed', 'kill', 'start'],
  ['frozen', 'freeze', 'thaw'],
])("no request fails and no server is leaked when the first cluster's worker is %s", async (_, fail, mend) => {
  const load = startLoad(() => stack.router.grpc.place(ANY, PATIENT), { gapMs: 40 });
  await load.served(10, 'a');
  await stack.workers.a[fail]();
  await load.served(10, 'b');
  await stack.workers.a[mend]();
  await load.served(10, 'a');
  await everyoneHasOneServer(load);
});

test('each key gets exactly one server when a router is killed and its callers retry on the other', async () => {
  const [survivor, victim] = stack.routers;
  let inFlight = 0;
  async function call(n) {
    inFlight++;
    const answer = await victim.grpc.place(ANY, { key: `key-${n}`, ...PATIENT });
    inFlight--;
    return answer.code === 0 ? answer : served(survivor.grpc, `key-${n}`);
  }
  const load = startLoad(call, { callers: 8, gapMs: 40 });
  await load.served(20);
  // This leaves attempts in flight, whose grants are made after their router's death.
  stack.workers.a.freeze();
  await eventually(() => inFlight === 8);
  await victim.kill();
  stack.workers.a.thaw();
  await load.served(20);
  await everyoneHasOneServer(load);
  await victim.start();
});

test('a rolling restart of routers and workers loses no request on a long-lived gRPC channel', async () => {
  const { routers, workers } = stack;
  const roundRobin = { 'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }) };
  const doors = await Promise.all(routers.map(({ grpcPort: port }) => startProxy({ port, url: `127.0.0.1:${port}` })));
  const caller = grpcCaller(`ipv4:${doors.map(({ url }) => url)}`, undefined, roundRobin);
  const onlyA = { ...ANY, cluster: 'a' };
  for (const router of routers) await Promise.all([router.ready(), router.hears('a')]);
  const load = startLoad((n) => caller.place(onlyA, { key: n % 2 ? `roll-${n}` : undefined, ...PATIENT }), {
    gapMs: 30,
  });
  const servesChannel = (door) => door.passes('down', 'node-1');
  await Promise.all(doors.map(servesChannel));

  await startWorker('a', stack);
  for (const router of routers) await router.hears('a', 2);
  expect(await workers.a.stop()).toBe(0);
  for (const [index, router] of routers.entries()) {
    expect(await router.stop()).toBe(0);
    await load.served(10);
    await router.start();
    await servesChannel(doors[index]);
  }
  await everyoneHasOneServer(load);
});

test('with --shutdown-delay, a router that is told to stop says that it is not ready, and goes on serving', async () => {
  const router = await startRouter(stack, ['--shutdown-delay', '10m']);
  await router.ready();
  void router.stop();
  expect(await complains(router, 'router', /stopping/)).toBe(503);
  expect(failuresIn([await router.rest.place(ANY), await router.grpc.place(ANY)])).toEqual([]);
});
