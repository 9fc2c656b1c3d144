import { Code } from '@usher/model';
import { applyPatch } from '@usher/util';
import { expect, test, vi } from 'vitest';
import { gameServer, gameServers, policy } from '../support/objects.ts';
import { changesIn, isBookmark, openWatch, outline } from '../support/watchers.ts';
import { startParts } from './federation.ts';

const is = (words) => (event) => outline(event) === words;
const misses = (clusters) => (event) => isBookmark(event) && String(event.unreachable) === clusters;
const versionOf = (events) => events.at(-1).object.metadata.resourceVersion;

test('a watch gives what exists, a bookmark, and each change as its own selector sees it', async () => {
  const { router } = await startParts();
  await router.apply([gameServer('x'), gameServer('y', { cluster: 'b' })]);
  const [all, ready, taken, patched] = await Promise.all(
    [
      {},
      { fieldSelector: 'status.state=Ready' },
      { labelSelector: 'match in (7,8)' },
      { patches: true, cluster: 'a' },
    ].map((query) => openWatch(router.url, 'gameservers', query)),
  );
  expect(changesIn(await all.until(isBookmark)).sort()).toEqual(['ADDED a/x', 'ADDED b/y']);
  const [[added]] = await Promise.all([patched, ready, taken].map((watch) => watch.until(isBookmark)));

  await router.rest.allocate({ metadata: { labels: { match: '7' } } });
  const { reply: allocated } = await router.rest.send('GET', '/v1/gameservers/x');
  await router.rest.send('DELETE', '/v1/gameservers/x');
  const heard = await Promise.all([all, ready, taken, patched].map((watch) => watch.until(is('DELETED a/x'))));
  expect(heard.map(changesIn)).toEqual([
    ['MODIFIED a/x', 'DELETED a/x'],
    ['DELETED a/x'],
    ['ADDED a/x', 'DELETED a/x'],
    ['PATCHED a/x', 'DELETED a/x'],
  ]);
  expect(heard[0].find(is('MODIFIED a/x')).object).toEqual(allocated);
  expect(applyPatch(added.object, heard[3].find(is('PATCHED a/x')).patch)).toEqual(allocated);
});

test('a watch resumes on another router from a list or a bookmark, until the log is trimmed', async () => {
  const { routers } = await startParts({ routers: 2, logs: { logCapacity: 50 } });
  const [one, two] = routers;
  await one.apply([gameServer('old')]);
  const { resourceVersion: listed } = (await one.rest.send('GET', '/v1/gameservers')).reply;
  await one.apply([gameServer('first', { cluster: 'b' })]);
  const fromList = await (await openWatch(two.url, 'gameservers', { resourceVersion: listed })).until(isBookmark);
  expect(changesIn(fromList)).toEqual(['ADDED b/first']);

  await one.rest.send('DELETE', '/v1/gameservers/old');
  const query = { resourceVersion: versionOf(fromList) };
  expect(changesIn(await (await openWatch(one.url, 'gameservers', query)).until(isBookmark))).toEqual([
    'DELETED a/old',
  ]);
  expect((await openWatch(one.url, 'fleets', query)).status).toBe(400);

  await one.apply(gameServers('s', 100));
  expect(await openWatch(two.url, 'gameservers', query)).toMatchObject({ status: 410, code: Code.OutOfRange });
});

test('bookmarks keep a quiet watch resumable while changes that it does not see trim the log', async () => {
  const { router } = await startParts({ logs: { logCapacity: 50 } });
  const query = { labelSelector: 'game=other' };
  const watch = await openWatch(router.url, 'gameservers', query);
  const first = versionOf(await watch.until(isBookmark));
  await router.apply(gameServers('s', 100));
  const resume = (resourceVersion) => openWatch(router.url, 'gameservers', { ...query, resourceVersion });
  await expect.poll(async () => (await resume(versionOf(await watch.until(isBookmark)))).status).toBe(200);
  expect([(await resume(first)).status, changesIn(watch.events)]).toEqual([410, []]);
});

test('clusters that leave, return and join are named in bookmarks, and hold up no other', async () => {
  const { router, workers, startWorker } = await startParts();
  await router.apply([gameServer('x', { cluster: 'b' })]);
  const early = await openWatch(router.url, 'gameservers');
  await early.until(misses(''));
  await workers.b.stop();
  await early.until(misses('b'));
  const late = await openWatch(router.url, 'gameservers');
  expect(changesIn(await late.until(misses('b')))).toEqual([]);
  await router.apply([gameServer('y')]);
  await Promise.all([early, late].map((watch) => watch.until(is('ADDED a/y'))));

  await startWorker('b');
  expect(changesIn(await early.until(misses('')))).toEqual([]);
  expect(changesIn(await late.until(misses('')))).toEqual(['ADDED b/x']);
  await (await startWorker('c')).store.create(gameServer('z'));
  expect(changesIn(await early.until(is('ADDED c/z')))).toEqual(['ADDED c/z']);
});

test('a router follows a cluster once for all its watchers, and only while it has any', async () => {
  const { router } = await startParts({ clusters: ['a'] });
  const { bus } = router;
  const request = bus.request.bind(bus);
  let [waiting, most] = [0, 0];
  const calls = vi.spyOn(bus, 'request').mockImplementation((subject, message, timeoutMs) => {
    if (message.method !== 'waitForChange') return request(subject, message, timeoutMs);
    most = Math.max(most, ++waiting);
    return request(subject, message, timeoutMs).finally(() => waiting--);
  });
  const kinds = Array.from({ length: 30 }, (_, n) => (n % 2 ? 'gameservers' : 'fleets'));
  const watches = await Promise.all(kinds.map((kind) => openWatch(router.url, kind)));
  await router.apply([gameServer('x')]);
  await watches[1].until(is('ADDED a/x'));
  expect([router.controlApi.resources.watcherCount, most]).toEqual([30, 1]);
  expect(calls.mock.calls.filter(([, { method }]) => method === 'list')).toHaveLength(1);

  for (const watch of watches) watch.close();
  await expect.poll(() => [router.controlApi.resources.watcherCount, waiting]).toEqual([0, 0]);
  calls.mockClear();
  await router.apply([gameServer('y')]);
  // The history asks for the endings of matches all the while, whoever watches.
  const methods = calls.mock.calls.map(([, { method }]) => method).filter((method) => method !== 'matchChanges');
  expect(methods).toEqual(['apply']);
});

test('policies and clusters are watched, and a stopping router says why it ends a watch', async () => {
  const { routers } = await startParts({ routers: 2, clusters: ['a'] });
  const [policies, clusters] = await Promise.all(
    ['policies', 'clusters'].map((kind) => openWatch(routers[0].url, kind)),
  );
  expect(changesIn(await clusters.until(isBookmark))).toEqual(['ADDED a']);
  await routers[1].apply([policy('b')]);
  await policies.until(is('ADDED b'));
  // The time since a heartbeat differs at every look, and is no change.
  expect(changesIn(await clusters.until(is('ADDED b')))).toEqual(['ADDED b']);
  await routers[1].rest.send('POST', '/v1/clusters/a/drain');
  expect((await clusters.until(is('MODIFIED a'))).at(-1).object.status.drained).toBe(true);

  await routers[0].stop();
  await expect.poll(() => policies.ended).toBe(true);
  expect(policies.events.at(-1)).toMatchObject({ type: 'ERROR', object: { message: 'the router is stopping' } });
});

test('a watcher that stops reading is dropped with a reason, while others and allocation go on', async () => {
  const { router } = await startParts({ clusters: ['a'] });
  const objects = router.controlApi.resources;
  const [stalled, steady] = [await openWatch(router.url, 'gameservers'), await openWatch(router.url, 'gameservers')];
  await Promise.all([stalled, steady].map((watch) => watch.until(isBookmark)));
  stalled.response.pause();

  // The kernel's buffers fill first, and then the watcher's own.
  let rounds = 0;
  for (; objects.watcherCount === 2 && rounds < 200; rounds++) {
    const large = gameServer(`large-${rounds}`, { state: 'Reserved', address: 'x'.repeat(400_000) });
    await router.apply([large, gameServer(`small-${rounds}`)]);
    expect((await router.rest.allocate()).reply.gameServerName).toBe(`small-${rounds}`);
    await steady.until(is(`MODIFIED a/small-${rounds}`));
  }
  expect([objects.watcherCount, changesIn(steady.events).length]).toEqual([1, 3 * rounds]);

  stalled.response.resume();
  await expect.poll(() => stalled.ended).toBe(true);
  const reason = { code: Code.ResourceExhausted, message: expect.stringMatching(/reads too slowly.*8 MiB/) };
  expect(stalled.events.at(-1)).toMatchObject({ type: 'ERROR', object: reason });
  const heard = changesIn(stalled.events.slice(0, -1));
  expect(heard).toEqual(changesIn(steady.events).slice(0, heard.length));
});
