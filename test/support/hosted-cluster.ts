import { toBinary } from '@bufbuild/protobuf';
import { ClusterLink } from '@usher/bus';
import { Host, PortPool } from '@usher/host';
import { allocation, readJson } from '@usher/protocol';
import { applyObjects } from '@usher/store';
import { Worker } from '@usher/worker';
import { cleanUp } from './clean-up.ts';
import { gamePorts, REST_SERVER } from './fleets.ts';
import { closing, log, NETWORKS, openStore, STORAGE } from './parts.ts';
import { eventually } from './processes.ts';

/** A cluster with its workers and hosts in the test's process, and game servers in processes of their own. */
export async function hostedCluster(objects, { connect = undefined, backend = undefined, ...workerOptions } = {}) {
  connect ??= await NETWORKS.memory();
  backend ??= await STORAGE.memory();
  const store = await openStore(backend('eu'));
  const link = new ClusterLink(await connect(), 'eu');
  const servers = () =>
    store
      .getByIndex('kind', 'GameServer')
      .map(({ object }) => object)
      .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const states = () => servers().map(({ status }) => status.state);
  const ports = new PortPool(gamePorts());
  let attempts = 0;

  const cluster = {
    store,
    link,
    servers,
    /** Every version of every server, in order. */
    history: [],
    apply: (...items) => applyObjects(store, items, {}),
    scale: (replicas) => link.call('scale', { kind: 'fleet', namespace: 'default', name: 'arena', replicas }),

    /** Waits until the servers are in these states, in any order, and gives them. */
    reach: (...wanted) =>
      eventually(
        () => String(states().sort()) === String(wanted.sort()) && servers(),
        () => `${wanted}, but the servers are ${states()}`,
      ),

    async allocate(json = {}) {
      const schema = allocation.AllocationRequestSchema;
      const request = Buffer.from(toBinary(schema, readJson(schema, json).message)).toString('base64');
      const name = { owner: 'default', id: `attempt-${attempts++}` };
      const attempt = { ...name, namespace: 'default', request, deadline: Date.now() + 10_000, requestId: name.id };
      const { outcome } = await link.call('allocate', attempt);
      await store.sync();
      return { outcome, undo: () => link.call('undo', name) };
    },

    async startWorker() {
      const parts = { bus: await connect(), store: await openStore(backend('eu')) };
      const worker = closing(new Worker({ cluster: 'eu', ...parts, log, ...workerOptions }));
      await eventually(() => worker.readiness().ready);
      return worker;
    },

    /**
     * Of `host.line`, `cut` stops what it sends, `loses` picks calls whose answers are lost, `answers` has them
     * all, and `watching` is its latest watch.
     */
    async startHost({ bus = undefined, ...options } = {}) {
      bus ??= await connect();
      const line = { answers: [], watching: undefined, cut: false, loses: (_) => false };
      const request = bus.request.bind(bus);
      bus.request = async (subject, message, timeoutMs) => {
        if (line.cut) return { status: 'undelivered', reason: 'cut' };
        if (message.method === 'hostWatch') line.watching = message.params;
        const delivery = await request(subject, message, timeoutMs);
        line.answers.push(delivery);
        return line.cut || line.loses(message) ? { status: 'unknown', reason: 'lost' } : delivery;
      };
      const place = { cluster: 'eu', namespace: 'default', fleet: 'arena', address: '127.0.0.1', ports };
      const host = new Host({ bus, log, ...place, command: REST_SERVER, slots: 8, graceMs: 5000, ...options });
      cleanUp(() => host.close({ endMatches: true }));
      return Object.assign(host, { line });
    },
  };
  store.follow(({ after }) => after?.object.kind === 'GameServer' && cluster.history.push(after.object));
  await cluster.apply(...objects);
  return Object.assign(cluster, { worker: await cluster.startWorker() });
}
