import { UsherClient } from '@usher/client';
import { expect, test } from 'vitest';
import { gameServers } from '../../../test/support/objects.ts';
import { closing } from '../../../test/support/parts.ts';
import { answer, hangUp, refuse, scriptedRouter } from '../../../test/support/scripted-router.ts';
import { applyInBatches } from './apply-batches.ts';

function usIsDown(response, { body }) {
  const items = body.items.map(({ metadata }) =>
    metadata.clusterName === 'us' ? { action: 'failed', code: 14, note: 'no worker' } : { action: 'created' },
  );
  const failed = items.some(({ code }) => code);
  (failed ? refuse(503, 14, 'not all applied', { details: items }) : answer({ items }))(response);
}

async function apply(objects, ...steps) {
  const router = await scriptedRouter(...steps);
  const results = await applyInBatches(closing(new UsherClient({ servers: router.url })), objects, { onProgress() {} });
  return {
    actions: results.map(({ action }) => action),
    results,
    sent: router.requests.map(({ body }) => body.items.length),
  };
}

const times = (count, action) => Array(count).fill(action);

test('an unreachable cluster is tried once, and the others still get their objects', async () => {
  const objects = [...gameServers('a', 2500, { cluster: 'us' }), ...gameServers('b', 10, { cluster: 'eu' })];
  const { actions, results, sent } = await apply(objects, usIsDown);
  expect(actions).toEqual([...times(2500, 'failed'), ...times(10, 'created')]);
  expect(results[2499]).toMatchObject({ name: 'a-2499', cluster: 'us', note: 'no worker' });
  expect(sent).toEqual([1000, 10]);
});

test('when the router is lost part way, each object is known to be applied, in doubt, or never sent', async () => {
  const { actions } = await apply(gameServers('a', 2001), usIsDown, hangUp);
  expect(actions).toEqual([...times(1000, 'created'), ...times(1000, 'unknown'), 'failed']);
});
