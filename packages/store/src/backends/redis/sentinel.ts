import { Condition } from '@usher/runtime';
import { messageOf } from '@usher/util';
import { Redis } from 'ioredis';
import { type NodeAddress, nameOfNode } from './address.ts';
import { type Dial, dialling } from './connectors.ts';

/** Announcements can be missed, so a sentinel is also asked this often. */
const ASK_MS = 1000;
const SILENCE_MS = 2000;
const RECONNECT_MS = 200;
/** A sentinel announces this when it has won the lead of a failover, about 100 ms before it promotes a replica. */
const ELECTED = '+elected-leader';
/** The leader then announces the promotion, or that it has no replica for one. The others announce only the switch. */
const ANNOUNCEMENTS = [ELECTED, '+promoted-slave', '-failover-abort-no-good-slave', '+switch-master'];
/** The states of a failover from its leader's election until the leader knows of the promotion. */
const PROMOTING_STATES = ['select_slave', 'send_slaveof_noone', 'wait_promotion'];
/** A leader that has died or stalled would otherwise keep a working primary out of use. */
const MAX_PROMOTION_MS = 5000;

export interface SentinelOptions {
  readonly primaryName: string;
  readonly password: string | undefined;
  readonly dial: Dial;
}

/** What one sentinel says. */
export interface SentinelView {
  readonly primary: NodeAddress;
  /** Sentinel numbers its failovers, so the view with the highest number is the newest. */
  readonly configEpoch: number;
  /** The other sentinels that it can reach. */
  readonly others: readonly NodeAddress[];
  /** It leads a failover, and may have promoted a replica without knowing it yet. */
  readonly isPromoting: boolean;
}

/** Sentinel describes an instance as a list of names and values. */
function fieldOf(instance: readonly string[], name: string): string | undefined {
  return instance.find((_, at) => at % 2 === 1 && instance[at - 1] === name);
}

/** Keeps up with one sentinel. */
export class Sentinel {
  /** Absent while it does not answer. */
  view: SentinelView | undefined;
  problem = 'not connected yet';
  readonly #primaryName: string;
  readonly #asker: Redis;
  readonly #listener: Redis;
  readonly #news = new Condition();
  /** The primary that it has set out to replace. This outlasts `view`, since a silent leader may still be at work. */
  #replacing: { readonly primary: string; readonly since: number } | undefined;
  #isDue = false;
  #closed = false;

  constructor(address: NodeAddress, { primaryName, password, dial }: SentinelOptions, onChange: () => void) {
    const open = () =>
      new Redis({
        ...dialling(dial, async () => address),
        password,
        protocol: 2,
        disableClientInfo: true,
        enableReadyCheck: false,
        enableOfflineQueue: false,
        autoResubscribe: false,
        maxRetriesPerRequest: 0,
        connectTimeout: SILENCE_MS,
        socketTimeout: SILENCE_MS,
        retryStrategy: () => RECONNECT_MS,
      });
    const askNow = () => {
      this.#isDue = true;
      this.#news.notifyAll();
    };
    this.#primaryName = primaryName;
    this.#asker = open()
      .on('error', (error) => {
        this.problem = error.message;
      })
      .on('ready', askNow);
    // The asker meets the same faults, and names them.
    this.#listener = open()
      .on('error', () => {})
      .on('ready', () => this.#listener.subscribe(...ANNOUNCEMENTS).then(askNow, () => {}))
      .on('message', (channel, text) => {
        askNow();
        const [, name, host = '', port] = text.split(' ');
        if (channel !== ELECTED || name !== primaryName) return;
        // An answer from a distant sentinel would come too late, so this announcement counts by itself.
        this.#replacing = { primary: nameOfNode({ host, port: Number(port) }), since: performance.now() };
        onChange();
      });
    void this.#follow(onChange);
  }

  isReplacing(primary: NodeAddress): boolean {
    const replacing = this.#replacing;
    return replacing?.primary === nameOfNode(primary) && performance.now() - replacing.since < MAX_PROMOTION_MS;
  }

  close(): void {
    this.#closed = true;
    this.#news.notifyAll();
    for (const client of [this.#asker, this.#listener]) client.disconnect();
  }

  async #follow(onChange: () => void): Promise<void> {
    for (;;) {
      await this.#news.until(() => this.#isDue || this.#closed, ASK_MS);
      this.#isDue = false;
      const view = this.#asker.status === 'ready' ? await this.#ask().catch((caught) => this.#fail(caught)) : undefined;
      if (this.#closed) return;
      this.view = view;
      if (view?.isPromoting) this.#replacing ??= { primary: nameOfNode(view.primary), since: performance.now() };
      // An answer may be older than an announcement that came meanwhile.
      else if (view && !this.#isDue) this.#replacing = undefined;
      onChange();
    }
  }

  #fail(caught: unknown): undefined {
    if (this.#asker.status === 'ready') this.problem = messageOf(caught);
  }

  /** During a failover only the second command gives the new address. Sent later, it is never behind the first's epoch. */
  async #ask(): Promise<SentinelView> {
    const ask = <T>(question: string) => this.#asker.call('SENTINEL', question, this.#primaryName) as Promise<T>;
    const [described, [host, port], others] = await Promise.all([
      ask<string[]>('master'),
      ask<[string, string]>('get-master-addr-by-name'),
      ask<string[][]>('sentinels'),
    ]);
    return {
      isPromoting: PROMOTING_STATES.includes(fieldOf(described, 'failover-state') ?? ''),
      primary: { host, port: Number(port) },
      configEpoch: Number(fieldOf(described, 'config-epoch')),
      others: others
        .filter((other) => fieldOf(other, 'flags') === 'sentinel')
        .map((other) => ({ host: fieldOf(other, 'ip') ?? '', port: Number(fieldOf(other, 'port')) })),
    };
  }
}
