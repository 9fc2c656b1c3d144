import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { tempDir } from '../support/places.ts';
import { USHER_BIN } from '../support/processes.ts';
import { GIVEN_TWICE, LEAKED } from './checker.ts';
import { startRealWorld } from './real-world.ts';
import { runRound } from './round.ts';

const MAX_ROUNDS = 5;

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

/** Timing decides whether a round meets the missing safeguard, so there may be more than one. */
async function isCaught(world, faults, promise) {
  for (let seed = 1; seed <= MAX_ROUNDS; seed++) {
    const { violations } = await runRound(world, seed, { faults, patienceMs: 1000 });
    if (violations.some(({ broken }) => broken === promise)) return true;
  }
  return false;
}

test('the checker finds a leak when undo is taken out', { timeout: 120_000 }, async () => {
  // A release is an undo too, so this takes out only those for attempts of unknown outcome.
  const bin = mutate('await journal.abandon(errand, result.detail)', ';');
  const world = await startRealWorld({ bin, workerCounts: { a: 1, b: 1 }, routerCount: 1 });
  expect(await isCaught(world, [{ node: 'worker-a0', kind: 'freeze', atMs: 300, forMs: 1600 }], LEAKED)).toBe(true);
});

test('the checker finds a server given twice when commits are not conditional', { timeout: 120_000 }, async () => {
  const bin = mutate('versionOf(key) ~= expected', 'false');
  const world = await startRealWorld({ bin, workerCounts: { a: 2 }, routerCount: 1 });
  // Whichever worker is preferred, it comes back while the other has commits on their way.
  const faults = [0, 1].flatMap((n) => [
    { node: `worker-a${n}`, link: 'redis', kind: 'short delay', atMs: 0, forMs: 3000 },
    { node: `worker-a${n}`, link: 'nats', kind: 'cut', atMs: 500 + 1000 * n, forMs: 0 },
  ]);
  expect(await isCaught(world, faults, GIVEN_TWICE)).toBe(true);
});
