import { expect, test } from 'vitest';
import { closing } from '../../../test/support/parts.ts';
import { refuse, scriptedRouter } from '../../../test/support/scripted-router.ts';
import { Code, UsherClient } from './index.ts';

const event = (type, name, resourceVersion, clusterName = 'eu') => ({
  type,
  object: { kind: 'GameServer', metadata: { name, namespace: 'default', clusterName, resourceVersion } },
});
const bookmark = (resourceVersion, unreachable = []) => ({
  type: 'BOOKMARK',
  object: { metadata: { resourceVersion } },
  unreachable,
});

/** Sends the events and half of another, and ends. */
const stream =
  (...events) =>
  (response) =>
    response.end(`${events.map((each) => `${JSON.stringify(each)}\n`).join('')}{"type":"ADD`);

const revoked = refuse(401, Code.Unauthenticated, 'revoked');

/** Watches through the steps, and then until the router refuses for good. */
async function changesThrough(...steps) {
  const router = await scriptedRouter(...steps, revoked);
  const changes = [];
  const watching = async () => {
    for await (const { type, object } of closing(new UsherClient({ servers: router.url })).watch('gameservers')) {
      changes.push(object ? `${type} ${object.metadata.name}@${object.metadata.resourceVersion}` : type);
    }
  };
  await expect(watching()).rejects.toThrow('revoked');
  const resumedFrom = router.requests.map(({ url }) => new URL(url, router.url).searchParams.get('resourceVersion'));
  return { changes, resumedFrom };
}

test('a watch resumes from its last bookmark, and gives no change twice', async () => {
  const since = [event('MODIFIED', 'a', '2'), event('DELETED', 'a', '3'), event('ADDED', 'a', '4')];
  const { changes, resumedFrom } = await changesThrough(
    stream(event('ADDED', 'a', '1'), bookmark('b1'), ...since),
    refuse(503, Code.Unavailable, 'restarting'),
    stream(...since, event('MODIFIED', 'a', '5')),
  );
  expect(changes).toEqual(['ADDED a@1', 'BOOKMARK', 'MODIFIED a@2', 'DELETED a@3', 'ADDED a@4', 'MODIFIED a@5']);
  expect(resumedFrom).toEqual([null, 'b1', 'b1', 'b1']);
});

test('when its history is gone, a watch gives the difference, and keeps what an unreachable cluster had', async () => {
  const before = [event('ADDED', 'same', '1'), event('ADDED', 'changed', '2'), event('ADDED', 'gone', '3')];
  const { changes, resumedFrom } = await changesThrough(
    stream(...before, event('ADDED', 'far', '1', 'us'), bookmark('b1')),
    refuse(410, Code.OutOfRange, 'too old'),
    stream(
      before[0],
      event('ADDED', 'changed', '8'),
      event('ADDED', 'new', '9'),
      bookmark('b2', ['us']),
      bookmark('b3'),
    ),
  );
  expect(changes.slice(5)).toEqual([
    'MODIFIED changed@8',
    'ADDED new@9',
    'DELETED gone@3',
    'BOOKMARK',
    'DELETED far@1',
    'BOOKMARK',
  ]);
  expect(resumedFrom).toEqual([null, 'b1', null, 'b3']);
});

test('a watch that is cut off before its first bookmark starts again without repeating itself', async () => {
  const { changes } = await changesThrough(
    stream(event('ADDED', 'a', '1'), event('ADDED', 'b', '2')),
    stream(event('ADDED', 'a', '1'), bookmark('b1')),
  );
  expect(changes).toEqual(['ADDED a@1', 'ADDED b@2', 'DELETED b@2', 'BOOKMARK']);
});

test('a signal ends a watch quietly and hangs up', async () => {
  let open = true;
  const router = await scriptedRouter((response) => {
    response.write(`${JSON.stringify(bookmark('b1'))}\n`);
    response.on('close', () => {
      open = false;
    });
  });
  const stop = new AbortController();
  for await (const _ of closing(new UsherClient({ servers: router.url })).watch('fleets', { signal: stop.signal })) {
    setImmediate(() => stop.abort());
  }
  await expect.poll(() => open).toBe(false);
});
