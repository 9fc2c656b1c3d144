import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { keyOf } from '@usher/model';
import { RedisBackend } from '@usher/store';
import { expect, test } from 'vitest';
import { cleanUp } from '../../../test/support/clean-up.ts';
import { callSdk, fleet, isRunning, REST_SERVER, seesMatch, selfOf, uidOf } from '../../../test/support/fleets.ts';
import { hostedCluster } from '../../../test/support/hosted-cluster.ts';
import { connectBus, log } from '../../../test/support/parts.ts';
import { freePort } from '../../../test/support/places.ts';
import { eventually } from '../../../test/support/processes.ts';
import { startNats, startRedis } from '../../../test/support/servers.ts';
import { PortPool } from './ports.ts';

const pidOf = (server) => selfOf(server).pid;
const inState = (servers, state) => servers.find(({ status }) => status.state === state);
const statesOf = (cluster, server) =>
  cluster.history.filter((each) => uidOf(each) === uidOf(server)).map(({ status }) => status.state);

test('a port that something else holds is passed over', async () => {
  const port = await freePort();
  const squatter = createSocket('udp4').bind(port, '127.0.0.1');
  await once(squatter, 'listening');
  const cluster = await hostedCluster([fleet(1)]);
  const warnings = [];
  const warn = ({ error }) => warnings.push(error);
  await cluster.startHost({
    ports: new PortPool([port, port]),
    log: { child: () => Object.assign(log.child({}), { warn }) },
  });
  await expect.poll(() => warnings).toContain(`could not be started: too few ports are free from ${port} to ${port}`);
  squatter.close();
  expect((await cluster.reach('Ready'))[0].status.ports).toEqual([{ name: 'default', port }]);
});

test('a port is promised to one process at a time, whether or not it has bound it', async () => {
  const port = await freePort();
  const pool = new PortPool([port, port]);
  await expect(pool.take(2, new Set())).rejects.toThrow('too few ports');
  const takes = await Promise.allSettled([1, 2].map(() => pool.take(1, new Set())));
  expect(takes.map(({ value }) => value)).toEqual([[port], undefined]);
  pool.giveBack([port]);
  expect(await pool.take(1, new Set())).toEqual([port]);
});

test('a server without pings becomes Unhealthy, and is killed behind its wrapper when it ignores SIGTERM', async () => {
  const health = { initialDelaySeconds: 1, periodSeconds: 1, failureThreshold: 1 };
  const cluster = await hostedCluster([fleet(1, { health })]);
  const command = ['sh', '-c', '"$@"; exit', 'sh', ...REST_SERVER, '--no-pings', '--stubborn'];
  await cluster.startHost({ command, graceMs: 200 });
  const server = await eventually(() => inState(cluster.history, 'Ready'));
  await eventually(() => statesOf(cluster, server).includes('Unhealthy'));
  await eventually(() => uidOf(cluster.servers()[0]) !== uidOf(server));
  const socket = createSocket('udp4').bind(server.status.ports[0].port, '127.0.0.1');
  cleanUp(() => socket.close());
  await once(socket, 'listening');
});

test('a stopping host ends its idle servers, waits for its match, and leaves nothing behind', async () => {
  const cluster = await hostedCluster([fleet(2)]);
  const host = await cluster.startHost();
  const before = await cluster.reach('Ready', 'Ready');
  await cluster.allocate();
  const closed = host.close();
  const [match] = await cluster.reach('Allocated');
  await seesMatch(match.status);
  await callSdk(match, 'POST', '/ready');
  await closed;
  await cluster.reach();
  expect(before.map(pidOf).filter(isRunning)).toEqual([]);
  expect(statesOf(cluster, match).slice(-2)).toEqual(['Allocated', 'Shutdown']);
});

test("a process hears of a match that the cluster's last worker grants while it stops", async () => {
  const cluster = await hostedCluster([fleet(1)]);
  const host = await cluster.startHost();
  const [server] = await cluster.reach('Ready');
  await eventually(() => host.line.watching?.known[uidOf(server)] === cluster.store.get(keyOf(server)).version);
  const [, { outcome }] = await Promise.all([cluster.worker.close(), cluster.allocate()]);
  expect(outcome).toBe('served');
  await seesMatch(server.status);
});

test('a match outlives its fleet, its record and a copy from before it began', async () => {
  const cluster = await hostedCluster([fleet(2)]);
  await cluster.startHost();
  const before = await cluster.reach('Ready', 'Ready');
  await cluster.allocate();
  await cluster.store.delete('Fleet/default/arena');
  const [match] = await cluster.reach('Allocated');
  await cluster.store.delete(keyOf(match));
  expect(await cluster.reach('Allocated')).toEqual([match]);
  await cluster.store.update(before.find((server) => uidOf(server) === uidOf(match)));
  expect(await cluster.reach('Allocated')).toEqual([match]);
  expect(before.map(pidOf).filter(isRunning)).toEqual([pidOf(match)]);
});

test('a match that began while the host was cut off survives a scale-down', async () => {
  const cluster = await hostedCluster([fleet(1)]);
  const host = await cluster.startHost();
  const [server] = await cluster.reach('Ready');
  host.line.cut = true;
  expect(await callSdk(server, 'POST', '/allocate')).toEqual({ status: 200 });
  await cluster.scale(0);
  await cluster.reach('Shutdown');
  host.line.cut = false;
  await cluster.reach('Allocated');
  await seesMatch(server.status);
});

test('a match survives when its store goes back to before it began, and scales its server away', async () => {
  const cluster = await hostedCluster([fleet(1)]);
  const host = await cluster.startHost();
  const [before] = await cluster.reach('Ready');
  await cluster.allocate();
  await seesMatch(before.status);
  host.line.cut = true;
  await cluster.store.update(before);
  await cluster.scale(0);
  await cluster.reach('Shutdown');
  host.line.cut = false;
  await cluster.reach('Allocated');
  await seesMatch(before.status);
});

test('another host takes over from a lost one, whose match is registered again when it returns', async () => {
  const hostTimeouts = { withholdMs: 1000, removeIdleMs: 1000, removeHeldMs: 1500 };
  const cluster = await hostedCluster([fleet(2)], { hostTimeouts });
  const lost = await cluster.startHost({ nodeName: 'lost' });
  await cluster.reach('Ready', 'Ready');
  await cluster.allocate();
  const [match, idle] = ['Allocated', 'Ready'].map((state) => inState(cluster.servers(), state));
  await seesMatch(match.status);
  lost.line.cut = true;
  await cluster.reach();
  await cluster.startHost({ nodeName: 'other' });
  await cluster.reach('Ready', 'Ready');
  lost.line.cut = false;
  const returned = inState(await cluster.reach('Allocated', 'Ready'), 'Allocated');
  expect(returned.metadata).toMatchObject({ name: 'arena-2', uid: uidOf(match) });
  await eventually(() => !isRunning(pidOf(idle)));
  await seesMatch(match.status);
});

test('a match goes on without NATS, without the worker, and when Redis comes back empty', async () => {
  const [nats, redis] = await Promise.all([startNats(), startRedis({ args: ['--appendonly', 'no'] })]);
  const cluster = await hostedCluster([fleet(2, { counters: { goals: { count: 0, capacity: 9 } } })], {
    connect: () => connectBus(nats.url),
    backend: (scope) => new RedisBackend({ url: redis.url, scope }, log),
  });
  await cluster.startHost();
  const before = await cluster.reach('Ready', 'Ready');
  await cluster.allocate();
  const match = inState(cluster.servers(), 'Allocated');
  await seesMatch(match.status);
  const score = async () => (await callSdk(match, 'PATCH', '/v1beta1/counters/goals', { countDiff: 1 })).count;

  await nats.kill();
  expect(await score()).toBe('1');
  await cluster.worker.close();
  await nats.start();
  expect(await score()).toBe('2');
  await redis.restart();
  await cluster.reach();
  cluster.history.length = 0;
  await cluster.startWorker();

  const after = await cluster.reach('Allocated', 'Ready');
  expect(after.map(uidOf)).toEqual(before.map(uidOf));
  expect(inState(after, 'Allocated').status.counters.goals.count).toBe(2);
  expect(statesOf(cluster, match)).toEqual(['Allocated']);
  await seesMatch(match.status);
});
