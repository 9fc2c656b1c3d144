import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { gameServer, gameServers } from '../support/objects.ts';
import { startParts } from './federation.ts';
import { clientReader, idOf, PlainReader } from './readers.ts';

/** Set SEED to try other histories. */
const SEED = Number(process.env.SEED ?? 1);

const QUERIES = [
  {},
  { cluster: 'b' },
  { namespace: 'default', fieldSelector: 'status.state=Ready' },
  { labelSelector: 'mode in (duel,team)', fieldSelector: 'status.state!=Reserved' },
  { labelSelector: '!mode', namespace: 'other' },
];
const WAYS = [
  { patches: false, fromList: false },
  { patches: true, fromList: false },
  { patches: true, fromList: true },
];

const oneOf = fc.constantFrom;
const STEP = fc.record({
  action: oneOf('apply', 'apply', 'apply', 'apply', 'allocate', 'delete', 'move', 'move'),
  router: fc.nat(1),
  reader: fc.nat(QUERIES.length * WAYS.length - 1),
  name: oneOf(...'pqrstu'),
  cluster: oneOf('a', 'b'),
  namespace: oneOf('default', 'other'),
  state: oneOf('Ready', 'Ready', 'Reserved'),
  labels: oneOf({}, { mode: 'duel' }, { mode: 'team' }, { mode: 'solo' }),
});

/** Each strikes while the steps go on. */
const FAULTS = {
  async 'a worker restarts'({ workers, startWorker, scopes }) {
    await workers.a.stop();
    workers.a = await startWorker('a', scopes.a);
  },
  async 'a router restarts'({ routers, startRouter }, round) {
    const { stop, httpPort } = routers[round % 2];
    await stop();
    routers[round % 2] = await startRouter(httpPort);
  },
  async 'the log is trimmed'({ workers: { b } }, round) {
    const objects = gameServers(`filler-${round}`, 120, { namespace: 'filler' });
    await Promise.all(objects.map((object) => b.store.create(object)));
    await Promise.all(objects.map(({ metadata }) => b.store.delete(`GameServer/filler/${metadata.name}`)));
  },
  async 'a cluster loses its data'({ workers, startWorker, scopes }, round) {
    await workers.a.stop();
    scopes.a = `a-${round}`;
    workers.a = await startWorker('a', scopes.a);
  },
};

test.each([
  { network: 'memory', storage: 'memory', logs: { logCapacity: 100 } },
  { network: 'nats', storage: 'redis', logs: { logBytes: 40_000 } },
])(`every watcher's events rebuild what list gives, over $network and $storage, with seed ${SEED}`, async (options) => {
  const world = { ...(await startParts({ ...options, routers: 2 })), scopes: { a: 'a' } };
  const urls = world.routers.map(({ url }) => url);
  const plain = QUERIES.flatMap((query) => WAYS.map((way) => ({ query, reader: new PlainReader(query, way) })));
  const typed = QUERIES.map((query, n) => ({ query, reader: clientReader(n % 2 ? urls : urls.toReversed(), query) }));

  /** Any step may fail, since its router or its worker may be away. */
  async function take({ action, router: index, reader, name, ...fields }) {
    const router = world.routers[index];
    const { cluster, namespace } = fields;
    const { send, allocate } = router.rest;
    if (action === 'apply') await send('POST', '/v1/apply', { items: [gameServer(name, fields)] });
    if (action === 'allocate') await allocate({ namespace, metadata: { labels: fields.labels } }, { timeoutMs: 500 });
    if (action === 'delete') await send('DELETE', `/v1/gameservers/${name}?cluster=${cluster}&namespace=${namespace}`);
    if (action === 'move') await plain[reader].reader.connect(router).catch(() => {});
  }

  async function checkAgreement() {
    for (const [n, { reader }] of plain.entries()) if (!reader.connected) await reader.connect(world.routers[n % 2]);
    for (const { query, reader } of [...plain, ...typed]) {
      const listed = await world.routers[0].list('gameservers', query);
      expect(reader.objects, JSON.stringify(query)).toEqual(new Map(listed.map((item) => [idOf(item), item])));
    }
  }

  const order = fc.shuffledSubarray(Object.keys(FAULTS), { minLength: Object.keys(FAULTS).length });
  const faults = [undefined, ...fc.sample(order, { seed: SEED, numRuns: 1 }).flat()];
  for (const [round, fault] of faults.entries()) {
    const steps = fc.sample(STEP, { seed: SEED * 100 + round, numRuns: 120 });
    // A third of the readers miss the whole round, and all that they know of it comes from their resume.
    for (const [n, { reader }] of plain.entries()) if ((n + Math.floor(n / 3) + round) % 3 === 0) reader.disconnect();
    const absent = new Set(plain.flatMap(({ reader }, n) => (reader.connected ? [] : n)));
    let struck;
    for (const [n, step] of steps.entries()) {
      if (n === 40) struck = FAULTS[fault]?.(world, round);
      if (n === 80) await struck;
      if (step.action !== 'move' || !absent.has(step.reader)) await take(step);
    }
    await vi.waitFor(checkAgreement, { timeout: 20_000 });
    expect(
      [...plain, ...typed].flatMap(({ reader }) => reader.faults),
      `after ${fault}`,
    ).toEqual([]);
  }

  const total = (name) => plain.reduce((sum, { reader }) => sum + reader.counts[name], 0);
  expect(Math.min(total('resumed'), total('tooOld'), typed[0].reader.objects.size)).toBeGreaterThan(0);
});
