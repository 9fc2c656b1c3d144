import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../../scripts/members.mjs';
import { tempDir } from '../../../test/support/places.ts';

const USE = `
import { Code, type GameServer, UsherClient, UsherError } from 'usher/client';
const client = new UsherClient({ servers: ['http://127.0.0.1:8080'] });
export async function use(): Promise<[number | undefined, GameServer[]]> {
  const { allocation } = await client.allocate({ gameServerSelectors: [{ counters: { rooms: { minAvailable: 1 } } }] });
  // @ts-expect-error
  await client.allocate({ scheduling: 'Sideways' });
  // @ts-expect-error
  (await client.list('clusters')).items[0]?.status.nothing;
  // @ts-expect-error
  (await client.list('fleets')).items[0]?.spec.nothing;
  return [allocation.ports[0]?.port, [...(await client.list('gameservers')).items]];
}
export const isFull = (error: unknown) => error instanceof UsherError && error.code === Code.ResourceExhausted;
`;

/** A project that has the built package and nothing else, not even its dependencies. */
function consumer() {
  const cwd = tempDir({ 'use.mts': USE });
  for (const name of ['package.json', 'dist']) {
    cpSync(join(root, name), join(cwd, 'node_modules/usher', name), { recursive: true });
  }
  return (...args) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
    return { status, output: stdout + stderr };
  };
}

test('usher/client loads with no other package, by import and by require', () => {
  const node = consumer();
  for (const load of ['import', 'require']) {
    const script = `Promise.resolve(${load}('usher/client')).then((client) => console.log(...Object.keys(client)))`;
    expect(node('--no-warnings', '-e', script)).toEqual({ status: 0, output: 'Code UsherClient UsherError\n' });
  }
});

test.each([
  ['nodenext', 'nodenext'],
  ['esnext', 'bundler'],
])('its declarations hold under --strict with module %s and %s resolution', (module, resolution) => {
  const flags = ['--strict', '--noEmit', '--target', 'es2022', '--module', module, '--moduleResolution', resolution];
  expect(consumer()(join(root, 'node_modules/typescript/bin/tsc'), ...flags, 'use.mts')).toEqual({
    status: 0,
    output: '',
  });
});
