import { cpuMs } from '../support/figures.ts';

/** Gives how long the work took, and how much processor time the processes used meanwhile. */
export async function measure(work, processes = []) {
  const used = () => processes.reduce((sum, each) => sum + cpuMs(each), 0);
  const [start, before] = [performance.now(), used()];
  await work();
  return { ms: performance.now() - start, cpuMs: used() - before };
}
