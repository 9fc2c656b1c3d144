import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { channelCredentials } from '../../services/router/src/endpoints/credentials.ts';
import { Endpoint } from '../../services/router/src/endpoints/endpoint.ts';
import { findLocalSecret } from '../../services/router/src/endpoints/secrets.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { createAuthority, selfSignedClient } from '../support/certificates.ts';
import { cleanUp } from '../support/clean-up.ts';
import { policy } from '../support/objects.ts';
import { closing, log } from '../support/parts.ts';
import { tempDir } from '../support/places.ts';
import { startNats, startRedis } from '../support/servers.ts';
import { startRouter } from '../support/stack.ts';
import { chart, forwardingPolicy, secret, startAllocator, startRouterFor } from './allocator.ts';

const sourceAt = async ({ rest }) => (await rest.allocate(MULTI_CLUSTER)).reply?.source;
const faultAt = async ({ status }) => (await status('a'))?.fault;

describe('the next cluster serves, nothing is reported, and the status names the fault', () => {
  test.for([
    ['a certificate from the wrong CA', /TLS: unable to .* certificate/, () => ({ tls: createAuthority().server() })],
    [
      'a certificate for another address',
      /TLS: .*127.0.0.1 is not in/,
      () => ({ tls: chart.authority.server('', ['IP:192.0.2.1']) }),
    ],
    ['a client certificate that is refused', /cannot connect/, () => ({ trusts: selfSignedClient('other') })],
    ['an allocator without TLS', /^cannot connect: TLS: [\w ]+$/, () => ({ tls: false })],
    ['a missing secret', /cannot read the secret a: ENOENT/, () => ({ files: {} })],
    ['no folder of secrets', /no --secrets-dir/, () => ({ secretsDir: undefined })],
    ['an empty secret', /tls.crt is empty/, () => ({ files: secret('a', { cert: '', key: '' }, '') })],
  ])('for %s', async ([, fault, make]) => {
    const { tls, trusts, ...options } = make();
    const a = await startAllocator({ tls, trusts });
    const front = await startRouterFor([a], options);
    expect(await sourceAt(front)).toBe('b');
    await expect.poll(() => faultAt(front)).toMatch(fault);
    expect(await front.status('a')).toMatchObject({ health: 'failing', reports: [] });
    expect(a.calls).toEqual([]);
  });
});

describe('an allocator is trusted', () => {
  const asSavedOnWindows = (pem) => `\ufeff${pem.trim().replaceAll('\n', '\r\n')}`;
  const serverCa = ({ cert }) => ({ serverCa: btoa(cert) });
  test.for([
    ['by serverCa alone', () => ({ files: secret('a', chart.client, ''), to: serverCa(chart.authority) })],
    [
      "by serverCa beside another cluster's CA of the same name",
      () => ({
        files: secret('a', chart.client, createAuthority('allocation-ca').cert),
        to: serverCa(chart.authority),
      }),
    ],
    ['by ca.crt beside a serverCa', () => ({ to: serverCa(createAuthority('allocation-ca')) })],
    [
      'by an intermediate CA without its root',
      () => {
        const issuer = createAuthority().intermediate();
        return { tls: issuer.server(), files: secret('a', chart.client, issuer.cert) };
      },
    ],
    [
      'with a secret that was saved on Windows',
      () => ({
        files: Object.fromEntries(Object.entries(secret('a')).map(([name, pem]) => [name, asSavedOnWindows(pem)])),
      }),
    ],
    ['in plain text on loopback, when there is no secret', () => ({ tls: false, to: { secretName: '' } })],
  ])('%s', async ([, make]) => {
    const { tls, ...options } = make();
    const a = await startAllocator({ tls });
    expect(await sourceAt(await startRouterFor([a], options))).toBe(a.address);
  });
});

test('a secret is replaced without failing a request, though it is half written for a while', async () => {
  const clients = createAuthority('clients');
  const [old, fresh] = [clients.client('old'), clients.client('new')];
  const a = await startAllocator({ trusts: clients });
  const front = await startRouterFor([a], { files: secret('a', old), attemptTimeoutMs: 60_000, spare: 0 });
  const trap = a.next();
  const inFlight = front.rest.allocate(MULTI_CLUSTER, { timeoutMs: 60_000 });
  const held = await trap;

  writeFileSync(join(front.secretsDir, 'a/tls.crt'), fresh.cert);
  await expect.poll(() => faultAt(front)).toMatch(/cannot use the secret's tls.crt and tls.key/);
  expect([await sourceAt(front), (await front.status('a')).health]).toEqual([a.address, 'healthy']);
  writeFileSync(join(front.secretsDir, 'a/tls.key'), fresh.key);
  const sources = new Set();
  const presented = async () => sources.add(await sourceAt(front)) && a.calls.at(-1).from.serialNumber;
  await expect.poll(presented).toBe(new X509Certificate(fresh.cert).serialNumber);
  held.serve();
  expect([...sources, (await inFlight).reply.source]).toEqual([a.address, a.address]);
});

test('an endpoint that is away is dialled at every check, with no back-off, so the first after its return finds it', async () => {
  const a = await startAllocator({ start: false });
  const endpoint = closing(new Endpoint(a.address, log));
  endpoint.useCredentials(channelCredentials(a.address, { ...chart.client, ca: chart.authority.cert }));
  for (let second = 0; second < 60; second++) {
    await endpoint.check();
    endpoint.breaker.admit()?.('failure');
  }
  expect([endpoint.down, endpoint.breaker.admits]).toEqual([expect.stringContaining('ECONNREFUSED'), false]);
  await a.start();
  await endpoint.check();
  expect([endpoint.connected, endpoint.breaker.state]).toEqual([true, 'closed']);
});

test('an endpoint that goes and returns is found both times without a request', async () => {
  const a = await startAllocator();
  const front = await startRouterFor([a]);
  expect(await sourceAt(front)).toBe(a.address);
  a.stop();
  await expect.poll(() => faultAt(front)).toMatch(/^cannot connect: connect ECONNREFUSED [\d.:]+$/);
  await sourceAt(front);
  await a.start();
  await expect.poll(() => faultAt(front)).toBeUndefined();
  await sourceAt(front);
  expect(front.attempts).toEqual([['a: served'], ['b: served'], ['a: served']]);
});

test('a connection that has died in silence is found before a request is lost on it', async () => {
  const a = await startAllocator();
  const front = await startRouterFor([a]);
  expect(await sourceAt(front)).toBe(a.address);
  a.handleCheck = () => {};
  await expect.poll(() => faultAt(front)).toBe('no answer in 2 s');
  await sourceAt(front);
  expect(front.attempts.at(-1)).toEqual(['b: served']);
});

test('a handshake that is never answered leaves time for the next endpoint, and leaves no socket open', async () => {
  const mute = createServer((socket) => cleanUp(() => socket.destroy()));
  await once(mute.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => mute.close());
  const closed = once(mute, 'connection').then(([socket]) => once(socket.resume(), 'close'));
  const second = await startAllocator();
  const front = await startRouterFor([{ address: `127.0.0.1:${mute.address().port}` }, second]);
  expect(await sourceAt(front)).toBe(second.address);
  await closed;
});

describe('--local-endpoint', () => {
  test('serves requests with multi-cluster off and policies without endpoints, beside a remote allocator', async () => {
    const [local, remote, nats, redis] = await Promise.all([
      startAllocator(),
      startAllocator(),
      startNats(),
      startRedis(),
    ]);
    const secrets = tempDir({ ...secret('allocator-client.default'), ...secret('a') });
    const args = ['--local-endpoint', local.address, '--local-cluster', 'home', '--secrets-dir', secrets];
    const router = await startRouter({ nats, redis }, args);
    await router.ready();
    expect((await router.grpc.allocate({ namespace: 'games' })).reply.source).toBe('local');

    await router.apply([policy('home', { priority: 0, to: { namespace: 'there' } }), forwardingPolicy([remote])]);
    expect(await sourceAt(router)).toBe(local.address);
    expect(local.calls.map(({ request }) => request.namespace)).toEqual(['games', 'there']);
    local.handle = (call) => call.reply({});
    expect(await sourceAt(router)).toBe(remote.address);

    expect(await router.stop()).toBe(0);
    expect(router.output.split('\n').filter((line) => line && !line.startsWith('{'))).toEqual([]);
  });

  test("uses the local cluster's secret, else the chart's, else the only one, and does not guess among several", () => {
    const among = (...names) =>
      findLocalSecret(tempDir(Object.fromEntries(names.map((name) => [`${name}/tls.crt`, '']))), 'home');
    expect(among('allocator-client.default', 'home', 'us')).toBe('home');
    expect(among('allocator-client.default', 'us')).toBe('allocator-client.default');
    expect(among('..data', 'us')).toBe('us');
    expect(among()).toBe('home');
    expect(() => among('us', 'eu')).toThrow(/--local-secret .*: eu, us$/);
  });
});
