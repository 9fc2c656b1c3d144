import { expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { gameServer, policy } from '../support/objects.ts';
import { eventually, runUsher } from '../support/processes.ts';
import { startDev } from '../support/stack.ts';

test('usher dev prints a request that its demo regions serve, and stops cleanly', async () => {
  const dev = await startDev();
  const [, url, body] = await eventually(() => /curl (\S+) -d '(.*)'/.exec(dev.output));
  const response = await fetch(url, { method: 'POST', body });
  expect(await response.json()).toMatchObject({ source: 'eu', gameServerName: 'arena-eu-001' });
  expect((await dev.grpc.allocate({})).reply).toMatchObject({ source: 'local', gameServerName: 'arena-eu-002' });
  expect((await dev.list('clusters')).map(({ metadata }) => metadata.name)).toEqual(['ap', 'eu', 'us']);
  const logs = await runUsher(['logs', 'arena-eu-001', '--cluster', 'eu', '--server', dev.url]);
  expect(logs).toMatchObject({ code: 0, stdout: expect.stringContaining('is simulated') });
  expect(await dev.stop()).toBe(0);
});

test('with files it has exactly their objects, and a worker for local and each cluster that they name', async () => {
  const dev = await startDev([policy('a'), gameServer('one', { cluster: 'b' })]);
  const clusters = await dev.list('clusters');
  expect(clusters.map(({ metadata, status }) => `${metadata.name} ${status.health}`)).toEqual([
    'a healthy',
    'b healthy',
    'local healthy',
  ]);
  expect((await dev.list('gameservers')).map(({ metadata }) => metadata.name)).toEqual(['one']);
  expect((await dev.rest.allocate(MULTI_CLUSTER)).status).toBe(429);

  const taken = await runUsher(['dev', '--http-port', dev.httpPort, '--grpc-port', 0, '--log-level', 'silent']);
  expect(taken).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^usher: cannot serve REST on port \d+: .*in use.*\n$/),
  });
});

const NATS = ['--nats', 'nats://127.0.0.1:1'];
const REDIS = ['--redis', 'redis://127.0.0.1:1'];

test.for([
  [['router', ...NATS], 2, '--redis'],
  [['router', ...NATS, ...REDIS, '--silence', '1000'], 2, 'with its unit'],
  [['router', ...NATS, ...REDIS, '--nats-cert', 'cert.pem'], 2, '--nats-key'],
  [['worker', '--cluster', 'a b', ...NATS, ...REDIS], 2, 'not a valid cluster name'],
  [['worker', '--cluster', 'a', ...NATS, '--redis', 'http://user:secret@127.0.0.1:1'], 1, 'a Redis URL looks like'],
  [['dev', '-f', 'missing.yaml'], 1, 'missing.yaml: no such file'],
])('a service that cannot start says why in one line: %j', async ([args, code, cause]) => {
  const result = await runUsher(args);
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(cause) });
  expect(result.stderr).toMatch(/^usher: .*\n$/);
  expect(result.stderr).not.toContain('secret');
});
