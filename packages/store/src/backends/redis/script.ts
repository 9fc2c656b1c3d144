import { createHash } from 'node:crypto';
import changesLua from './changes.lua?raw';
import { RedisClock } from './clock.ts';
import commitLua from './commit.lua?raw';
import type { RedisConnection } from './connection.ts';
import epochLua from './epoch.lua?raw';
import { errorReplyOf } from './errors.ts';
import type { HistoryReport, KnownHistory } from './history.ts';
import type { Replication } from './replication.ts';

const OPERATIONS = { commit: commitLua, changes: changesLua };
type Operation = keyof typeof OPERATIONS;

const BODY = [
  epochLua,
  'local operations = {}',
  ...Object.entries(OPERATIONS).map(([name, body]) => `function operations.${name}()\n${body}\nend`),
  'local result = operations[operation]()',
  'return { result, now, epoch, head, wroteIn, writes, lost and 1 or 0 }',
].join('\n');

export interface ScriptResult<T> {
  readonly result: T | 'expired';
  readonly epoch: string;
  readonly head: number;
}

interface ScriptParts {
  readonly connection: RedisConnection;
  readonly replication: Replication;
  readonly history: KnownHistory;
  /** The start of each of the store's keys. */
  readonly prefix: string;
}

/**
 * A store's one Lua script. Redis forgets its scripts when it restarts, which is how a store learns of a restart without
 * INFO. Each store's copy differs by a comment, so that one store's first run does not hide the restart from the others.
 */
export class StoreScript {
  /** Redis's clock, as the runs so far have shown it. */
  readonly clock = new RedisClock();
  readonly #parts: ScriptParts;
  readonly #source: string;
  readonly #sha: string;
  #connectionSerial = 0;

  constructor(parts: ScriptParts) {
    this.#parts = parts;
    this.#source = `${BODY}\n-- ${JSON.stringify([parts.connection.db, parts.prefix])}`;
    this.#sha = createHash('sha1').update(this.#source).digest('hex');
  }

  /** `keys` follow meta and the log in KEYS, and `args` start at ARGV[2]. A commit also waits for the replicas. */
  run<T>(operation: Operation, keys: readonly string[], args: readonly (string | number)[]): Promise<ScriptResult<T>> {
    const { connection, history, prefix } = this.#parts;
    const allKeys = [keys.length + 2, `${prefix}meta`, `${prefix}log`, ...keys];
    return connection.use(async () => {
      if (this.#connectionSerial !== connection.serial) history.raise('connected');
      this.#connectionSerial = connection.serial;
      try {
        return await this.#send<T>(operation, 'EVALSHA', allKeys, args);
      } catch (caught) {
        if (errorReplyOf(caught)?.code !== 'NOSCRIPT') throw caught;
        return this.#send<T>(operation, 'EVAL', allKeys, args);
      }
    });
  }

  async #send<T>(
    operation: Operation,
    command: 'EVALSHA' | 'EVAL',
    keys: readonly (string | number)[],
    args: readonly (string | number)[],
  ): Promise<ScriptResult<T>> {
    const { connection, history, replication } = this.#parts;
    const [check, sentAt] = [history.check(), performance.now()];
    const script = command === 'EVAL' ? this.#source : this.#sha;
    const answered = connection.call(command, [script, ...keys, `${operation} ${check.words}`, ...args]).then(
      (reply) => {
        const [result, now, ...report] = reply as [T | 'expired', number, ...HistoryReport];
        this.clock.observe(now, sentAt, performance.now());
        check.answered(report);
        return { result, report };
      },
      (caught) => {
        const reply = errorReplyOf(caught);
        if (reply?.code === 'NOSCRIPT') history.raise('uncached');
        else if (reply && !reply.refused && operation === 'commit') history.raise('broken');
        throw caught;
      },
    );
    const { result, report } = await (operation === 'commit' ? replication.after(answered) : answered);
    // A reader can see a write that the replicas do not have yet. Nobody has been told of it, so it may be lost.
    if (operation === 'commit' || !replication.required) check.confirm(report);
    return { result, epoch: report[0], head: report[1] };
  }
}
