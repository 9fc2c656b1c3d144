import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { hostOf } from '@usher/fleet';
import { Code, SERVER_STATES, UsherError } from '@usher/model';
import { type Log, throttledWarn, type Warn } from '@usher/runtime';
import { isDictionary, messageOf, quote } from '@usher/util';
import { z } from 'zod';
import type { LocalState } from './local-server.ts';
import type { SdkPorts } from './processes/command.ts';
import { isRunning, type ProcessIdentity, systemId } from './processes/identity.ts';

const FORMAT = 1;

/** What the next host needs to adopt a process. */
export interface GameRecord extends LocalState {
  readonly process: ProcessIdentity;
  readonly sdkPorts: SdkPorts;
}

/** Whose folder it is. */
export interface FolderOwner {
  readonly cluster: string;
  readonly namespace: string;
  readonly fleet: string;
  readonly nodeName: string;
}

/** Makes a host's name: its node's name as an object's name may spell it, and a random ending. */
export function newHostName(nodeName: string): string {
  const words =
    nodeName
      .toLowerCase()
      .slice(0, 200)
      .match(/[a-z0-9]+/g) ?? [];
  return [...words, randomBytes(4).toString('hex')].join('-');
}

/** A host that is killed in the middle of this leaves the old file whole. */
function writeJson(path: string, value: object): void {
  writeFileSync(`${path}.new`, JSON.stringify({ v: FORMAT, ...value }), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

const text = z.string().min(1);

const HOST_FILE = z.looseObject({ name: text, cluster: text, namespace: text, fleet: text, nodeName: text });

/** Checks the fields that adoption relies on. */
const RECORD_FILE = z.looseObject({
  base: z.looseObject({
    kind: z.literal('GameServer'),
    metadata: z.looseObject({ name: text, namespace: text, uid: text }),
    status: z.looseObject({ state: z.enum(SERVER_STATES) }),
  }),
  pending: z.array(z.unknown()),
  process: z.looseObject({ pid: z.int().positive(), started: text }),
  sdkPorts: z.looseObject({ grpcPort: z.int(), httpPort: z.int() }),
});

/**
 * Returns undefined for a file that is missing or damaged. A crash of the machine can cut a file short, so a damaged
 * one must not stop the host. It is set aside instead, with a warning.
 */
function readJson<T>(path: string, schema: z.ZodType<T>, log: Log): T | undefined {
  if (!existsSync(path)) return undefined;
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    if (!isDictionary(value) || value.v !== FORMAT)
      throw new Error(`${path} is not in a format that this release knows`);
    return schema.parse(value);
  } catch (caught) {
    if (!(caught instanceof SyntaxError || caught instanceof z.ZodError)) throw caught;
    const [file, error] = [`${path}.damaged`, caught instanceof z.ZodError ? z.prettifyError(caught) : caught.message];
    renameSync(path, file);
    log.warn({ file, error }, 'set aside a damaged file of --state-dir; a process that it records is not adopted');
    return undefined;
  }
}

/** The kernel frees an abstract socket when its process ends in any way, so this lock is never left behind. */
async function lock(folder: string): Promise<Server> {
  const { dev, ino } = statSync(folder);
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(`\0usher-state-dir-${dev}-${ino}`), 'listening').catch((caught) => {
    throw caught.code === 'EADDRINUSE' ? new Error('another host is running on it') : caught;
  });
  return server;
}

/** The folder in which a host records its processes for the next host, and keeps their output. */
export class StateDir {
  readonly hostName: string;
  readonly logFolder: string;
  /** The records of the earlier host's processes that are still running. */
  readonly running: readonly GameRecord[];
  readonly #serverFolder: string;
  readonly #lock: Server;
  readonly #warn: Warn;

  /** Throws FAILED_PRECONDITION if the folder cannot be written, is in use, or has another fleet's processes. */
  static async open(path: string, owner: FolderOwner, log: Log): Promise<StateDir> {
    let held: Server | undefined;
    try {
      if (process.platform !== 'linux') throw new Error('adopting processes needs Linux');
      for (const name of ['servers', 'logs']) mkdirSync(join(path, name), { recursive: true, mode: 0o700 });
      held = await lock(path);
      return new StateDir(path, owner, held, log);
    } catch (caught) {
      held?.close();
      throw new UsherError(Code.FailedPrecondition, `cannot use --state-dir ${quote(path)}: ${messageOf(caught)}`);
    }
  }

  private constructor(path: string, owner: FolderOwner, held: Server, log: Log) {
    this.#lock = held;
    this.#warn = throttledWarn(log);
    this.#serverFolder = join(path, 'servers');
    this.logFolder = join(path, 'logs');
    const earlier = readJson(join(path, 'host.json'), HOST_FILE, log);
    const differing = earlier && Object.entries(owner).find(([field, value]) => earlier[field] !== value);
    this.running = this.#keepRunning(log);
    const [adopted] = this.running;
    if (differing && adopted) {
      const [field, value] = differing;
      throw new Error(
        `its servers are still running with the ${field} ${quote(String(earlier[field]))}, not ${quote(value)}`,
      );
    }
    // The lock does not reach another container or a copy of the folder, where the earlier host may still be running.
    // Two hosts with one name would each end the other's servers.
    const system = systemId();
    const isSameHost = adopted !== undefined || (!differing && earlier?.system === system);
    // The servers name their host too, so their matches outlast the loss of host.json.
    const earlierName = earlier?.name ?? (adopted && hostOf(adopted.base));
    this.hostName = (isSameHost && earlierName) || newHostName(owner.nodeName);
    writeJson(join(path, 'host.json'), { ...owner, name: this.hostName, system });
  }

  save(record: GameRecord): void {
    this.#try(() => writeJson(this.#pathOf(record.base.metadata.uid ?? ''), record));
  }

  forget(uid: string): void {
    this.#try(() => rmSync(this.#pathOf(uid), { force: true }));
  }

  async close(): Promise<void> {
    await new Promise((resolve) => this.#lock.close(resolve));
  }

  #pathOf(uid: string): string {
    return join(this.#serverFolder, `${encodeURIComponent(uid)}.json`);
  }

  #keepRunning(log: Log): GameRecord[] {
    const names = readdirSync(this.#serverFolder).filter((name) => /^[\da-f-]{36}\.json(\.new)?$/.test(name));
    return names.flatMap((name) => {
      const path = join(this.#serverFolder, name);
      const record = (name.endsWith('.json') ? readJson(path, RECORD_FILE, log) : undefined) as GameRecord | undefined;
      if (record && isRunning(record.process)) return record;
      rmSync(path, { force: true });
      return [];
    });
  }

  /** A full disk must not end a match. */
  #try(write: () => void): void {
    try {
      write();
    } catch (caught) {
      this.#warn(
        'state',
        { error: messageOf(caught) },
        'cannot write to --state-dir; a later host may not adopt a server',
      );
    }
  }
}
