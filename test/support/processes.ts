import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { root } from '../../scripts/members.mjs';
import { cleanUp } from './clean-up.ts';

export const USHER_BIN = join(root, 'dist/usher.js');

/** Waits until `check` gives something truthy, and gives that. A throw counts as not yet. */
export async function eventually(check, what = String(check), timeoutMs = 30_000) {
  const end = Date.now() + timeoutMs;
  for (;;) {
    let error = '';
    try {
      const value = await check();
      if (value) return value;
    } catch (caught) {
      error = `: ${caught.message}`;
    }
    if (Date.now() > end) throw new Error(`gave up waiting for ${typeof what === 'function' ? what() : what}${error}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

/** A real process that can be killed, frozen and started again. It is killed when the test ends. */
export class Process {
  /** The end of what it has printed, over all its runs. */
  output = '';
  #child;
  #closed;
  #launch;

  /** `ready` is text that it prints once it serves. */
  constructor(command, args, { ready = /^/, env = {}, cwd = undefined } = {}) {
    this.#launch = { command, args: args.map(String), ready, env, cwd };
    cleanUp(() => this.kill());
  }

  get pid() {
    return this.#child.pid;
  }

  get running() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  async start() {
    const { command, args, ready, env, cwd } = this.#launch;
    this.#child = spawn(command, args, { env: { ...process.env, ...env }, cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#closed = once(this.#child, 'exit').then(([code]) => code);
    let [printed, serving] = ['', ready.test('')];
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        this.output = (this.output + text).slice(-1_000_000);
        if (!serving) printed += text;
        serving ||= ready.test(printed);
      });
    }
    await eventually(
      () => serving || !this.running,
      () => `${command} to start:\n${printed}`,
    );
    if (!serving) throw new Error(`${command} ${args.join(' ')} exited:\n${printed}`);
    return this;
  }

  /** Gives the exit code. */
  exited() {
    return this.#closed;
  }

  kill(signal = 'SIGKILL') {
    if (this.running) this.#child.kill(signal);
    return this.#closed;
  }

  stop() {
    return this.kill('SIGTERM');
  }

  async restart() {
    await this.kill();
    return this.start();
  }

  freeze() {
    this.#child.kill('SIGSTOP');
  }

  thaw() {
    this.#child.kill('SIGCONT');
  }
}

/** Starts a service of the built bin. */
export function startUsher(args, { bin = USHER_BIN, ...options } = {}) {
  return new Process(process.execPath, [bin, ...args], options).start();
}

/** Runs a command of the built bin to its end. */
export async function runUsher(args, { input = '', env = {} } = {}) {
  const child = spawn(process.execPath, [USHER_BIN, ...args.map(String)], { env: { ...process.env, ...env } });
  cleanUp(() => child.kill('SIGKILL'));
  child.stdin.on('error', () => {}).end(input);
  const read = async (stream) => (await stream.setEncoding('utf8').toArray()).join('');
  const [stdout, stderr, [code]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}
