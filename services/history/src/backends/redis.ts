import { createHash } from 'node:crypto';
import type { Position } from '@usher/protocol';
import type { Log } from '@usher/runtime';
import { errorReplyOf, type RedisAddress, RedisConnection } from '@usher/store';
import {
  type Beat,
  type BeatResult,
  COLLECTOR_LEASE_MS,
  FEED_SHARE,
  GROUP_MEMBERS,
  type Group,
  type GroupPage,
  type HistoryBackend,
  type Put,
  type Retention,
  type Row,
  type RowPage,
} from '../backend.ts';
import beatLua from './beat.lua?raw';
import commonLua from './common.lua?raw';
import readingLua from './reading.lua?raw';
import writeLua from './write.lua?raw';
import writingLua from './writing.lua?raw';

const PREFIX = 'usher:v1:{history}:';
const [ENTRIES, GROUPS] = [`${PREFIX}entries`, `${PREFIX}groups`];
const KEYS = [`${PREFIX}meta`, ENTRIES, `${PREFIX}index`, GROUPS, `${PREFIX}feed`];
const GROUPS_PER_SCAN = 3000;
const MEMORY_CHECK_MS = 60_000;

function script(...parts: string[]) {
  const source = [commonLua, ...parts].join('\n');
  return { source, sha: createHash('sha1').update(source).digest('hex') };
}

const [WRITE, BEAT, READ] = [script(writingLua, writeLua), script(writingLua, beatLua), script(readingLua)];

type Argument = string | number;
type PageReply = [epoch: string, head: number, next: number, rows: [number: string, value: string][]];
type ChangesReply = [epoch: string, head: number, messages: [id: string, fields: string[]][]] | null;
type BeatReply = [collector: number, lateWrites: number, entries: number, bytes: number, silences: [string, number][]];

export interface RedisHistoryOptions extends RedisAddress, Retention {
  /** The most of Redis's `maxmemory` that the history may take, if Redis has one and tells it. */
  readonly memoryShare: number;
}

const rowOf = (number: number, value: string): Row => ({
  number,
  version: Number.parseInt(value, 10),
  text: value.slice(value.indexOf('\n') + 1),
});

const pageOf = ([epoch, sequence, next, rows]: PageReply): RowPage => ({
  rows: rows.map(([number, value]) => rowOf(Number(number), value)),
  next,
  position: { epoch, sequence },
});

const groupOf = (field: string, members: string): Group => ({
  name: field.replace(/#.*/, ''),
  members: members.trim().split(' ').map(Number),
});

/** A history in Redis, on a connection of its own, so that no request's commands wait behind its batches. */
export class RedisHistory implements HistoryBackend {
  readonly #connection: RedisConnection;
  readonly #options: RedisHistoryOptions;
  readonly #log: Log;
  #bytes: number;
  #memoryCheckedAt = Number.NEGATIVE_INFINITY;

  constructor(options: RedisHistoryOptions, log: Log) {
    this.#connection = new RedisConnection(options, log);
    this.#options = options;
    this.#log = log;
    this.#bytes = options.bytes;
  }

  write(puts: readonly Put[], { late } = { late: false }): Promise<number[]> {
    const args = ['write', ...this.#limits, Number(late)];
    for (const { number, expected, group = '', terms, text } of puts) {
      args.push(`${number} ${expected}\t${group}\t${terms.join(' ')}`, text);
    }
    return this.#run(WRITE, args);
  }

  async read(numbers: readonly number[]): Promise<Row[]> {
    const values = await this.#readFields(ENTRIES, numbers.map(String));
    return numbers.flatMap((number, place) => (values[place] ? rowOf(number, values[place]) : []));
  }

  async find(term: string, from: number, limit: number): Promise<RowPage> {
    return pageOf(await this.#run(READ, ['find', term, from, limit]));
  }

  async scan(from: number, count: number, needles: readonly string[]): Promise<RowPage> {
    return pageOf(await this.#run(READ, ['scan', from, count, ...needles]));
  }

  async readGroups(names: readonly string[]): Promise<Group[]> {
    const values = await this.#readFields(GROUPS, names);
    return names.flatMap((name, place) => (values[place] ? groupOf(name, values[place]) : []));
  }

  async scanGroups(pattern: string, cursor = '0'): Promise<GroupPage> {
    const { client } = this.#connection;
    const [next, fields] = await this.#connection.use(() =>
      client.hscan(GROUPS, cursor, 'MATCH', pattern, 'COUNT', GROUPS_PER_SCAN),
    );
    const groups = fields.flatMap((field, place) => (place % 2 === 0 ? groupOf(field, fields[place + 1] ?? '') : []));
    return { groups, cursor: next === '0' ? undefined : next };
  }

  async changesAfter(after: Position): Promise<{ rows: Row[]; head: Position } | 'expired'> {
    const reply = await this.#run<ChangesReply>(READ, ['changes', after.epoch, after.sequence]);
    if (!reply) return 'expired';
    const [epoch, sequence, messages] = reply;
    const rows: Row[] = [];
    for (const [id, [, , ...fields]] of messages) {
      const first = Number.parseInt(id, 10) - fields.length / 2 + 1;
      for (let version = Math.max(first, after.sequence + 1); 2 * (version - first) < fields.length; version++) {
        const place = 2 * (version - first);
        rows.push({ number: Number(fields[place]), version, text: fields[place + 1] ?? '' });
      }
    }
    return { rows, head: { epoch, sequence } };
  }

  async beat({ router, candidate, silentMs }: Beat): Promise<BeatResult> {
    const heard = [...silentMs].flatMap(([cluster, ms]) => [cluster, Math.round(ms)]);
    const args = ['beat', ...this.#limits, router, Number(candidate), COLLECTOR_LEASE_MS, ...heard];
    await this.#fitInMemory();
    const [collector, lateWrites, entries, bytes, silences] = await this.#run<BeatReply>(BEAT, args);
    return { isCollector: collector === 1, lateWrites, entries, bytes, silentMs: new Map(silences) };
  }

  close(): void {
    this.#connection.close();
  }

  get #limits(): Argument[] {
    const feedBytes = Math.floor(this.#bytes * FEED_SHARE);
    return [this.#options.ttlMs, this.#bytes - feedBytes, feedBytes, GROUP_MEMBERS];
  }

  /** A history that filled its Redis would make that refuse the request keys which it also holds. */
  async #fitInMemory(): Promise<void> {
    if (performance.now() - this.#memoryCheckedAt < MEMORY_CHECK_MS) return;
    // Many users are denied INFO.
    const denied = (caught: unknown) => (errorReplyOf(caught) ? '' : Promise.reject(caught));
    const info = await this.#connection.use(() => this.#connection.client.info('memory').catch(denied));
    this.#memoryCheckedAt = performance.now();
    const maxmemory = Number(/^maxmemory:(\d+)/m.exec(info)?.[1]) || Number.POSITIVE_INFINITY;
    const bytes = Math.min(this.#options.bytes, Math.floor(maxmemory * this.#options.memoryShare));
    if (bytes < this.#bytes)
      this.#log.warn({ bytes, maxmemory }, "the history is kept smaller, to fit Redis's maxmemory");
    this.#bytes = bytes;
  }

  async #readFields(key: string, fields: readonly string[]): Promise<(string | null)[]> {
    return fields.length === 0 ? [] : this.#connection.use(() => this.#connection.client.hmget(key, ...fields));
  }

  #run<T>({ source, sha }: typeof READ, args: readonly Argument[]): Promise<T> {
    const send = (command: string, body: string) =>
      this.#connection.call(command, [body, KEYS.length, ...KEYS, ...args]) as Promise<T>;
    return this.#connection.use(() =>
      send('EVALSHA', sha).catch((caught) =>
        errorReplyOf(caught)?.code === 'NOSCRIPT' ? send('EVAL', source) : Promise.reject(caught),
      ),
    );
  }
}
