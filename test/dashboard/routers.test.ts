import { join } from 'node:path';
import { sleep } from '@usher/runtime';
import { beforeAll, expect, test } from 'vitest';
import { bearer, tokensFile } from '../operating/support.ts';
import { openPage, startBrowser, textOf, textsOf } from '../support/browser.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { gameServers, globalFleet, policy } from '../support/objects.ts';
import { freePort, tempDir } from '../support/places.ts';
import { eventually, Process } from '../support/processes.ts';
import { program, startNats, startRedis } from '../support/servers.ts';
import { startRouter, startStack, startWorker } from '../support/stack.ts';
import { overviewOf, selecting, totalOf } from './support.ts';

/** The permissions of the first release do not allow these. */
const NEW_SUBJECTS = '["usher.traffic", "usher.demand"]';

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

const servedIn = ({ history }) => history.flatMap(({ served }) => served).reduce((sum, [, rate]) => sum + rate, 0);

test("every router's page has the requests of all, and keeps those of one that has died", async () => {
  const objects = [policy('a'), ...gameServers('a', 20, { cluster: 'a' })];
  const { routers } = await startStack({ clusters: ['a'], objects, routers: 2 });
  const [first, second] = routers;
  const { page } = await openPage(browser, first.url);
  await textOf(page, '#coverage').toMatch(/^all 2 routers/);
  for (const router of [first, second, second]) await router.rest.allocate(MULTI_CLUSTER);
  await second.grpc.allocate(selecting({ map: 'moon' }), { key: 'match-7' });
  await second.rest.allocate({ namespace: 7 });
  const totalsAt = async (router) => {
    const overview = await overviewOf(router);
    return [servedIn(overview), totalOf(overview, 'failed'), totalOf(overview, 'refused')];
  };
  for (const router of routers) await expect.poll(() => totalsAt(router)).toEqual([3, 1, 1]);

  await second.kill();
  await textOf(page, '#coverage').toMatch(/^1 router/);
  const results = async () => (await page.locator('.request .result').allTextContents()).sort();
  await expect.poll(results).toEqual(['Failed', 'Refused', 'Served', 'Served', 'Served']);
  expect(await totalsAt(first)).toEqual([3, 1, 1]);
});

test("the requests that one router sheds show on another's page", async () => {
  const objects = [policy('a'), ...gameServers('a', 1, { cluster: 'a' })];
  const { routers } = await startStack({ clusters: ['a'], objects, routers: 2 });
  const [watched, stalled] = routers;
  const { page } = await openPage(browser, watched.url);
  await textOf(page, '#coverage').toMatch(/^all 2 routers/);
  let shed = 0;
  // A router refuses a request that may have waited in its socket for longer than its caller allows.
  await eventually(async () => {
    stalled.freeze();
    const answers = Array.from({ length: 5 }, () => stalled.rest.allocate(MULTI_CLUSTER, { timeoutMs: 500 }));
    await sleep(1200).then(() => stalled.thaw());
    shed += (await Promise.all(answers)).filter(({ message }) => message?.includes('overloaded')).length;
    return shed > 0;
  }, 'the router to shed a request');
  await expect.poll(async () => totalOf(await overviewOf(watched), 'shed')).toBe(shed);
  await textOf(page, '#rate-chart .legend').toContain('shed');
});

test('a router that NATS does not let talk to the others still serves, and its page says whose figures it has', async () => {
  const permissions = `{ publish: { deny: ${NEW_SUBJECTS} }, subscribe: { deny: ${NEW_SUBJECTS} } }`;
  const folder = tempDir({
    'nats.conf': `authorization { users: [{ user: u, password: p, permissions: ${permissions} }] }`,
  });
  const port = await freePort();
  const args = ['--addr', '127.0.0.1', '--port', port, '--config', join(folder, 'nats.conf')];
  await new Process(program('nats-server'), args, { ready: /Server is ready/ }).start();
  const servers = { nats: { url: `nats://u:p@127.0.0.1:${port}` }, redis: await startRedis() };
  const [router] = await Promise.all([startRouter(servers), startWorker('local', servers)]);
  await router.hears('local');
  await router.apply([...gameServers('a', 1), globalFleet({})]);
  const { page } = await openPage(browser, router.url);
  await textOf(page, '#coverage').toMatch(/^this router only/);
  expect((await router.rest.allocate()).code).toBe(0);
  await textsOf(page, '.request .result').toEqual(['Served']);
});

test("in an outage of Redis, callers are told the cause, and only the logs have Redis's address", async () => {
  const tokens = tokensFile([
    { name: 'matchmaker', token: 'matchmaker', role: 'allocate', namespaces: ['default'] },
    { name: 'team', token: 'team', role: 'read', namespaces: ['default'] },
  ]);
  const [nats, redis] = await Promise.all([startNats(), startRedis()]);
  const [router, worker] = await Promise.all([
    startRouter({ nats, redis }, ['--tokens-file', tokens.path]),
    startWorker('local', { nats, redis }),
  ]);
  await Promise.all([router.ready(), worker.ready()]);
  await redis.kill();
  const ready = async () => (await router.rest.send('GET', '/ready')).reply;
  await expect.poll(async () => (await ready()).problems.redis).toMatch(/^cannot reach Redis: connect ECONNREFUSED/);
  const errors = [];
  for (const key of ['match-1', undefined]) {
    errors.push(await router.rest.allocate({}, { key, timeoutMs: 3000, ...bearer('matchmaker') }));
  }
  expect(errors.map(({ code }) => code)).not.toContain(0);
  const overview = await overviewOf(router, '', bearer('team'));
  expect(overview).toMatchObject({
    problems: expect.arrayContaining([expect.stringMatching(/^redis: cannot reach Redis/)]),
    requests: { length: 2 },
  });
  const address = new URL(redis.url).host;
  expect(JSON.stringify([errors, overview, await ready()])).not.toContain(address);
  for (const service of [router, worker]) await expect.poll(() => service.output).toContain(address);
});
