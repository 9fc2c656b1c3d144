import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Code, UsherClient } from '@usher/client';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { gameServer, gameServers, policy } from '../support/objects.ts';
import { closing } from '../support/parts.ts';
import { startDev, startStack } from '../support/stack.ts';
import { outline } from '../support/watchers.ts';

test('the client does all that a router offers', async () => {
  const dev = await startDev([policy('eu')]);
  const usher = closing(new UsherClient({ servers: dev.url }));
  const fleet = { kind: 'Fleet', metadata: { name: 'f' }, spec: {} };
  expect(await usher.apply([...gameServers('s', 2100), fleet], { cluster: 'eu' })).toHaveLength(2101);
  expect((await usher.list('gameservers')).items).toHaveLength(2100);

  const { allocation, key } = await usher.allocate(MULTI_CLUSTER);
  const state = async () => (await usher.get('gameservers', allocation.gameServerName, { cluster: 'eu' })).status.state;
  expect(await state()).toBe('Allocated');
  expect(await usher.allocate(MULTI_CLUSTER, { key })).toMatchObject({ allocation, replayed: true });
  await usher.release({ key });
  expect(await state()).toBe('Ready');

  const request = { allocation: MULTI_CLUSTER, players: [{ id: 'ana', latencyMs: { eu: 20 } }] };
  await usher.drain('eu');
  expect((await usher.explain(request)).order).toMatchObject([{ cluster: 'eu', leftOut: true }]);
  await usher.undrain('eu');
  expect(await usher.place(request)).toMatchObject({ cluster: 'eu', worstLatencyMs: 20 });

  const scale = { cluster: 'eu', kind: 'fleet', name: 'f', replicas: 2, preconditions: { replicas: 0 } };
  expect((await usher.scale(scale)).replicas).toBe(2);
  await expect(usher.scale(scale)).rejects.toMatchObject({ httpStatus: 412 });
  await usher.delete('fleets', 'f', { cluster: 'eu' });
  await expect(usher.get('fleets', 'f', { cluster: 'eu' })).rejects.toMatchObject({ code: Code.NotFound });
});

test('when its router is killed, a watch goes on from another with each change once, and so do calls', async () => {
  const { routers } = await startStack({ clusters: ['a'], routers: 2, objects: [policy('a')] });
  const usher = closing(new UsherClient({ servers: routers.map(({ url }) => url) }));
  await usher.apply([gameServer('x')], { cluster: 'a' });
  const interruptions = [];
  const changes = usher.watch('gameservers', { onInterrupted: (error) => interruptions.push(error) });
  async function next() {
    const { value } = await changes.next();
    return value.type === 'BOOKMARK' ? next() : outline(value);
  }
  expect([await next(), (await changes.next()).value.type]).toEqual(['ADDED a/x', 'BOOKMARK']);
  const { allocation } = await usher.allocate(MULTI_CLUSTER, { key: 'match' });
  expect(await next()).toBe('MODIFIED a/x');

  await routers[0].kill();
  expect(await usher.allocate(MULTI_CLUSTER, { key: 'match' })).toMatchObject({ allocation, replayed: true });
  await usher.apply([gameServer('y')], { cluster: 'a' });
  await usher.delete('gameservers', 'x', { cluster: 'a' });
  expect([await next(), await next(), interruptions.length]).toEqual(['ADDED a/y', 'DELETED a/x', 1]);
  await changes.return();
});

test('the example matchmaker puts each group of players on its own server in their region', async () => {
  const dev = await startDev();
  await Promise.all(['eu', 'us', 'ap'].map((cluster) => dev.hears(cluster)));
  const args = [join(root, 'examples/matchmaker/main.mjs'), '--server', dev.url];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  const matches = [...stdout.matchAll(/play on (\S+) at \S+ in (\w+), at worst (\d+) ms/g)];
  expect(matches.map(([, , region]) => region).sort()).toEqual(['ap', 'ap', 'eu', 'eu', 'us', 'us']);
  expect(Math.max(...matches.map(([, , , ms]) => Number(ms)))).toBeLessThanOrEqual(45);
  expect(await dev.allocated()).toEqual(matches.map(([, name]) => name).sort());
});
