import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { freePort, tempDir } from '../support/places.ts';
import { Process } from '../support/processes.ts';

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout;

const SOURCES = {
  async 'npm pack'() {
    const folder = tempDir();
    return join(folder, (await run(root, 'npm', 'pack', '--silent', '--pack-destination', folder)).trim());
  },
  'the last commit, by a git URL': async () => `git+${pathToFileURL(root)}`,
};

const PROGRAM = `
import { UsherClient } from 'usher/client';
const usher = new UsherClient({ servers: process.argv[2] });
console.log((await usher.place({ allocation: { multiClusterSetting: { enabled: true } } })).cluster);
await usher.close();
`;

test.for(Object.keys(SOURCES))(
  'the package from %s installs into an empty folder, and allocates',
  { timeout: 600_000 },
  async (source) => {
    const folder = tempDir({ 'package.json': '{}', 'program.mjs': PROGRAM });
    await run(folder, 'npm', 'install', '--no-audit', '--no-fund', await SOURCES[source]());
    const bin = join(folder, 'node_modules/.bin/usher');
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    await new Process(bin, ['dev', '--http-port', port, '--grpc-port', 0], {
      ready: /router started/,
      cwd: folder,
    }).start();

    const answer = await run(folder, bin, 'allocate', '--multicluster', '-o', 'json', '--server', url);
    expect(JSON.parse(answer)).toMatchObject({ gameServerName: 'arena-eu-001', source: 'eu' });
    expect(await run(folder, process.execPath, 'program.mjs', url)).toBe('eu\n');
  },
);
