import { join } from 'node:path';
import { encodeReply } from '@usher/protocol';
import { sleep } from '@usher/runtime';
import { root } from '../../../scripts/members.mjs';
import { gameServer, policy } from '../../support/objects.ts';
import { freePort } from '../../support/places.ts';
import { eventually, Process } from '../../support/processes.ts';
import { startStack } from '../../support/stack.ts';
import { grpcSender } from './generator.ts';

const BATCH = 2000;

/** As it is stored, each is about 500 bytes of JSON. One in a hundred has `mode=ranked`. */
export function benchServers(count, { nodes = count / 100, cluster = 'a', ...status } = {}) {
  return Array.from({ length: count }, (_, index) =>
    gameServer(`arena-x7k2p-${String(index).padStart(6, '0')}`, {
      cluster,
      labels: { version: '1.42.0', map: `map-${index % 8}`, mode: index % 101 === 0 ? 'ranked' : 'casual' },
      address: `10.0.${(index % nodes) >> 8}.${(index % nodes) & 255}`,
      nodeName: `pool-1-node-${index % nodes}`,
      ports: [{ name: 'default', port: 7000 + Math.floor(index / nodes) }],
      counters: { rooms: { count: index % 7, capacity: 1000 } },
      ...status,
    }),
  );
}

/** Router, NATS, Redis with appendonly on, and a worker for each cluster, all from the built package. */
export async function startRig(servers, { clusters = ['a'], policies = [policy('a')], ...options } = {}) {
  const stack = await startStack({ clusters, objects: [...policies, ...servers], ...options });
  const { router } = stack;
  const nameOf = ({ metadata }) => `${metadata.clusterName}/${metadata.name}`;
  const originals = new Map(servers.map((server) => [nameOf(server), server]));

  /** Makes the Allocated servers Ready again, as their own processes would. Gives how many there were. */
  async function recycle() {
    const used = await router.list('gameservers', { fieldSelector: 'status.state=Allocated' });
    const items = used.map((server) => {
      const original = originals.get(nameOf(server));
      return { ...original, metadata: { ...original.metadata, resourceVersion: server.metadata.resourceVersion } };
    });
    for (let start = 0; start < items.length; start += BATCH) {
      const { code, message } = await router.rest.send('POST', '/v1/apply?conditional=true', {
        items: items.slice(start, start + BATCH),
      });
      if (code !== 0) throw new Error(message);
    }
    return used.length;
  }
  return { ...stack, recycle, send: grpcSender(router.grpcPort) };
}

/** Waits until a router's history has the endings of the recycled servers, which would otherwise slow the next case. */
export async function untilEnded(router) {
  await sleep(700);
  const running = () => router.rest.send('GET', '/v1/allocations?state=Running&limit=1');
  await eventually(async () => (await running()).reply.items.length === 0, 'the matches to end');
}

export async function startBareServer() {
  const port = await freePort();
  const args = [join(root, 'test/bench/support/bare-server.mjs'), port, encodeReply(benchServers(100)[0])];
  const server = await new Process(process.execPath, args, { ready: /listening/ }).start();
  return Object.assign(server, { send: grpcSender(port) });
}
