import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cleanUp } from './clean-up.ts';

/** A folder that holds the given files, by relative path. */
export function tempDir(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'usher-'));
  cleanUp(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/**
 * A loopback port that stays free for this test, even while its server restarts: it is below the range that the
 * kernel hands out, and a lock keeps other tests off it.
 */
export async function freePort() {
  for (let tries = 0; tries < 1000; tries++) {
    const port = 11_000 + Math.floor(Math.random() * 20_000);
    const lock = join(tmpdir(), `usher-port-${port}`);
    try {
      writeFileSync(lock, '', { flag: 'wx' });
      cleanUp(() => rmSync(lock, { force: true }));
      const server = createServer().listen(port, '127.0.0.1');
      await once(server, 'listening');
      await once(server.close(), 'close');
      return port;
    } catch {}
  }
  throw new Error('no free port');
}
