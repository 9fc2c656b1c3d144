import { vi } from 'vitest';

/** Notes what a test file can change in the process that it shares with later files. Gives a function that resets it. */
export function saveProcessState() {
  // Vitest's fake clock keeps, for the life of the process, the timers that it finds on its first use. They must be real.
  vi.useRealTimers();
  const env = { ...process.env };
  const cwd = process.cwd();
  const listeners = new Map(process.eventNames().map((event) => [event, process.listeners(event)]));

  return () => {
    vi.useRealTimers();
    vi.unstubAllEnvs();
    vi.unstubAllGlobals();
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    Object.assign(process.env, env);
    process.chdir(cwd);
    for (const event of process.eventNames()) {
      const added = process.listeners(event).filter((listener) => !listeners.get(event)?.includes(listener));
      for (const listener of added) process.off(event, listener);
    }
  };
}
