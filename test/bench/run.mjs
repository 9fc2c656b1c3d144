// Runs benchmarks, each in a process of its own: those named, as in `npm run bench throughput soak`, or all but the soak.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { members, root } from '../../scripts/members.mjs';
import { CACHE } from '../../scripts/programs.mjs';
import { hideUserSettings } from '../support/environment.mjs';
import { measureMachineTime } from './support/machine-time.mjs';

const USUAL = [
  'throughput',
  'scale',
  'memory',
  'failover',
  'overload',
  'distance',
  'waiting',
  'priority',
  'costly',
  'watch',
  'region-loss',
  'site-loss',
  'planning',
  'hosts',
  'reconcile',
  'history',
];

const names = process.argv.length > 2 ? process.argv.slice(2) : USUAL;
const sourceOf = (name) => join(root, 'test/bench', `${name}.ts`);
const unknown = names.find((name) => !existsSync(sourceOf(name)));
if (unknown) {
  console.error(`No benchmark is named ${unknown}. There are: ${USUAL.join(', ')}, soak.`);
  process.exit(2);
}

hideUserSettings();
console.log(`${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of names) {
  // One folder below the root, as scripts/ is: the bundled support code finds the root from there.
  const outfile = join(CACHE, `bench-${name}.mjs`);
  await build({
    entryPoints: [sourceOf(name)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    alias: members,
    external: Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies),
    loader: { '.lua': 'text', '.html': 'text' },
  });
  console.log(`\n== ${name}`);
  const machineTime = measureMachineTime();
  if (spawnSync(process.execPath, [outfile], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  console.log(`\nThe hypervisor took ${Math.round(100 * machineTime().stolen)}% of the cores' time.`);
}
