import { readFileSync } from 'node:fs';

function readTicks() {
  const ticks = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
  const [, , , idle, waitingForDisk, , , stolen] = ticks;
  return { idle: idle + waitingForDisk, stolen, all: ticks.reduce((sum, each) => sum + each) };
}

/**
 * Starts to measure two shares of all cores' time: that for which the machine has nothing to do, and that which a
 * hypervisor gives to other guests although the machine has work. It needs Linux.
 */
export function measureMachineTime() {
  const before = readTicks();
  return () => {
    const after = readTicks();
    const shareOf = (kind) => (after[kind] - before[kind]) / (after.all - before.all);
    return { idle: shareOf('idle'), stolen: shareOf('stolen') };
  };
}
