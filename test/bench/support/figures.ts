import { readFileSync } from 'node:fs';
import { sleep } from '@usher/runtime';
import { measureMachineTime } from './machine-time.mjs';

const QUIET = { idleShare: 0.8, forMs: 200, tries: 15 };

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => quantile(values, 0.5);
export const rounded = (value) => Number(value.toPrecision(3));
export const percent = (share) => Math.round(share * 100);

/** The median of each figure over several runs. */
export const medians = (runs) =>
  Object.fromEntries(Object.keys(runs[0]).map((name) => [name, median(runs.map((run) => run[name]))]));

/** What one case leaves behind, such as matches that end or a rewrite of Redis's file, must not slow the next. */
async function untilQuiet() {
  for (let tries = 0; tries < QUIET.tries; tries++) {
    const machineTime = measureMachineTime();
    await sleep(QUIET.forMs);
    if (machineTime().idle >= QUIET.idleShare) return;
  }
}

/**
 * Runs each case once a round and gives its results, without those of the rounds that warm up. Taking turns gives every
 * case the same share of whatever else the machine is doing.
 */
export async function takeTurns(cases, { rounds = 5, warmUp = 2 } = {}) {
  const results = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) {
      await untilQuiet();
      const result = await run();
      if (round >= 0) results[name].push(result);
    }
  }
  return results;
}

/** The median, over the rounds, of one case's figure as a share of another's. */
export const ratio = (runs, baseline, figure = 'perSecond') =>
  median(runs.map((run, round) => run[figure] / baseline[round][figure]));

export function report(title, rows) {
  console.log(`\n${title}`);
  console.table(rows);
}

// These two need Linux.

export function cpuMs({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
  return (Number(user) + Number(system)) * 10;
}

/** `VmRSS` is resident memory now, and `VmHWM` the most that it has been. */
export function memoryMb({ pid }, figure = 'VmRSS') {
  const [, kibibytes] = new RegExp(`${figure}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return Math.round((kibibytes * 1024) / 1e6);
}
