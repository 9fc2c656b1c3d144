import { Bus, MemoryHub, NatsTransport } from '@usher/bus';
import { createLog } from '@usher/runtime';
import { MemoryBackend, RedisBackend, Store } from '@usher/store';
import { cleanUp } from './clean-up.ts';
import { eventually } from './processes.ts';
import { startNats, startRedis } from './servers.ts';

/** Set TEST_LOG=debug to see what services in the test's own process are doing. */
export const log = createLog(process.env.TEST_LOG ?? 'silent');

/** A log whose `lines` a test can read, parsed. */
export function recordingLog(level = 'info') {
  const lines = [];
  return { lines, log: createLog(level, { write: (line) => lines.push(JSON.parse(line)) }) };
}

/** Gives a function that connects a new bus to the same network each time. */
export const NETWORKS = {
  async memory() {
    const hub = new MemoryHub();
    return async () => closing(new Bus(hub.connect(), 'usher.inbox.test'));
  },
  async nats() {
    const { url } = await startNats();
    return () => connectBus(url);
  },
};

/** Gives a function that opens the backend of a scope; the same scope has the same data each time. */
export const STORAGE = {
  async memory(options = {}) {
    const backends = new Map();
    return (scope) => backends.get(scope) ?? backends.set(scope, new MemoryBackend(options)).get(scope);
  },
  async redis(options = {}) {
    const { url } = await startRedis();
    return (scope) => new RedisBackend({ url, scope, ...options }, log);
  },
};

export function closing(part) {
  cleanUp(() => part.close());
  return part;
}

export async function connectBus(url) {
  const bus = closing(new Bus(new NatsTransport({ url }, log), 'usher.inbox.test'));
  await eventually(
    () => !bus.problem,
    () => bus.problem,
  );
  return bus;
}

export async function openStore(backend) {
  const store = closing(new Store(backend, log));
  await eventually(
    () => !store.failure,
    () => store.failure.reason,
  );
  return store;
}
