import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../scripts/members.mjs';
import { cleanUp } from './clean-up.ts';
import { eventually } from './processes.ts';

export const EXAMPLE_SERVER = [process.execPath, join(root, 'examples/game-server/server.mjs')];
export const REST_SERVER = [process.execPath, join(root, 'test/support/rest-game-server.mjs')];

const PORTS_PER_HOST = 20;

/** A range that no other host is given while the test runs. It is below the ports that `freePort` gives. */
export function gamePorts() {
  for (let first = 8020; first < 11_000; first += PORTS_PER_HOST) {
    const lock = join(tmpdir(), `usher-game-ports-${first}`);
    try {
      writeFileSync(lock, '', { flag: 'wx' });
      cleanUp(() => rmSync(lock, { force: true }));
      return [first, first + PORTS_PER_HOST - 1];
    } catch {}
  }
  throw new Error('no free range of game ports');
}

export function fleet(replicas, { name = 'arena', labels = {}, ...spec } = {}) {
  const template = { metadata: { labels: { game: 'arena', ...labels } }, spec };
  return {
    apiVersion: 'agones.dev/v1',
    kind: 'Fleet',
    metadata: { name, namespace: 'default' },
    spec: { replicas, template },
  };
}

/** Sends a packet to a game server, and gives its answer. */
export async function play({ address, ports }, text = 'hello') {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  try {
    socket.send(text, ports[0].port, address);
    const [packet] = await once(socket, 'message', { signal: AbortSignal.timeout(5000) });
    return JSON.parse(packet);
  } finally {
    socket.close();
  }
}

export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const uidOf = (server) => server.metadata.uid;

/** What the REST game server says of itself. */
export const selfOf = (server) => JSON.parse(server.metadata.annotations['agones.dev/sdk-self']);

/** Calls a hosted server's REST SDK, as its process would. */
export async function callSdk(server, method, path, body = undefined) {
  const url = `http://127.0.0.1:${selfOf(server).env.AGONES_SDK_HTTP_PORT}${path}`;
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  return { status: response.status, ...(await response.json()) };
}

/** Waits until the process behind an allocation's reply or a server's status says that it is Allocated. */
export const seesMatch = (place) =>
  eventually(async () => {
    const answer = await play(place);
    return answer.state === 'Allocated' && answer;
  }, 'a game server to see its match');
