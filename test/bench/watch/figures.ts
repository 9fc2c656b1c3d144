import { readFileSync } from 'node:fs';

const MS_PER_TICK = 10;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const rounded = (value, digits = 1) => Number(value.toFixed(digits));

export function residentMiB({ pid }) {
  return Math.round(Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024);
}

function cpuMs({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

/** Gives how long the work took, and how much processor time the processes used meanwhile. */
export async function measure(processes, work) {
  const used = () => processes.reduce((sum, each) => sum + cpuMs(each), 0);
  const [start, before] = [performance.now(), used()];
  await work();
  return { ms: performance.now() - start, cpuMs: used() - before };
}

export const processesOf = ({ nats, redis, routers, workers }) => [nats, redis, ...routers, ...Object.values(workers)];
