import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { tempDir } from '../support/places.ts';
import { USHER_BIN } from '../support/processes.ts';
import { GIVEN_TWICE, LEAKED } from './checker.ts';
import { startRealWorld } from './real-world.ts';
import { runRound } from './round.ts';

/** A copy of the built bin in which one piece of code is replaced. */
function mutate(code, replacement) {
  const dir = tempDir({ 'package.json': '{"type": "module"}' });
  cpSync(dirname(USHER_BIN), dir, { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(dir, 'node_modules'));
  const chunks = readdirSync(join(dir, 'chunks')).map((name) => join(dir, 'chunks', name));
  const holding = chunks.filter((file) => readFileSync(file, 'utf8').includes(code));
  expect(holding, `the chunks that hold ${code}`).toHaveLength(1);
  writeFileSync(holding[0], readFileSync(holding[0], 'utf8').replace(code, replacement));
  return join(dir, 'usher.js');
}

const brokenIn = ({ violations }) => violations.map(({ broken }) => broken);

/** Each of two routers has its own NATS and its own worker of one cluster, so both workers act all the time. */
async function runSplitCluster(bin = undefined) {
  const half = { bin, workerCounts: { a: 1 }, routerCount: 1 };
  const one = await startRealWorld(half);
  const other = await startRealWorld({ ...half, beside: one });
  const routers = { one: one.routers['router-0'], other: other.routers['router-0'] };
  return runRound({ ...one, routers }, 1, { faults: [], patienceMs: bin && 0 });
}

test('the checker finds a leak when undo is taken out', async () => {
  // A release is an undo too, so this takes out only those for attempts of unknown outcome.
  const bin = mutate('await this.#recorder.abandon(spec, detail)', 'true');
  const world = await startRealWorld({ bin, workerCounts: { a: 1, b: 1 }, routerCount: 1 });
  const faults = [{ node: 'worker-a0', link: 'nats', kind: 'loss to', atMs: 300, forMs: 2000 }];
  expect(brokenIn(await runRound(world, 1, { faults, patienceMs: 1000 }))).toContain(LEAKED);
});

test('the checker finds a server given twice when two workers act at once and commits are not conditional', async () => {
  expect(brokenIn(await runSplitCluster(mutate('versionOf(key) ~= expected', 'false')))).toContain(GIVEN_TWICE);
});

test('the checker finds nothing when two workers act at once and commits are conditional', async () => {
  const { violations, delivered, report } = await runSplitCluster();
  expect(violations, report).toEqual([]);
  expect(delivered).toBeGreaterThan(0);
});
