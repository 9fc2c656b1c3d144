import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../../scripts/members.mjs';
import config from '../../../vitest.config.ts';
import { cleanUp, cleanUpMark, cleanUpTo } from '../clean-up.ts';
import { freePort, tempDir } from '../places.ts';
import { Process, runUsher } from '../processes.ts';

const USER_SETTINGS = [
  ...['USHER_NATS', 'USHER_REDIS', 'USHER_TOKEN', 'OTEL_EXPORTER_OTLP_ENDPOINT', 'AGONES_SDK_GRPC_HOST'],
  ...['KUBECONFIG', 'KUBERNETES_SERVICE_HOST', 'https_proxy', 'HTTPS_PROXY', 'ALL_PROXY', 'grpc_proxy'],
];

test("in every project, a test file sees neither the user's settings nor what another file has left", async () => {
  const env = Object.fromEntries(USER_SETTINGS.map((name) => [name, 'http://127.0.0.1:1/of-the-user']));
  const args = ['run', '--config', join(import.meta.dirname, 'vitest.config.ts')];
  const vitest = await new Process(process.execPath, [join(root, 'node_modules/vitest/vitest.mjs'), ...args], {
    env: { ...env, npm_config_https_proxy: undefined, NO_COLOR: '1' },
    ready: /Duration/,
  }).start();
  expect(await vitest.exited(), vitest.output).toBe(0);
  expect(vitest.output).toContain(`Tests  ${6 * config.test.projects.length} passed`);
});

test("a worker that a test starts does not find the kubeconfig in the user's home", async () => {
  const nowhere = `127.0.0.1:${await freePort()}`;
  const kubeconfig = {
    clusters: [{ name: 'real', cluster: { server: `https://${nowhere}` } }],
    contexts: [{ name: 'real', context: { cluster: 'real' } }],
    'current-context': 'real',
  };
  const env = { HOME: tempDir({ '.kube/config': JSON.stringify(kubeconfig) }) };
  const servers = ['--nats', `nats://${nowhere}`, '--redis', `redis://${nowhere}`];
  const { code, stderr } = await runUsher(['worker', '--cluster', 'a', '--kubernetes', ...servers], { env });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/no Kubernetes cluster is configured/)]);
});

test('a clean-up step that fails is reported, and leaves no other step for a later test', async () => {
  const [mark, done] = [cleanUpMark(), []];
  cleanUp(() => done.push('older'));
  cleanUp(() => Promise.reject(new Error('cannot close')));
  cleanUp(() => done.push('newer'));
  await expect(cleanUpTo(mark)).rejects.toThrow('cannot close');
  expect(done).toEqual(['newer', 'older']);
});
