import { type Log, sleep, throttledWarn, type Warn } from '@usher/runtime';
import { messageOf, withoutAddresses } from '@usher/util';
import type { ServerInfo } from 'nats';
import { firstSteady } from './nats-return.ts';
import { type NatsOptions, type NatsServer, NatsServers } from './nats-servers.ts';
import { type NatsListener, NatsSession } from './nats-session.ts';
import type { ListenOptions, Packet, Transport } from './transport.ts';

const RETRY_MS = 200;
const DEFAULT_MAX_BYTES = 1024 * 1024;
/** After a move, the old connection stays open until every server of the cluster has learned of the new one. */
const OVERLAP_MS = 2000;
/** How often a process that is not at its first server looks whether one that it prefers is back. */
const RETURN_CHECK_MS = 2000;

interface Link {
  readonly server: NatsServer;
  readonly session: NatsSession;
}

/**
 * Connects in the background to the first server that answers, and again whenever the connection is lost. When a server
 * announces its shutdown, or a preferred one is back, the transport connects before it leaves, so no message is lost.
 */
export class NatsTransport implements Transport {
  problem: string | undefined = 'not connected to NATS yet';
  readonly #servers: NatsServers;
  readonly #log: Log;
  readonly #warn: Warn;
  readonly #listeners = new Set<NatsListener>();
  /** Every open session receives. There are two during a move. */
  readonly #sessions = new Set<NatsSession>();
  /** The session that sends. */
  #current: NatsSession | undefined;
  /** The reply subjects of the requests that arrived during a move, when each can arrive on both sessions. */
  readonly #seenRequests = new Set<string>();
  #statusListener = () => {};
  #closed = false;

  constructor(options: NatsOptions, log: Log) {
    this.#log = log;
    this.#warn = throttledWarn(log);
    this.#servers = new NatsServers(options);
    void this.#stayConnected();
  }

  get maxBytes(): number {
    return this.#current?.maxBytes ?? DEFAULT_MAX_BYTES;
  }

  send(packet: Packet): void {
    try {
      this.#current?.publish(packet);
    } catch (caught) {
      this.#warn('publish', { subject: packet.subject, error: messageOf(caught) }, 'could not send to NATS');
    }
  }

  listen(subject: string, receive: (packet: Packet) => void, options?: ListenOptions): () => Promise<void> {
    const listener: NatsListener = {
      ...options,
      subject,
      receive: (packet) => this.#isDuplicate(packet) || receive(packet),
    };
    this.#listeners.add(listener);
    for (const session of this.#sessions) session.subscribe(listener);
    return async () => {
      this.#listeners.delete(listener);
      await Promise.all([...this.#sessions].map((session) => session.unsubscribe(listener)));
    };
  }

  onStatus(listener: () => void): void {
    this.#statusListener = listener;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.problem = 'the bus was closed';
    await Promise.all([...this.#sessions].map((session) => session.close()));
  }

  /** Only requests are checked. An answer or a heartbeat that arrives twice does no harm. */
  #isDuplicate({ replyTo }: Packet): boolean {
    if (!replyTo) return false;
    if (this.#seenRequests.size > 0 && this.#seenRequests.delete(replyTo)) return true;
    if (this.#sessions.size > 1) this.#seenRequests.add(replyTo);
    return false;
  }

  async #stayConnected(): Promise<void> {
    let left: NatsServer | undefined;
    while (!this.#closed) {
      let link = await this.#openFirst(this.#servers.inOrder(left));
      while (link) {
        if (this.#closed) return await link.session.close();
        this.#switchTo(link.session);
        left = link.server;
        link = await this.#stayWith(link);
      }
    }
  }

  /** Gives a link to a preferred server once one is back, or nothing when this one is lost or is shutting down. */
  async #stayWith({ server, session }: Link): Promise<Link | undefined> {
    const preferred = this.#servers.preferredTo(server);
    void session.lameDuck.then(() =>
      this.#log.info({ from: session.address }, 'the NATS server is shutting down; moving to another'),
    );
    for (;;) {
      await session.whileUsable(RETURN_CHECK_MS);
      if (!session.isUsable || this.#closed) return undefined;
      const back = preferred.length > 0 && (await firstSteady(preferred, this.#servers, session));
      const link = back && (await this.#openFirst([back]));
      if (link) return link;
    }
  }

  async #openFirst(servers: readonly NatsServer[]): Promise<Link | undefined> {
    for (const server of servers) {
      try {
        return { server, session: await this.#open(server) };
      } catch (caught) {
        if (this.#closed) break;
        if (this.#current) this.#warn('move', { error: messageOf(caught) }, 'cannot move to another NATS server yet');
        else this.#setProblem(`cannot connect to NATS: ${messageOf(caught)}`);
        await sleep(RETRY_MS / servers.length);
      }
    }
    return undefined;
  }

  /** Returns a session that has all the subscriptions. */
  async #open(server: NatsServer): Promise<NatsSession> {
    const onInfo = (info: ServerInfo) => this.#servers.learn(info);
    const session = await NatsSession.open(this.#servers.optionsFor(server), { warn: this.#warn, onInfo });
    this.#sessions.add(session);
    void session.lost.then((reason) => this.#forget(session, reason));
    for (const listener of this.#listeners) session.subscribe(listener);
    await session.confirm();
    return session;
  }

  #switchTo(session: NatsSession): void {
    const previous = this.#current;
    this.#current = session;
    this.#log.info({ server: session.address }, 'connected to NATS');
    this.#setProblem(undefined);
    if (previous) setTimeout(() => previous.close(), OVERLAP_MS).unref();
  }

  #forget(session: NatsSession, reason: string): void {
    this.#sessions.delete(session);
    // The second copy of a request may still be on its way to the remaining session.
    setTimeout(() => this.#sessions.size < 2 && this.#seenRequests.clear(), OVERLAP_MS).unref();
    if (session !== this.#current) return;
    this.#current = undefined;
    this.#setProblem(reason);
  }

  #setProblem(problem: string | undefined): void {
    if (this.#closed) return;
    const changed = !problem !== !this.problem;
    // Callers are told the problem, so only the log has its addresses.
    this.problem = problem && withoutAddresses(problem);
    if (problem) this.#warn(problem, {}, problem);
    if (changed) this.#statusListener();
  }
}
