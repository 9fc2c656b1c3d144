import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

export type PortRange = readonly [first: number, last: number];

async function canBind(port: number): Promise<boolean> {
  const sockets = [createSocket('udp4').bind(port), createServer((socket) => socket.destroy()).listen(port)];
  const results = await Promise.allSettled(sockets.map((socket) => once(socket, 'listening')));
  await Promise.all(sockets.map((socket) => new Promise((resolve) => socket.close(() => resolve(null)))));
  return results.every(({ status }) => status === 'fulfilled');
}

/**
 * Finds ports that are free for both UDP and TCP, leaving out those promised to processes that may not have bound them
 * yet. The search starts at random, so that two hosts on a machine rarely want the same port at the same moment.
 */
export async function findPorts([first, last]: PortRange, count: number, taken: ReadonlySet<number>) {
  const size = last - first + 1;
  const start = randomInt(size);
  const found: number[] = [];
  for (let step = 0; step < size && found.length < count; step++) {
    const port = first + ((start + step) % size);
    if (!taken.has(port) && (await canBind(port))) found.push(port);
  }
  if (found.length < count) throw new Error(`too few ports are free from ${first} to ${last}`);
  return found;
}
