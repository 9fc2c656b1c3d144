import { NatsTransport } from '@usher/bus';
import { RedisBackend, Store } from '@usher/store';
import { beforeAll, describe, expect, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { closing, log } from '../support/parts.ts';
import { freePort } from '../support/places.ts';
import { startNats, startRedis } from '../support/servers.ts';
import { startRouter, startWorker } from '../support/stack.ts';
import { federation } from './federation.ts';
import { served } from './real.ts';

const PASSWORD = 'p@ss:w/rd';
const LOGIN = `usher:${encodeURIComponent(PASSWORD)}`;

let files;
let stranger;
let nats;
let redis;

beforeAll(async () => {
  const authority = createAuthority();
  const [server, client] = [authority.server(), authority.client()];
  files = { caFile: authority.certFile, certFile: client.certFile, keyFile: client.keyFile };
  stranger = createAuthority('stranger');
  const config = `
    tls { cert_file: "${server.certFile}", key_file: "${server.keyFile}", ca_file: "${files.caFile}", verify: true, timeout: 10 }
    authorization { timeout: 10, users: [
      { user: usher, password: "${PASSWORD}" }
      { user: deaf, password: deaf, permissions: { subscribe: { deny: ">" } } }
    ] }`;
  const port = await freePort();
  const tls = ['--tls-port', port, '--tls-cert-file', server.certFile, '--tls-key-file', server.keyFile];
  const users = ['--user', 'default', 'off', '--user', 'usher', 'on', `>${PASSWORD}`, '~usher:*', '+@all'];
  const [{ port: natsPort }] = await Promise.all([
    startNats({ config }),
    startRedis({ args: [...tls, '--tls-ca-cert-file', files.caFile, ...users] }),
  ]);
  nats = { url: `tls://${LOGIN}@localhost:${natsPort}` };
  redis = { url: `rediss://${LOGIN}@localhost:${port}/2` };
});

test('a router and a worker serve over mutual TLS with passwords, and log none', async () => {
  const flags = ['nats', 'redis'].flatMap((name) => [
    `--${name}-ca`,
    files.caFile,
    `--${name}-cert`,
    files.certFile,
    `--${name}-key`,
    files.keyFile,
  ]);
  const [router, worker] = await Promise.all([
    startRouter({ nats, redis }, flags),
    startWorker('a', { nats, redis }, flags),
  ]);
  await Promise.all([router.ready(), router.hears('a')]);
  await router.apply(federation({ a: 1 }));
  expect((await served(router.rest, 'key')).reply.allocation.gameServerName).toBe('a-0');
  expect(router.output + worker.output).not.toMatch(/p(@|%40)ss/);
});

const PROBLEMS = {
  nats(options) {
    const transport = closing(new NatsTransport({ ...files, ...options }, log));
    transport.listen('a.b', () => {});
    return () => transport.problem;
  },
  redis(options) {
    const store = closing(new Store(new RedisBackend({ ...files, ...options, scope: 's' }, log), log));
    return () => store.failure?.reason;
  },
};

describe.each(['nats', 'redis'])('%s names the cause', (name) => {
  const url = () => ({ nats, redis })[name].url;

  test('of a wrong password', async () => {
    await expect
      .poll(PROBLEMS[name]({ url: url().replace(LOGIN, 'usher:wrong') }))
      .toMatch(/Authorization Violation|WRONGPASS/);
  });

  test('of a certificate from another authority', async () => {
    await expect.poll(PROBLEMS[name]({ url: url(), caFile: stranger.certFile })).toMatch(/certificate/);
  });

  test('of a missing client certificate', async () => {
    await expect.poll(PROBLEMS[name]({ url: url(), certFile: undefined, keyFile: undefined })).toMatch(/certificate/);
  });
});

test('a process whose subscriptions NATS refuses says so, rather than being ready and deaf', async () => {
  await expect.poll(PROBLEMS.nats({ url: nats.url.replace(LOGIN, 'deaf:deaf') })).toMatch(/refused a subscription/);
});

test('a tls:// URL does not fall back to a NATS without TLS', async () => {
  const { port } = await startNats();
  await expect.poll(PROBLEMS.nats({ url: `tls://127.0.0.1:${port}` })).toMatch(/cannot connect to NATS: .*tls/i);
});
