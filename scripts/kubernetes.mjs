// Makes sure that the tests can run a Kubernetes control plane, Helm and Compose.
// What PATH lacks comes from conda-forge, into .cache.
import { execFileSync } from 'node:child_process';
import { findProgram, KUBERNETES_PREFIX } from './programs.mjs';

const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'helm', 'docker-compose'];
const PACKAGES = ['etcd', 'kubernetes-server=1.34', 'kubernetes-helm', 'docker-compose'];

const missing = PROGRAMS.filter((name) => !findProgram(name)).join(', ');
if (missing) {
  const micromamba = findProgram('micromamba');
  if (!micromamba) {
    console.error(`The Kubernetes tests need ${missing} on PATH, or micromamba to get them from conda-forge.`);
    process.exit(1);
  }
  console.log(`Fetching ${missing}`);
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    KUBERNETES_PREFIX,
    '--override-channels',
    '-c',
    'conda-forge',
  ];
  execFileSync(micromamba, [...args, ...PACKAGES], { stdio: 'inherit' });
}
