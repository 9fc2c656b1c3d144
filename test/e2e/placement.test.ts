import { Code, LIMITS, REGION_LABEL } from '@usher/model';
import { describe, expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { startInProcess } from '../support/in-process.ts';
import { gameServer, gameServers, policy } from '../support/objects.ts';

const allocation = MULTI_CLUSTER;
const player = (id, latencyMs) => ({ id, latencyMs });
const cluster = (name, { region = undefined, ...terms } = {}) => [
  policy(name, { ...terms, labels: region && { [REGION_LABEL]: region } }),
  ...gameServers(name, 5, { cluster: name }),
];
const twoRegions = () => startInProcess([...cluster('eu'), ...cluster('us', { priority: 2 })]);

describe.each(['rest', 'grpc'])('over %s', (api) => {
  test('the worst latency decides, not the mean, and the answer shows why', async () => {
    const stack = await twoRegions();
    const players = [player('near', { eu: 20, us: 90 }), player('far', { eu: 140, us: 95 })];
    const { reply } = await stack[api].place({ allocation, players });
    expect(reply).toMatchObject({
      allocation: { source: 'us' },
      cluster: 'us',
      region: 'us',
      worstLatencyMs: 95,
      attempts: [{ cluster: 'us', outcome: 'served' }],
      order: [
        { cluster: 'us', worstLatencyMs: 95, worstPlayer: 'far' },
        { cluster: 'eu', worstLatencyMs: 140, worstPlayer: 'far' },
      ],
    });
    expect((await stack[api].release({ id: reply.id })).reply).toMatchObject({ result: 'ready', cluster: 'us' });
    expect(await stack.allocated()).toEqual([]);
  });

  test('a key gives the same placement again', async () => {
    const stack = await twoRegions();
    const request = { allocation, key: 'match-1', players: [player('p', { eu: 90, us: 10 })] };
    const [first, again] = [await stack[api].place(request), await stack[api].place(request)];
    const { attempts: _, order: __, ...placed } = first.reply;
    expect(again).toMatchObject({ reply: placed, headers: { 'usher-replayed': 'true' } });
    expect(await stack.allocated()).toEqual(['us-0']);
  });
});

test('within the tolerance the policies decide, and 0 is a tolerance', async () => {
  const { rest } = await startInProcess([
    ...cluster('metal', { region: 'eu-north' }),
    ...cluster('cloud', { region: 'eu-west', priority: 2 }),
  ]);
  const placed = async (northMs, terms = {}) => {
    const players = [player('p', { 'eu-north': northMs, 'eu-west': 30 })];
    const { reply } = await rest.place({ allocation, players, ...terms });
    return `${reply.cluster} in ${reply.region}`;
  };
  expect(await placed(50)).toBe('metal in eu-north');
  expect(await placed(51)).toBe('cloud in eu-west');
  expect(await placed(31, { latencyToleranceMs: 0 })).toBe('cloud in eu-west');
});

test('a region that a player has not measured is left out, and a player with no measurements is ignored', async () => {
  const { rest } = await twoRegions();
  const players = [player('a', { eu: 10, us: 200 }), player('b', { us: 30 }), player('new', {})];
  const { reply, headers } = await rest.place({ allocation, players });
  expect(reply.order).toMatchObject([
    { cluster: 'us', leftOut: false },
    { cluster: 'eu', leftOut: true, reason: 'player "b" has no measurement for eu' },
  ]);
  expect(headers['usher-warning']).toContain('"new"');
});

test('a request that no region can ever meet fails at once, naming the player and the limit', async () => {
  const { rest, router } = await twoRegions();
  const latencyLimits = [{ maxMs: 50, forMs: 1000 }, { maxMs: 100 }];
  const players = [player('fine', { eu: 10, us: 10 }), player('remote', { eu: 180, us: 101 })];
  const { code, message } = await rest.place({ allocation, players, latencyLimits, waitMs: LIMITS.waitMs });
  expect(code).toBe(Code.FailedPrecondition);
  expect(message).toContain('player "remote" is at 101 ms in us, over the limit of 100 ms');
  expect(router.waitingRoom.waiters.size).toBe(0);
});

test('selectorsAcrossClusters fills a running server elsewhere before it opens one here', async () => {
  const running = gameServer('running', {
    cluster: 'b',
    state: 'Allocated',
    counters: { rooms: { count: 1, capacity: 2 } },
  });
  const { rest } = await startInProcess([...cluster('a'), ...cluster('b', { priority: 2 }), running]);
  const withRoom = { gameServerState: 'ALLOCATED', counters: { rooms: { minAvailable: 1 } } };
  const request = {
    allocation: {
      ...allocation,
      gameServerSelectors: [withRoom, {}],
      counters: { rooms: { action: 'Increment', amount: 1 } },
    },
  };
  const placed = async (terms) => (await rest.place({ ...request, ...terms })).reply.allocation.gameServerName;
  expect(await placed({})).toBe('a-0');
  expect(await placed({ selectorsAcrossClusters: true })).toBe('running');
  expect(await placed({ selectorsAcrossClusters: true })).toBe('a-1');
});

test('cluster confines a request to one of its policies', async () => {
  const { rest } = await startInProcess([
    ...cluster('a'),
    ...cluster('b', { priority: 2 }),
    gameServer('x', { cluster: 'c' }),
  ]);
  expect((await rest.place({ allocation, cluster: 'b' })).reply.cluster).toBe('b');
  expect(await rest.place({ allocation, cluster: 'c' })).toMatchObject({
    code: Code.FailedPrecondition,
    message: 'cluster "c" is not one of this request\'s: a, b',
  });
});

test('a dry run says why each cluster was moved or left out, and changes nothing', async () => {
  const { rest, allocated } = await startInProcess([
    ...cluster('far'),
    ...cluster('drained'),
    policy('empty'),
    ...cluster('good', { priority: 2 }),
  ]);
  await rest.send('POST', '/v1/clusters/drained/drain');
  const players = [player('p', { far: 300, drained: 10, empty: 10, good: 10 })];
  const request = { allocation, players, latencyLimits: [{ maxMs: 100 }], key: 'match' };
  const { reply } = await rest.place({ ...request, dryRun: true });
  expect(reply).toMatchObject({ id: '', cluster: 'good' });
  expect(reply.order.map(({ cluster, leftOut, reason }) => [cluster, leftOut, reason])).toEqual([
    ['good', false, ''],
    ['empty', false, 'moved to the end: its heartbeat says that nothing could match'],
    ['far', true, 'player "p" is at 300 ms in far, over the limit of 100 ms'],
    ['drained', true, 'it is drained'],
  ]);
  expect(await allocated()).toEqual([]);
  expect((await rest.place(request)).headers['usher-replayed']).toBeUndefined();
});

test('an invalid placement is refused by field', async () => {
  const { rest, allocated } = await twoRegions();
  for (const [request, field] of [
    [{ allocation: undefined }, 'allocation'],
    [{ allocation: { namespace: 'A B' } }, 'allocation.namespace'],
    [{ players: [player('p', { eu: -1 })] }, 'players[0].latencyMs.eu'],
    [{ players: [player('p', { eu: 'NaN' })] }, 'players[0].latencyMs.eu'],
    [{ players: Array(LIMITS.players + 1).fill(player('p', { eu: 1 })) }, 'limit of 1000'],
    [{ latencyLimits: [{ forMs: 5 }] }, 'latencyLimits[0].maxMs'],
    [{ latencyToleranceMs: -1 }, 'latencyToleranceMs'],
    [{ waitMs: LIMITS.waitMs + 1 }, 'waitMs'],
  ]) {
    expect(await rest.place({ allocation, ...request })).toMatchObject({
      status: 400,
      message: expect.stringContaining(field),
    });
  }
  expect(await allocated()).toEqual([]);
});
