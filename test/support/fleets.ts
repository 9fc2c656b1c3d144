import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import { root } from '../../scripts/members.mjs';

export const EXAMPLE_SERVER = [process.execPath, join(root, 'examples/game-server/server.mjs')];
export const REST_SERVER = [process.execPath, join(root, 'test/support/rest-game-server.mjs')];

/** Below the ports that `freePort` gives. */
export const GAME_PORTS = [7000, 10_999];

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
