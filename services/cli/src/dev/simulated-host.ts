import { type Bus, ClusterLink } from '@usher/bus';
import { hasEnded, portsOf } from '@usher/fleet';
import type { GameServer, ServerEdit } from '@usher/model';
import {
  HOST_BEAT_MS,
  type HostChanges,
  type HostLogAnswer,
  type HostLogQuery,
  type HostReport,
  type ServerEvents,
  SUBJECTS,
} from '@usher/protocol';
import { sleep, VERSION } from '@usher/runtime';

const RETRY_MS = 50;
const OUTPUT = 'This game server is simulated. Give "usher dev" a command to run real ones.\n';
const NO_OUTPUT: HostLogAnswer = { type: 'none' };

export interface SimulatedHostOptions
  extends Pick<HostReport, 'namespace' | 'fleetName' | 'nodeName' | 'address' | 'slots'> {
  readonly cluster: string;
  readonly firstPort: number;
  readonly startupMs: number;
  readonly matchMs: (server: GameServer) => number;
}

interface Game {
  readonly server: GameServer;
  readonly version: string;
  readonly port: number;
  /** Brings about the server's next state. */
  readonly timer?: NodeJS.Timeout;
}

export const simulatedHostName = ({ nodeName, fleetName }: Pick<HostReport, 'nodeName' | 'fleetName'>) =>
  `${nodeName}-${fleetName}`;

/**
 * Talks to a worker as `usher host` does, but runs no processes. Each server takes some time to become Ready, and shuts
 * down at the end of its match.
 */
export class SimulatedHost {
  readonly #options: SimulatedHostOptions;
  readonly #name: string;
  readonly #bus: Bus;
  readonly #link: ClusterLink;
  /** By uid. */
  readonly #games = new Map<string, Game>();
  #running: AbortController | undefined;

  constructor(bus: Bus, options: SimulatedHostOptions) {
    this.#options = options;
    this.#name = simulatedHostName(options);
    this.#bus = bus;
    this.#link = new ClusterLink(bus, options.cluster);
  }

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  /** The host takes up whichever of its servers the cluster has. */
  start(): void {
    if (this.#running) return;
    this.#running = new AbortController();
    void this.#beat(this.#running.signal);
    void this.#follow(this.#running.signal);
    this.#serveOutput(this.#running.signal);
  }

  /** Stops without a word to the cluster. */
  kill(): void {
    this.#running?.abort();
    this.#running = undefined;
    for (const uid of this.#games.keys()) this.#forget(uid);
  }

  async #beat(killed: AbortSignal): Promise<void> {
    const { namespace, fleetName, nodeName, address, slots } = this.#options;
    const report = { namespace, fleetName, nodeName, address, slots, labels: {}, version: VERSION };
    while (!killed.aborted) {
      const { status } = await this.#link.send('hostAlive', { host: this.#name, report });
      await sleep(status === 'answered' ? HOST_BEAT_MS : RETRY_MS);
    }
  }

  async #follow(killed: AbortSignal): Promise<void> {
    const { namespace, fleetName, nodeName } = this.#options;
    while (!killed.aborted) {
      const known = Object.fromEntries([...this.#games].map(([uid, { version }]) => [uid, version]));
      const result = await this.#link.send('hostWatch', { namespace, fleetName, nodeName, host: this.#name, known });
      if (result.status === 'answered' && !killed.aborted) this.#take(result.value);
      await sleep(RETRY_MS);
    }
  }

  #serveOutput(killed: AbortSignal): void {
    const answer = async (query: unknown): Promise<HostLogAnswer> =>
      (query as HostLogQuery).type === 'read'
        ? { type: 'page', text: OUTPUT, offset: OUTPUT.length, more: false, ended: true }
        : NO_OUTPUT;
    const stop = this.#bus.serve(SUBJECTS.host(this.#options.cluster, this.#name), answer, { tooLarge: NO_OUTPUT });
    killed.addEventListener('abort', stop);
  }

  #take({ changed, missing }: HostChanges): void {
    for (const uid of missing) this.#forget(uid);
    for (const { object: server, version } of changed) {
      const { uid = '' } = server.metadata;
      const known = this.#games.get(uid);
      const port = known?.port ?? portsOf(server)[0] ?? this.#freePort();
      const isSame = known?.server.status.state === server.status.state;
      if (!isSame) clearTimeout(known?.timer);
      this.#games.set(uid, { server, version, port, timer: isSame ? known.timer : this.#schedule(server, port) });
    }
  }

  #schedule(server: GameServer, port: number): NodeJS.Timeout | undefined {
    const { namespace, startupMs, matchMs } = this.#options;
    const { name, uid = '' } = server.metadata;
    const after = (ms: number, events: Pick<ServerEvents, 'edits' | 'ended' | 'exited'>) =>
      setTimeout(() => this.#link.send('serverEvents', { namespace, host: this.#name, name, uid, ...events }), ms);
    const edit = (sequence: number, edit: ServerEdit) => ({ edits: [{ sequence, edit }] });
    switch (server.status.state) {
      case 'Starting':
        return after(0, edit(1, { type: 'start', ports: [{ name: 'default', port }] }));
      case 'Scheduled':
        return after(startupMs, edit(2, { type: 'ready' }));
      case 'Allocated':
        return after(matchMs(server), { ended: 'Shutdown', exited: true });
      default:
        return hasEnded(server) ? after(0, { exited: true }) : undefined;
    }
  }

  #freePort(): number {
    const taken = new Set([...this.#games.values()].map(({ port }) => port));
    let port = this.#options.firstPort;
    while (taken.has(port)) port++;
    return port;
  }

  #forget(uid: string): void {
    clearTimeout(this.#games.get(uid)?.timer);
    this.#games.delete(uid);
  }
}
