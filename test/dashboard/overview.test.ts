import { Code } from '@usher/model';
import { expect, test, vi } from 'vitest';
import { bearer, tokensFile } from '../operating/support.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { startInProcess } from '../support/in-process.ts';
import { gameServers, policy } from '../support/objects.ts';
import { overviewOf, totalOf } from './support.ts';

const TOKENS = [
  { name: 'operator', token: 'admin', role: 'admin' },
  { name: 'team', token: 'team', role: 'read', namespaces: ['team'] },
];
const [ADMIN, TEAM] = [bearer('admin'), bearer('team')];

test('requests for a server that are invalid or not allowed are counted and listed, and no other calls', async () => {
  const front = await startInProcess(gameServers('a', 1), { tokensFile: tokensFile(TOKENS).path });
  const invalid = { namespace: 'games', metadata: { labels: { 'not valid': '' } } };
  for (const { allocate, place } of [front.rest, front.grpc]) {
    const answers = [
      await allocate(invalid, ADMIN),
      await place({ allocation: invalid }, ADMIN),
      await allocate(),
      await allocate({}, TEAM),
    ];
    const { InvalidArgument, Unauthenticated, PermissionDenied } = Code;
    expect(answers.map(({ code }) => code)).toEqual([
      InvalidArgument,
      InvalidArgument,
      Unauthenticated,
      PermissionDenied,
    ]);
  }
  expect((await front.rest.send('GET', '/dashboard/overview')).status).toBe(401);
  expect((await front.rest.release({}, ADMIN)).status).toBe(400);

  await expect.poll(async () => totalOf(await overviewOf(front, '', ADMIN), 'refused')).toBe(8);
  const { requests } = await overviewOf(front, '', ADMIN);
  const told = requests.map(({ result, caller, error }) => `${result} ${caller} ${error.code}`);
  expect(new Set(told)).toEqual(
    new Set([
      'refused operator invalid_argument',
      'refused undefined unauthenticated',
      'refused team permission_denied',
    ]),
  );
  expect(requests.filter(({ namespace }) => namespace === 'games')).toHaveLength(4);
  expect((await overviewOf(front, '', TEAM)).requests.map(({ caller }) => caller)).toEqual(['team', 'team']);
});

test('requests that the router sheds are counted', async () => {
  const front = await startInProcess(gameServers('a', 1));
  // To the router, it is as if its process had been stopped for longer than the requests allow.
  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 1500);
  const requests = Array.from({ length: 3 }, () =>
    front.router.handlers.admit({ namespace: 'default', priority: 0, bytes: 0, timeoutMs: 1000 }, async () => {}),
  );
  for (const request of requests) await expect(request).rejects.toThrow('overloaded');
  await expect.poll(async () => totalOf(await overviewOf(front, 'namespace=default'), 'shed')).toBe(3);
});

test('a drain and an undrain are in the history, however brief, in a cluster that is down', async () => {
  const front = await startInProcess([policy('eu')]);
  await overviewOf(front);
  await front.clusters.get('eu').stop();
  await expect.poll(async () => (await overviewOf(front)).changes).toHaveLength(1);
  for (const verb of ['drain', 'undrain'])
    expect((await front.rest.send('POST', `/v1/clusters/eu/${verb}`)).code).toBe(0);
  expect((await overviewOf(front)).changes.map(({ type }) => type)).toEqual(['undrained', 'drained', 'absent']);
});

test("a namespace has the capacity that its policy leads to, and only a token that may read it has its servers' names", async () => {
  const leading = policy('eu', { namespace: 'team', to: { namespace: 'pool' } });
  const servers = gameServers('pool', 44, { cluster: 'eu', namespace: 'pool' });
  const front = await startInProcess([leading, ...servers], { tokensFile: tokensFile(TOKENS).path });
  for (const [token, listed] of [
    [ADMIN, 20],
    [TEAM, 0],
  ]) {
    const { clusters } = await overviewOf(front, 'namespace=team', token);
    expect(clusters).toMatchObject([{ name: 'eu', condition: 'serving', fleets: [{ ready: 44 }] }]);
    const { reply } = await front.rest.send('GET', '/dashboard/servers?namespace=team', undefined, token);
    expect(reply.servers).toHaveLength(listed);
  }
});

test("a confined token's history follows its own servers, and not those of its neighbour in a cluster", async () => {
  const objects = ['team', 'other'].flatMap((namespace) => [
    policy('eu', { namespace }),
    ...gameServers(namespace, 1, { cluster: 'eu', namespace }),
  ]);
  const front = await startInProcess(objects, { tokensFile: tokensFile(TOKENS).path });
  const changesFor = async (token, query) =>
    (await overviewOf(front, query, token)).changes.map(({ namespace, type }) => `${namespace} ${type}`);
  expect(await changesFor(ADMIN)).toEqual([]);
  await front.rest.allocate({ ...MULTI_CLUSTER, namespace: 'other' }, ADMIN);
  await expect.poll(() => changesFor(ADMIN)).toEqual(['other out']);
  expect([await changesFor(TEAM), await changesFor(TEAM, 'namespace=other')]).toEqual([[], []]);
  await front.rest.allocate({ ...MULTI_CLUSTER, namespace: 'team' }, ADMIN);
  await expect.poll(() => changesFor(TEAM)).toEqual(['team out']);
  expect(JSON.stringify(await overviewOf(front, '', TEAM))).not.toContain('other');
});
