import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { delimiter, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { KubernetesApi } from '../../packages/kubernetes/src/api.ts';
import { Credentials } from '../../packages/kubernetes/src/credentials.ts';
import { podContext, readContext } from '../../packages/kubernetes/src/kubeconfig.ts';
import { createAuthority } from '../support/certificates.ts';
import { cleanUp } from '../support/clean-up.ts';
import { log } from '../support/parts.ts';
import { tempDir } from '../support/places.ts';

// The real API server caches its verdict on a token, so these tests use a stand-in that changes its mind at once.

const PATCH = { write: { method: 'PATCH', body: '{}' } };

const kubeconfigOf = (cluster, user, name = 'test') =>
  JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster }],
    users: [{ name, user }],
  });

/** The stand-in first gives the answers in `script`, and then accepts the tokens in `accepted`. */
async function connect(user, files = {}, tls = undefined) {
  const standIn = { accepted: ['one'], script: [], requests: [] };
  function answer(request, response) {
    const { headers, socket } = request.resume();
    standIn.requests.push({ headers, client: socket.getPeerCertificate?.().subject?.CN });
    if (standIn.script.length > 0) return standIn.script.shift()(response);
    response.writeHead(standIn.accepted.some((token) => headers.authorization === `Bearer ${token}`) ? 200 : 401);
    response.end('{}');
  }
  const server = tls ? createTlsServer(tls, answer) : createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  const cluster = {
    server: url,
    ...(tls ? { 'certificate-authority': 'ca.crt' } : { 'insecure-skip-tls-verify': true }),
  };
  const dir = tempDir({ ...files, kubeconfig: kubeconfigOf(cluster, user) });
  const credentials = new Credentials(join(dir, 'kubeconfig'));
  const api = new KubernetesApi(credentials, '/probe', log);
  cleanUp(() => {
    api.close();
    server.close().closeAllConnections();
  });
  const write = (name, text) => writeFileSync(join(dir, name), text);
  return { standIn, api, credentials, cluster, dir, write };
}

/** Makes the credentials old enough to be loaded again. */
function skipAhead() {
  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 11_000);
}

describe('a kubeconfig', () => {
  test('with a tokenFile beside it sends that token, and the new one as soon as the old one is refused', async () => {
    const { standIn, api, write } = await connect({ tokenFile: 'token', token: 'spare' }, { token: 'one\n' });
    await api.call('/');
    write('token', 'two\n');
    standIn.accepted = ['two'];
    await api.call('/', PATCH);
    expect(standIn.requests.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer one',
      'Bearer one',
      'Bearer two',
    ]);
  });

  test('whose token file has gone keeps the last token, and says so', async () => {
    const { api, credentials, dir } = await connect({ tokenFile: 'token' }, { token: 'one' });
    await api.call('/');
    rmSync(join(dir, 'token'));
    skipAhead();
    await api.call('/');
    await expect.poll(() => credentials.problem).toMatch(/ENOENT.*token/);
    await api.call('/');
  });

  test('that is rewritten gives its new token, but cannot move the worker to another server', async () => {
    const { standIn, api, credentials, cluster, write } = await connect({ token: 'one' });
    await api.call('/');
    standIn.accepted = ['two'];
    write('kubeconfig', kubeconfigOf(cluster, { token: 'two' }));
    await api.call('/');
    standIn.accepted = ['three'];
    write('kubeconfig', kubeconfigOf({ ...cluster, server: `${cluster.server}/other` }, { token: 'three' }));
    await expect(api.call('/')).rejects.toThrow(/now names .*; restart the worker/);
    expect(credentials.problem).toMatch(/now names .*other;/);
  });

  test('impersonates groups as well as a user', async () => {
    const { standIn, api } = await connect({ token: 'one', as: 'ada', 'as-groups': ['a', 'b'], 'as-uid': '7' });
    await api.call('/');
    expect(standIn.requests[0].headers).toMatchObject({
      'impersonate-user': 'ada',
      'impersonate-group': 'a, b',
      'impersonate-uid': '7',
    });
  });

  test('is merged from KUBECONFIG, where the first to define a name wins and a missing file is skipped', () => {
    const dir = tempDir({
      a: 'current-context: test\nusers: [{ name: test, user: { tokenFile: token } }]',
      'more/b': kubeconfigOf({ server: 'https://b.invalid/', 'certificate-authority': 'ca' }, { token: 'b' }),
    });
    vi.stubEnv('KUBECONFIG', ['missing', 'a', 'more/b'].map((name) => join(dir, name)).join(delimiter));
    expect(readContext(undefined)).toEqual({
      name: 'test',
      cluster: { server: 'https://b.invalid', 'certificate-authority': join(dir, 'more/ca') },
      user: { tokenFile: join(dir, 'token') },
    });
  });

  test.each([
    ['', /no Kubernetes cluster is configured/],
    ['current-context: eu', /no context named "eu"/],
    ['users: [{ name: a, user: { exec: {} } }]', /users\.0\.user\.exec\.command/],
    ['token: "secret', /^cannot read the kubeconfig(?!.*secret)/s],
  ])('that holds %j is refused with its cause', (text, message) => {
    expect(() => readContext(join(tempDir({ config: text }), 'config'))).toThrow(message);
  });

  test("gives way to a pod's service account, whose token is a file too", () => {
    const dir = tempDir({ token: 'one' });
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '::1');
    vi.stubEnv('KUBERNETES_SERVICE_PORT', '6443');
    expect(podContext(dir)).toMatchObject({
      cluster: { server: 'https://[::1]:6443', 'certificate-authority': join(dir, 'ca.crt') },
      user: { tokenFile: join(dir, 'token') },
    });
  });
});

describe('an exec plugin', () => {
  /** It logs each run, and prints the file `status`. If that file is empty it hangs. */
  const PLUGIN = `
    const fs = require('node:fs');
    fs.appendFileSync(__dirname + '/runs', JSON.stringify({ pid: process.pid, ...JSON.parse(process.env.KUBERNETES_EXEC_INFO) }) + '\\n');
    const status = fs.readFileSync(__dirname + '/status', 'utf8');
    if (status) console.log('{"status":' + status + '}');
    else setTimeout(() => {}, 60_000);`;
  const expiring = (token, ms) => JSON.stringify({ token, expirationTimestamp: new Date(Date.now() + ms) });

  async function connectWithPlugin(status, files = {}, tls = undefined) {
    const home = tempDir({ 'plugin.cjs': PLUGIN, runs: '', status });
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1beta1',
      command: process.execPath,
      args: [join(home, 'plugin.cjs')],
      provideClusterInfo: true,
    };
    return {
      ...(await connect({ exec }, files, tls)),
      print: (text) => writeFileSync(join(home, 'status'), text),
      runs: () =>
        readFileSync(join(home, 'runs'), 'utf8')
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line)),
    };
  }

  test('is run once more when its token is refused before it expires, however many requests were refused', async () => {
    const { standIn, api, cluster, print, runs } = await connectWithPlugin(expiring('one', 3_600_000));
    await api.call('/');
    print(expiring('two', 3_600_000));
    standIn.accepted = ['two'];
    await Promise.all(Array.from({ length: 10 }, () => api.call('/', PATCH)));
    const told = { apiVersion: 'client.authentication.k8s.io/v1beta1', spec: { interactive: false, cluster } };
    expect(runs()).toMatchObject([told, told]);
  });

  test('that hangs while it renews a token delays no request, and is killed, named and run again', async () => {
    const { standIn, api, credentials, print, runs } = await connectWithPlugin(expiring('one', 30_000));
    await api.call('/');
    print('');
    skipAhead();
    await api.call('/');
    expect(credentials.problem).toBeUndefined();
    await expect.poll(() => credentials.problem).toMatch(/the exec plugin .* did not finish in 10 s/);
    expect(() => process.kill(runs()[1].pid, 0)).toThrow(/ESRCH/);

    print(expiring('two', 3_600_000));
    standIn.accepted = ['two'];
    await api.call('/');
    expect(credentials.problem).toBeUndefined();
  });

  test('can give a client certificate', async () => {
    const authority = createAuthority();
    const { cert, key } = authority.client('worker');
    const status = JSON.stringify({ clientCertificateData: cert, clientKeyData: key });
    const tls = { ...authority.server(), ca: authority.cert, requestCert: true };
    const { standIn, api } = await connectWithPlugin(status, { 'ca.crt': authority.cert }, tls);
    standIn.script = [(response) => response.end('{}')];
    await api.call('/');
    expect(standIn.requests).toMatchObject([{ client: 'worker' }]);
  });

  test.each([
    [
      { command: './absent', installHint: 'Install it\nfirst' },
      /plugin \/.*\/absent was not found\. Install it first$/,
    ],
    [{ command: 'sh', args: ['-c', 'echo log in >&2; exit 3'] }, /plugin sh failed with 3: log in$/],
    [{ command: 'echo', args: ['secret'] }, /plugin echo did not print an ExecCredential(?!.*secret)/],
  ])('%j that gives no credential is named, and nothing is sent', async (exec, message) => {
    const { standIn, api } = await connect({ exec });
    await expect(api.call('/', PATCH)).rejects.toMatchObject({
      outcome: 'unreachable',
      message: expect.stringMatching(message),
    });
    expect(standIn.requests).toEqual([]);
  });
});

describe('a request', () => {
  const refusal =
    (code, headers = {}) =>
    (response) =>
      response.writeHead(code, { 'content-type': 'application/json', ...headers }).end('not JSON');
  const reset = (response) => response.destroy();

  test('that reads is sent again after a 5xx or a lost connection, and one that writes is not', async () => {
    const { standIn, api } = await connect({ token: 'one' });
    standIn.script = [refusal(503), reset];
    expect(await api.call('/')).toEqual({});
    for (const fault of [refusal(503), reset]) {
      standIn.script = [fault];
      await expect(api.call('/', PATCH)).rejects.toMatchObject({ outcome: 'unknown' });
    }
    expect(standIn.requests).toHaveLength(5);
  });

  test("is sent again after a proxy's 429, and no sooner than Retry-After says", async () => {
    const { standIn, api } = await connect({ token: 'one' });
    standIn.script = [refusal(429, { 'retry-after': '1' })];
    const started = performance.now();
    expect(await api.call('/', PATCH)).toEqual({});
    expect(performance.now() - started).toBeGreaterThan(990);
  });
});
