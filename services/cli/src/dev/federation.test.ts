import { expect, test } from 'vitest';
import { startInProcess } from '../../../../test/support/in-process.ts';
import { gameServers } from '../../../../test/support/objects.ts';

test('a cluster may start with more objects than its store takes at once', async () => {
  const { status } = await startInProcess(gameServers('arena', 25_001));
  expect((await status('local')).capacity).toMatchObject([{ ready: 25_001 }]);
});
