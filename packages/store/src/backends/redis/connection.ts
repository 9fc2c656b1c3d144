import { Condition, type Log, sleep, throttledWarn, type Warn } from '@usher/runtime';
import { messageOf } from '@usher/util';
import { Command, Redis, type RedisOptions } from 'ioredis';
import { BackendError } from '../../backend.ts';
import { nameOfNode, parseRedisUrl, type RedisUrl } from './address.ts';
import { dialling } from './connectors.ts';
import { type ErrorReply, errorReplyOf, rejectionOf } from './errors.ts';
import { Nodes, type SlotRange } from './nodes.ts';
import { PROMOTED, Sentinels } from './sentinels.ts';
import { RedisTls, type TlsFiles } from './tls.ts';

export interface RedisAddress extends TlsFiles {
  /** `redis[s]://`, `redis[s]+sentinel://` or `redis[s]+cluster://`. */
  readonly url: string;
  readonly sentinelPassword?: string;
}

const SILENCE_MS = 2000;
const RECONNECT_MS = 200;
/** How long a command keeps trying while a cluster moves its slot, and how long it pauses between tries. */
const REDIRECT = { limitMs: 2000, pauseMs: 10 };
const REDIRECTIONS = new Set(['MOVED', 'ASK', 'TRYAGAIN']);
/** These come from a demoted primary, or a node that is cut off. Another connection may reach one that works. */
const WRONG_NODE = new Set(['READONLY', 'MASTERDOWN', 'CLUSTERDOWN']);
/** Redis sends one of these in place of its first reply, and hangs up. */
const TURNED_AWAY = /^(ERR max number of clients|DENIED)/;
/** What the client says of its own commands once a connection has failed, which would hide why it did. */
const AFTERMATH = /enableOfflineQueue|maxRetriesPerRequest/;

/** `leaving` and `arriving` are the two halves of following a redirection or a promotion, during which commands wait. */
type State = 'down' | 'up' | 'leaving' | 'arriving';

const CLIENT_OPTIONS = {
  protocol: 2,
  disableClientInfo: true,
  // The check needs INFO, which many users are denied. A Redis that is not ready refuses commands anyway.
  enableReadyCheck: false,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  connectTimeout: SILENCE_MS,
  socketTimeout: SILENCE_MS,
} satisfies RedisOptions;

/**
 * One connection to the primary that holds a store's keys. It never stops reconnecting, and it sends a command again
 * only when a cluster has redirected it. The Cluster client of ioredis is not used, since it sends WAIT to any node.
 */
export class RedisConnection {
  /** Commands are sent on this from within `use`. */
  readonly client: Redis;
  readonly db: number;
  /** How many connections have been opened so far. */
  serial = 0;
  readonly #mode: RedisUrl['mode'];
  readonly #nodes: Nodes;
  readonly #sentinels: Sentinels | undefined;
  readonly #warn: Warn;
  readonly #moved = new Condition();
  #state: State = 'down';
  #lastError = 'not connected yet';

  constructor({ url: text, sentinelPassword, ...files }: RedisAddress, log: Log) {
    const url = parseRedisUrl(text);
    const tls = url.secure || files.caFile || files.certFile ? new RedisTls(files, log) : undefined;
    this.db = url.db;
    this.#mode = url.mode;
    this.#nodes = new Nodes(url.nodes);
    this.#warn = throttledWarn(log);
    const dial = { url, tls };
    if (url.mode === 'sentinel') {
      const options = { primaryName: url.primaryName, password: sentinelPassword, dial };
      this.#sentinels = new Sentinels(url.nodes, options, {
        onWithdrawal: (reason) => this.#leavePrimary(reason),
        onPromotion: (primary) => log.warn({ primary: nameOfNode(primary) }, PROMOTED),
      });
    }
    this.client = new Redis({
      ...CLIENT_OPTIONS,
      ...dialling(dial, async () => this.#sentinels?.primary() ?? this.#nodes.next()),
      username: url.username,
      password: url.password,
      db: url.db,
      retryStrategy: () => (this.#state === 'up' || this.#state === 'down' ? RECONNECT_MS : REDIRECT.pauseMs),
    } as RedisOptions & { protocol: 2; replyMapping?: 'legacy' })
      .on('error', (error) => this.#onError(error))
      .on('ready', () => this.#greet())
      .on('close', () => this.#setState(this.#state === 'leaving' ? 'arriving' : 'down'));
  }

  /** Runs commands that belong together on the current connection. Fails with a BackendError. */
  async use<T>(commands: () => Promise<T>): Promise<T> {
    const giveUpAt = performance.now() + REDIRECT.limitMs;
    for (;;) {
      if (this.#state !== 'up') await this.#arrival(giveUpAt - performance.now());
      try {
        return await commands();
      } catch (caught) {
        const reply = errorReplyOf(caught);
        if (!reply) throw this.#silence(caught).logAddresses(this.#warn);
        if (!this.#follow(reply) || performance.now() > giveUpAt) {
          throw rejectionOf(reply, this.#adviceOn(reply)).logAddresses(this.#warn);
        }
      }
      await sleep(REDIRECT.pauseMs);
    }
  }

  /** Like `client.call`, which first flattens its arguments. For the hundreds that a batch has, that is slow. */
  call(name: string, args: readonly (string | number)[]): Promise<unknown> {
    const command = new Command(name, [], { replyEncoding: 'utf8' });
    command.args = args.map(String);
    return this.client.sendCommand(command) as Promise<unknown>;
  }

  close(): void {
    this.#setState('down');
    this.client.disconnect();
    this.#sentinels?.close();
  }

  async #arrival(timeoutMs: number): Promise<void> {
    await this.#moved.until(() => this.#state === 'up' || this.#state === 'down', timeoutMs);
    if (this.#state === 'up') return;
    const cause = this.#sentinels?.problem ?? this.#lastError;
    throw new BackendError('unreachable', `cannot reach Redis: ${cause}`).logAddresses(this.#warn);
  }

  /** The old primary may be frozen, or may go on taking writes that will be lost, so nothing more is asked of it. */
  #leavePrimary(reason: string): void {
    const { stream } = this.client;
    if (!stream || stream.destroyed) return;
    this.#lastError = reason;
    this.#setState('leaving');
    stream.destroy();
  }

  /**
   * Moves to another node if the reply calls for that, and says whether the command should be tried again. ASK is not
   * followed: a script needs all of its keys on one node, so it waits until the whole slot has moved.
   */
  #follow({ code, text }: ErrorReply): boolean {
    const redirected = this.#mode === 'cluster' && REDIRECTIONS.has(code);
    const moved = redirected && code === 'MOVED';
    if (this.#state === 'up' && (moved || WRONG_NODE.has(code))) {
      if (moved) this.#nodes.redirectTo(text.split(' ')[2] ?? '');
      this.#lastError = text;
      this.#setState(moved ? 'leaving' : 'down');
      this.client.disconnect(true);
    }
    return redirected;
  }

  #adviceOn({ code }: ErrorReply): string {
    if (!REDIRECTIONS.has(code)) return '';
    if (this.#mode === 'cluster') return ' (the cluster is still moving the slot of this store)';
    return ' (this is a Redis Cluster, so its URL must begin with redis+cluster:// or rediss+cluster://)';
  }

  #silence(caught: unknown): BackendError {
    if (caught instanceof BackendError) return caught;
    const reason = this.#state === 'up' && !AFTERMATH.test(messageOf(caught)) ? messageOf(caught) : this.#lastError;
    return new BackendError('unknown', `Redis did not answer: ${reason}`);
  }

  #onError(error: NodeJS.ErrnoException & { command?: { name: string } }): void {
    if (!AFTERMATH.test(error.message)) this.#lastError = error.message || String(error.code);
    // When Redis refuses the database, the client would go on in database 0.
    if (error.command?.name === 'select') this.client.stream.destroy();
  }

  /** The connection is used only once Redis has answered on it. A refusal to name the connection is an answer too. */
  async #greet(): Promise<void> {
    const { stream } = this.client;
    const failure = await this.client.client('SETNAME', 'usher').then(
      () => undefined,
      (caught) => caught,
    );
    const reply = errorReplyOf(failure);
    if (reply && TURNED_AWAY.test(reply.text)) {
      this.#lastError = reply.text.slice(0, 200);
      return;
    }
    if ((failure && !reply) || !stream.writable) return;
    this.serial++;
    this.#lastError = 'the connection was lost';
    this.#setState('up');
    // A store works without either answer, so a user may be denied these commands.
    void this.#checkEviction().catch(() => {});
    if (this.#mode === 'cluster') void this.#learnNodes().catch(() => {});
  }

  async #checkEviction(): Promise<void> {
    const [, policy = 'noeviction'] = /maxmemory_policy:(\S+)/.exec(await this.client.info('memory')) ?? [];
    if (policy !== 'noeviction')
      this.#warn('eviction', { policy }, 'Redis may evict grants: set maxmemory-policy to noeviction');
  }

  async #learnNodes(): Promise<void> {
    this.#nodes.learn((await this.client.call('CLUSTER', 'SLOTS')) as SlotRange[]);
  }

  #setState(state: State): void {
    this.#state = state;
    this.#moved.notifyAll();
  }
}
