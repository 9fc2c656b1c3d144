import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { fleet } from '../support/fleets.ts';
import { startInProcess } from '../support/in-process.ts';
import { gameServer, gameServers } from '../support/objects.ts';
import { recordingLog } from '../support/parts.ts';
import { eventually, runUsher } from '../support/processes.ts';
import { openWatch } from '../support/watchers.ts';
import { bearer, tokensFile } from './support.ts';

const ANA = { name: 'ana', token: 'secret-of-ana', role: 'admin' };
const BO = { name: 'bo', token: 'secret-of-bo', role: 'read' };

async function startGuarded(objects = []) {
  const file = tokensFile([ANA, BO]);
  const { log, lines } = recordingLog('debug');
  const front = await startInProcess(objects, { tokensFile: file.path, log });
  const statusFor = async (token) => (await front.rest.send('GET', '/v1/policies', undefined, bearer(token))).status;
  return { ...front, file, lines, statusFor };
}

test('tokens follow their file, and a watch ends with its token', async () => {
  const { url, file, statusFor } = await startGuarded();
  const [kept, revoked] = await Promise.all(
    [ANA, BO].map(({ token }) => openWatch(url, 'gameservers', {}, bearer(token))),
  );
  file.write([ANA, { ...BO, token: 'new' }]);
  await eventually(() => revoked.ended);
  expect(await Promise.all([ANA.token, BO.token, 'new'].map(statusFor))).toEqual([200, 401, 200]);
  expect(kept.ended).toBe(false);
});

test('a broken tokens file is reported without its text, and the old tokens stay', async () => {
  const { rest, file, lines, statusFor } = await startGuarded();
  file.write(`- name: ana\n  token: "${ANA.token}\n  role: admin`);
  const { error } = await eventually(() => lines.find(({ level }) => level === 'error'));
  expect(error).toMatch(/tokens\.yaml:\d: not valid YAML/);
  expect((await rest.send('GET', '/ready')).reply).toEqual({ ready: true, problems: { tokens: error } });
  expect(await statusFor(ANA.token)).toBe(200);
  expect(JSON.stringify(lines)).not.toContain('secret');
});

test('every change by an admin is logged with who made it, and no secret is', async () => {
  const { rest, grpc, lines } = await startGuarded([fleet(0), ...gameServers('s', 2)]);
  const send = (method, path, body = undefined) => rest.send(method, path, body, bearer(ANA.token));
  const server = gameServer('new');
  server.metadata.annotations = { password: 'secret-of-a-server' };
  await send('POST', '/v1/apply', { items: [server] });
  await send('POST', '/v1/scale', { kind: 'fleet', name: 'arena', replicas: 3 });
  await send('POST', '/v1/clusters/local/drain');
  await send('POST', '/v1/clusters/local/undrain');
  await send('DELETE', '/v1/gameservers/missing');
  await grpc.allocate(
    { metadata: { annotations: { pin: 'secret-of-a-match' } } },
    { ...bearer(ANA.token), key: 'secret-key' },
  );
  await rest.send('POST', '/v1/clusters/local/drain', undefined, bearer(BO.token));
  await rest.allocate({}, bearer('secret-but-wrong'));

  expect(lines.filter(({ msg }) => msg === 'admin change')).toMatchObject([
    { by: 'ana', from: '127.0.0.1', route: 'POST /v1/apply', objects: ['created GameServer default/new in local'] },
    { by: 'ana', route: 'POST /v1/scale', change: { name: 'arena', replicas: 3 } },
    { by: 'ana', route: 'POST /v1/clusters/:name/drain', params: { name: 'local' } },
    { by: 'ana', route: 'POST /v1/clusters/:name/undrain' },
    { by: 'ana', params: { name: 'missing' }, failed: 'not_found' },
  ]);
  expect(lines.filter(({ msg }) => msg === 'refused a call').map(({ error }) => error)).toEqual([
    '"bo" has the role read, and this needs admin',
    'the bearer token is not known',
  ]);
  expect(JSON.stringify(lines)).not.toContain('secret');
});

test('a stranger is refused before the body has arrived', async () => {
  const { url } = await startGuarded();
  const upload = request(`${url}/v1/apply`, { method: 'POST', headers: { 'content-length': 1_000_000 } });
  upload.on('error', () => {}).flushHeaders();
  const [{ statusCode, headers }] = await once(upload, 'response');
  upload.destroy();
  expect([statusCode, headers['www-authenticate']]).toEqual([401, 'Bearer']);
});

test('a web page from another origin, or under another host name, cannot drive a loopback router', async () => {
  const { rest, httpPort, url, allocated } = await startInProcess(gameServers('s', 9), { allowHost: ['Usher.test'] });
  const statusWith = async (headers) => (await rest.allocate({}, { headers })).status;
  const rebound = `stranger.example:${httpPort}`;
  for (const headers of [
    { origin: 'https://stranger.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { host: rebound, origin: `http://${rebound}` },
    { host: '127.0.0.1.stranger.example' },
  ]) {
    expect(await statusWith(headers), JSON.stringify(headers)).toBe(403);
  }
  expect(await allocated()).toEqual([]);
  expect((await rest.send('GET', '/v1/gameservers', undefined, { headers: { host: rebound } })).status).toBe(403);
  for (const headers of [{ origin: url }, { host: 'LOCALHOST:1' }, { host: '[::1]:1' }, { host: 'usher.test' }]) {
    expect(await statusWith(headers), JSON.stringify(headers)).toBe(200);
  }
});

test.each([
  [['dev', '--host', '0.0.0.0'], 2, /anyone who reaches the router.*--insecure/],
  [['router', '--nats', '127.0.0.1:1', '--redis', 'redis://127.0.0.1:1', '--host', '::'], 2, /--insecure/],
  [['dev', '--host', '0.0.0.0', '--tls-cert', 'a', '--tls-key', 'b'], 2, /--insecure/],
  [['dev', '--tls-cert', 'a'], 2, /--tls-cert and --tls-key must be given together/],
  [['dev', '--client-ca', 'a'], 2, /--client-ca needs --tls-cert/],
  [['dev', '--tokens-file', ''], 2, /must not be empty/],
  [['router', '--nats', '127.0.0.1:1', '--redis', 'redis://127.0.0.1:1', '--nats-ca', ''], 2, /must not be empty/],
  [['dev', '--tokens-file', 'missing.yaml'], 1, /missing.yaml: no such file/],
])('%j does not start', async (args, exitCode, message) => {
  const { code, stderr } = await runUsher([...args, '--http-port', 0, '--grpc-port', 0]);
  expect({ code, stderr }).toEqual({ code: exitCode, stderr: expect.stringMatching(message) });
});
