import { Code } from '@usher/model';
import { expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { recordAttempts, startInProcess } from '../support/in-process.ts';
import { gameServer, gameServers, policy } from '../support/objects.ts';

const room = (cluster, count = 5) => gameServers(cluster, count, { cluster });

async function sources(caller, count, request = MULTI_CLUSTER) {
  const served = [];
  while (served.length < count) {
    const { reply, message } = await caller.allocate(request);
    served.push(reply?.source ?? message);
  }
  return served;
}

test('priorities are compared as numbers, lowest first', async () => {
  const policies = [policy('a', { priority: 10 }), policy('b', { priority: 2 })];
  const { rest } = await startInProcess([...policies, ...room('a'), ...room('b')]);
  expect(await sources(rest, 6)).toEqual(['b', 'b', 'b', 'b', 'b', 'a']);
});

test('a full cluster spills over to the next priority, which shares the rest by weight', async () => {
  const policies = [policy('a'), policy('b', { priority: 2, weight: 75 }), policy('c', { priority: 2, weight: 25 })];
  const { grpc } = await startInProcess([...policies, ...room('a'), ...room('b', 600), ...room('c', 600)]);
  expect(await sources(grpc, 5)).toEqual(Array(5).fill('a'));
  const replies = await Promise.all(Array.from({ length: 600 }, () => grpc.allocate(MULTI_CLUSTER)));
  const from = (cluster) => replies.filter(({ reply }) => reply.source === cluster).length;
  expect(from('b') + from('c')).toBe(600);
  // Seven standard deviations: a right draw misses this once in 10^11 runs.
  expect(Math.abs(from('b') - 450)).toBeLessThan(75);
});

test('full clusters are asked once each, and their breakers count no failure', async () => {
  const policies = [policy('a'), policy('b'), policy('c', { priority: 2 })];
  const duels = gameServers('c', 20, { cluster: 'c', labels: { game: 'duel' } });
  const { rest, router, status } = await startInProcess([...policies, ...room('a'), ...room('b'), ...duels]);
  const requests = recordAttempts(router);
  const request = { ...MULTI_CLUSTER, gameServerSelectors: [{ matchLabels: { game: 'duel' } }] };
  expect(await sources(rest, 20, request)).toEqual(Array(20).fill('c'));
  expect(requests.map((attempts) => attempts.toSorted())).toEqual(Array(20).fill(['a: full', 'b: full', 'c: served']));
  for (const cluster of ['a', 'b']) expect(await status(cluster)).toMatchObject({ breaker: 'closed' });
});

test('every request is served when the cluster with nearly all the weight is down', async () => {
  const policies = [policy('a', { weight: 99 }), policy('b', { weight: 1 })];
  const { rest, clusters } = await startInProcess([...policies, ...room('a', 50), ...room('b', 50)]);
  await clusters.get('a').stop();
  expect(await sources(rest, 50)).toEqual(Array(50).fill('b'));
});

test('a policy can point at another namespace', async () => {
  const { rest } = await startInProcess([
    policy('a', { namespace: 'mm', to: { namespace: 'games' } }),
    gameServer('wrong', { cluster: 'a', namespace: 'mm' }),
    gameServer('right', { cluster: 'a', namespace: 'games' }),
  ]);
  expect((await rest.allocate({ ...MULTI_CLUSTER, namespace: 'mm' })).reply.gameServerName).toBe('right');
  expect((await rest.allocate({ ...MULTI_CLUSTER, namespace: 'games' })).code).toBe(Code.FailedPrecondition);
});

test('policySelector chooses among the policies, and a weight of 0 is never chosen', async () => {
  const policies = [
    policy('a', { labels: { tier: 'free' } }),
    policy('b', { labels: { tier: 'paid' }, weight: 0 }),
    policy('c', { labels: { tier: 'paid' }, priority: 2 }),
  ];
  const { rest } = await startInProcess([...policies, ...room('a'), ...room('b'), ...room('c', 1)]);
  const request = { multiClusterSetting: { enabled: true, policySelector: { matchLabels: { tier: 'paid' } } } };
  expect(await sources(rest, 2, request)).toEqual(['c', 'there is no available GameServer to allocate: c: full']);
});

test('with multi-cluster off, only the local cluster is asked, and the source is "local"', async () => {
  const { rest } = await startInProcess([policy('a'), ...room('a'), ...room('home', 1)], { localCluster: 'home' });
  const { reply, headers } = await rest.allocate({});
  expect([reply.source, headers['usher-cluster']]).toEqual(['local', 'home']);
  expect((await rest.allocate({})).status).toBe(429);
});

test.for(['rest', 'grpc'])('over %s, a failure names each cluster and what happened there', async (api) => {
  const stack = await startInProcess([policy('a'), policy('b', { priority: 2 }), policy('c', { namespace: 'lone' })]);
  await Promise.all(['b', 'c'].map((name) => stack.clusters.get(name).stop()));

  const full = await stack[api].allocate(MULTI_CLUSTER);
  expect(full.code).toBe(Code.ResourceExhausted);
  expect(full.message).toMatch(/^there is no available GameServer to allocate: a: full; b: unreachable \(.*worker/);
  expect(full.details).toMatchObject([
    { cluster: 'a', outcome: 'full' },
    { cluster: 'b', outcome: 'unreachable' },
  ]);

  const down = await stack[api].allocate({ ...MULTI_CLUSTER, namespace: 'lone' });
  expect(down).toMatchObject({ code: Code.Unavailable, details: [{ cluster: 'c', outcome: 'unreachable' }] });
  if (api === 'rest') expect([full.status, down.status]).toEqual([429, 503]);
});

test('a change of policy takes effect with no restart', async () => {
  const { rest, apply } = await startInProcess([policy('a'), policy('b', { priority: 2 }), ...room('a'), ...room('b')]);
  await apply([policy('b', { priority: 0 })]);
  expect(await sources(rest, 1)).toEqual(['b']);
  await rest.send('DELETE', '/v1/policies/b');
  expect(await sources(rest, 1)).toEqual(['a']);
});

test('100 requests at once for a room fill one Allocated server, and open no other', async () => {
  const shared = gameServer('shared', {
    cluster: 'a',
    state: 'Allocated',
    counters: { rooms: { count: 0, capacity: 100 } },
  });
  const { grpc, list } = await startInProcess([policy('a'), shared, gameServer('spare', { cluster: 'a' })]);
  const request = {
    ...MULTI_CLUSTER,
    gameServerSelectors: [{ gameServerState: 'ALLOCATED', counters: { rooms: { minAvailable: 1 } } }, {}],
    counters: { rooms: { action: 'Increment', amount: 1 } },
  };
  const answers = await Promise.all(Array.from({ length: 100 }, () => grpc.allocate(request)));
  expect(new Set(answers.map(({ reply }) => reply.gameServerName))).toEqual(new Set(['shared']));
  expect(new Set(answers.map(({ reply }) => reply.counters.rooms.count)).size).toBe(100);
  expect((await list('gameservers')).map(({ status }) => status)).toMatchObject([
    { counters: { rooms: { count: 100 } } },
    { state: 'Ready' },
  ]);
  expect((await grpc.allocate(request)).reply.gameServerName).toBe('spare');
});
