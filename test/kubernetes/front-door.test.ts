import { randomUUID } from 'node:crypto';
import { Code } from '@usher/model';
import { beforeAll, describe, expect, test } from 'vitest';
import { inParallel, MULTI_CLUSTER } from '../support/callers.ts';
import { gameServer, gameServers, policy } from '../support/objects.ts';
import { tempDir } from '../support/places.ts';
import { runUsher } from '../support/processes.ts';
import { changesIn, isBookmark, openWatch } from '../support/watchers.ts';
import { useControlPlane } from './support/control-plane.ts';
import { fleet, job } from './support/scalables.ts';
import { compete, givenOut } from './support/second-writer.ts';
import { startRouterOver } from './support/stack.ts';
import { JOIN, rooms } from './support/workers.ts';

const plane = useControlPlane();
let router;
let usher;
let worker;
beforeAll(async () => {
  const [stack] = await Promise.all([startRouterOver(plane, { clusters: ['spare'] }), plane.startJobController()]);
  ({ router, usher } = stack);
  worker = await stack.addWorker([], { env: { KUBECONFIG: plane.kubeconfig } });
});

/** A namespace of its own, with servers `s-0` and onwards that the worker has seen. */
async function openNamespace(count, options = {}) {
  const namespace = `test-${randomUUID().slice(0, 8)}`;
  const servers = await plane.create(...gameServers('s', count, { namespace, ...rooms(0), ...options }));
  const listed = () => router.list('gameservers', { namespace, cluster: 'k8s' });
  await expect.poll(listed).toHaveLength(count);
  return { namespace, servers, listed, states: () => plane.states(namespace) };
}

/** Kubernetes comes first, and then a cluster in Redis with one server. */
async function federate(namespace) {
  await router.apply([
    policy('k8s', { namespace }),
    policy('spare', { namespace, priority: 2 }),
    gameServer('spare-0', { namespace, cluster: 'spare' }),
  ]);
  const capacityOf = async (cluster) => (await router.status(cluster)).capacity.map((fleet) => fleet.namespace);
  for (const cluster of ['k8s', 'spare']) await expect.poll(() => capacityOf(cluster)).toContain(namespace);
  return { namespace, ...MULTI_CLUSTER };
}

describe('allocation', () => {
  test('is Ended in the history once Agones has ended its match', async () => {
    const { namespace, servers } = await openNamespace(3);
    const serverFor = async (key) => {
      const { reply } = await router.rest.allocate({ namespace }, { key });
      return servers.find(({ metadata }) => metadata.name === reply.gameServerName);
    };
    const [crashed, recycled] = [await serverFor('crashed'), await serverFor('recycled'), await serverFor('playing')];
    await plane.patch(crashed, { status: { state: 'Unhealthy' } });
    await plane.patch(recycled, { status: { state: 'RequestReady' } });
    const reasons = async () =>
      (await router.list('allocations', { namespace })).map(({ status }) => status.reason ?? status.state);
    await expect.poll(reasons).toEqual(['Running', 'its server returned to Ready', 'its server became Unhealthy']);
  });

  test('goes on to a cluster of another kind when Kubernetes is full', async () => {
    const request = await federate((await openNamespace(1)).namespace);
    const sourceOf = async () => (await router.grpc.allocate(request)).reply?.source;
    expect([await sourceOf(), await sourceOf(), await sourceOf()]).toEqual(['k8s', 'spare', undefined]);
  });

  test('gives one server to twenty calls with one key, and takes it back when the key is released', async () => {
    const { namespace, states } = await openNamespace(2);
    const send = (_, at) => router[at % 2 ? 'rest' : 'grpc'].allocate({ namespace, ...JOIN }, { key: 'match' });
    const answers = await Promise.all(Array.from({ length: 20 }, send));
    expect(answers.map(({ reply }) => reply.gameServerName)).toEqual(Array(20).fill('s-0'));
    expect(await states()).toEqual(['Allocated 1', 'Ready 0']);
    expect((await router.rest.allocate({ namespace }, { key: 'match' })).code).toBe(Code.AlreadyExists);

    expect((await usher(['release', '--key', 'match', '-n', namespace])).stdout).toContain(
      's-0 in k8s is shutting down',
    );
    expect(await states()).toEqual(['Shutdown 0', 'Ready 0']);
    expect((await send()).code).toBe(Code.FailedPrecondition);
  });

  test('is released by a worker that has restarted, except that a server Agones also gave out stays', async () => {
    const { namespace, servers, states } = await openNamespace(2, { labels: { 'agones.dev/fleet': 'f' } });
    const take = async () =>
      (await router.rest.allocate({ namespace, counters: JOIN.counters })).headers['usher-allocation-id'];
    const ids = [await take(), await take()];
    await plane.patch(servers[1], givenOut(rooms(2)));
    expect(await worker.stop()).toBe(0);
    await worker.start();
    await worker.ready();
    await router.hears('k8s');
    const release = async (id) => (await router.rest.release({ namespace, id })).reply.result;
    expect([await release(ids[0]), await release(ids[1])]).toEqual(['shutdown', 'shared']);
    expect(await states()).toEqual(['Shutdown 0', 'Allocated 1']);
  });

  test('fails over while the API server is frozen, and leaves nothing allocated in it afterwards', async () => {
    const { namespace, states } = await openNamespace(1);
    const request = await federate(namespace);
    plane.apiServer.freeze();
    const { reply } = await router.rest.allocate(request, { key: 'match' }).finally(() => plane.apiServer.thaw());
    expect(reply.source).toBe('spare');
    await expect.poll(() => router.status('k8s')).toMatchObject({ health: 'healthy', pendingUndos: 0 });
    // The update that waited in the frozen server races with the undo, which shuts the server down if it comes second.
    expect(await states()).toEqual([expect.stringMatching(/^(Ready|Shutdown) 0$/)]);
    await plane.create(gameServer('new', { namespace }));
    await expect.poll(async () => (await router.rest.allocate({ namespace })).reply?.gameServerName).toBe('new');
  });

  test('never gives a server that a second writer also got, and shows the caller no conflict', async () => {
    const { namespace, servers } = await openNamespace(150);
    const inOrder = await plane.servers(namespace);
    const ours = [];
    async function allocate() {
      const { code, reply, message } = await router.grpc.allocate({ namespace }, { timeoutMs: 30_000 });
      if (code === 0) return ours.push(reply.gameServerName);
      expect(code, message).toBe(Code.ResourceExhausted);
      return false;
    }
    const [, ...theirs] = await Promise.all([
      inParallel(8, allocate),
      compete(plane, inOrder),
      compete(plane, inOrder.toReversed()),
    ]);
    expect([...ours, ...theirs.flat()].sort()).toEqual(servers.map(({ metadata }) => metadata.name).sort());
    expect(Math.min(ours.length, theirs.flat().length)).toBeGreaterThan(0);
  });

  test('wakes a waiting request when Agones makes a server Ready', async () => {
    const { namespace, servers } = await openNamespace(1, { state: 'Scheduled' });
    const placed = router.rest.place({ allocation: { namespace }, waitMs: 50_000 });
    const metrics = async () => (await router.rest.send('GET', '/metrics')).reply;
    await expect.poll(metrics).toMatch(/^usher_\w*waiting\w* 1$/m);
    await plane.patch(servers[0], { status: { state: 'Ready' } });
    expect((await placed).reply.allocation.gameServerName).toBe('s-0');
  });
});

describe('objects', () => {
  test('are listed by label and field, in pages, and shown by usher get', async () => {
    const { namespace } = await openNamespace(3);
    await plane.create(gameServer('other', { namespace, labels: { game: 'chess' } }), fleet('arena', namespace, 3));
    await router.rest.allocate({ namespace, gameServerSelectors: [{ matchLabels: { game: 'arena' } }] });
    const names = async (query) =>
      (await router.list('gameservers', { namespace, ...query })).map(({ metadata }) => metadata.name);
    await expect.poll(() => names({ labelSelector: 'game!=arena' })).toEqual(['other']);
    expect(await names({ limit: '1', fieldSelector: 'status.state=Ready' })).toEqual(['other', 's-1', 's-2']);
    expect((await usher(['get', 'gameservers', '-n', namespace])).stdout).toMatch(/^s-0 +k8s +Allocated/m);
    await expect.poll(() => router.list('fleets', { namespace })).toHaveLength(1);
    const { items } = JSON.parse((await usher(['get', 'fleets', '-n', namespace, '-o', 'json'])).stdout);
    expect(items).toMatchObject([{ metadata: { name: 'arena', clusterName: 'k8s' }, spec: { replicas: 3 } }]);
  });

  test('are watched, whoever changes them, and a watch resumes from a bookmark', async () => {
    const { namespace, servers } = await openNamespace(2);
    const query = { namespace, fieldSelector: 'status.state=Ready' };
    const watch = await openWatch(router.url, 'gameservers', query);
    const initial = await watch.until(isBookmark);
    expect(changesIn(initial)).toEqual(['ADDED k8s/s-0', 'ADDED k8s/s-1']);

    await router.rest.allocate({ namespace });
    await plane.patch(servers[1], { metadata: { labels: { map: 'dust' } } });
    await plane.delete(servers[1]);
    await plane.create(gameServer('new', { namespace }));
    const { resourceVersion } = initial.at(-1).object.metadata;
    for (const { until } of [watch, await openWatch(router.url, 'gameservers', { ...query, resourceVersion })]) {
      const events = await until(({ object }) => object.metadata.name === 'new');
      expect(changesIn(events)).toEqual(['DELETED k8s/s-0', 'MODIFIED k8s/s-1', 'DELETED k8s/s-1', 'ADDED k8s/new']);
    }
  });

  test('are neither applied nor deleted, and the command says why', async () => {
    const { namespace, states } = await openNamespace(1);
    const manifest = JSON.stringify(gameServer('new', { namespace }));
    for (const args of [
      ['apply', '-f', '-'],
      ['delete', 'gameserver', 's-0', '-n', namespace],
      ['delete', 'gameserver', 's-0', '-n', namespace, '--dry-run'],
    ]) {
      const { code, stdout, stderr } = await usher(args, manifest);
      expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(/Kubernetes cluster: .* with kubectl\n$/)]);
    }
    expect(await states()).toEqual(['Ready 0']);
  });

  test('are never pruned, although they match the selector', async () => {
    const labels = { game: 'arena' };
    const { namespace, states } = await openNamespace(1, { labels });
    const manifest = JSON.stringify(policy('k8s', { namespace, labels }));
    const pruned = await usher(['apply', '-f', '-', '--prune', '-l', 'game=arena'], manifest);
    expect(pruned).toMatchObject({ code: 0, stdout: `policy/k8s (namespace ${namespace}) created\n` });
    expect(await states()).toEqual(['Ready 0']);
  });
});

describe('usher scale', () => {
  const scale = (target, namespace, ...args) => usher(['scale', target, '--cluster', 'k8s', '-n', namespace, ...args]);

  test('waits until the Job controller has made the pods, and heeds a precondition', async () => {
    const { namespace } = await openNamespace(0);
    const [object] = await plane.create(job('bots', namespace, { parallelism: 1 }));
    const scaled = await scale('job/bots', namespace, '--replicas', 3, '--current-replicas', 1, '--wait');
    expect(scaled).toMatchObject({ code: 0, stdout: expect.stringContaining('has 3 replicas') });
    expect(await plane.get(object)).toMatchObject({ spec: { parallelism: 3 }, status: { active: 3 } });

    const stale = await scale('job/bots', namespace, '--replicas', 9, '--current-replicas', 1);
    expect(stale).toMatchObject({ code: 1, stderr: expect.stringMatching(/^usher: .*replicas.*\n$/) });
    expect((await plane.get(object)).spec.parallelism).toBe(3);
  });

  test('waits for an Agones Fleet, and says when matches keep it larger or time runs out', async () => {
    const { namespace } = await openNamespace(0);
    const [object] = await plane.create(fleet('arena', namespace, 5));
    await plane.patch(object, { status: { replicas: 5, allocatedReplicas: 2 } }, '/status');
    const scaling = scale('fleet/arena', namespace, '--replicas', 1, '--wait');
    await expect.poll(async () => (await plane.get(object)).spec.replicas).toBe(1);
    await plane.patch(object, { status: { replicas: 2 } }, '/status');
    expect(await scaling).toMatchObject({ code: 0, stdout: expect.stringContaining('matches hold 2 servers') });

    const stuck = await scale('fleet/arena', namespace, '--replicas', 4, '--wait', '--timeout', '300ms');
    expect(stuck).toMatchObject({ code: 1, stderr: expect.stringContaining('still at 2 of 4') });
  });
});

describe('usher worker --kubernetes', () => {
  test('serves only the namespaces that it is given, under a RoleBinding in each', async () => {
    const [mine, other] = [await openNamespace(1), await openNamespace(1)];
    const kubeconfig = await plane.createAccount('confined');
    await plane.bind('confined', mine.namespace);
    const stack = await startRouterOver(plane);
    await stack.addWorker(['--kubeconfig', kubeconfig, '--kubernetes-namespace', mine.namespace]);
    const codeIn = async ({ namespace }) => (await stack.router.rest.allocate({ namespace })).code;
    expect([await codeIn(mine), await codeIn(other)]).toEqual([0, Code.ResourceExhausted]);
    expect(await stack.router.list('gameservers')).toHaveLength(1);
  });

  test('says in one line that it has no kubeconfig', async () => {
    const args = ['--cluster', 'k8s', '--nats', 'nats://127.0.0.1:1', '--redis', 'redis://127.0.0.1:1'];
    const ended = await runUsher(['worker', ...args, '--kubernetes', '--kubeconfig', `${tempDir()}/missing`]);
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/^usher: cannot read the kubeconfig.*\n$/) });
  });
});
