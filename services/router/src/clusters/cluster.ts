import { type Bus, type CallResult, ClusterLink, callWorker, NO_RESPONDERS } from '@usher/bus';
import type { ServerSelector } from '@usher/model';
import { type Heartbeat, MAX_ATTEMPT_MS, newAllocationId } from '@usher/protocol';
import type { Log } from '@usher/runtime';
import type { Call } from '../call.ts';
import type { Clock } from '../clock.ts';
import { Breaker, verdictOn } from '../routing/breaker.ts';
import type { Destination, Errand, ErrandResult, Standing, Terms } from '../routing/destination.ts';
import { type Channel, Dispatch } from './dispatch.ts';
import { type Member, Roster } from './roster.ts';

const PROBE_GAP_MS = 40;

export interface ClusterOptions {
  readonly bus: Bus;
  readonly clock: Clock;
  readonly log: Log;
  readonly attemptTimeoutMs: number;
  readonly silenceMs: number;
  readonly keyTtlMs: number;
  /** Whether the router has listened long enough for a lack of heartbeats to mean anything. */
  readonly isWarm: () => boolean;
}

/** A cluster that is served by workers, as one router knows it. */
export class Cluster implements Destination {
  readonly probeGapMs = 0.5;
  readonly name: string;
  readonly roster: Roster;
  readonly breaker: Breaker;
  /** For calls other than attempts. */
  readonly link: ClusterLink;
  /** The last failure, until an attempt works again. */
  fault: string | undefined;
  readonly #options: ClusterOptions;
  readonly #dispatches = new Set<Dispatch>();

  constructor(name: string, options: ClusterOptions) {
    this.name = name;
    this.#options = options;
    this.roster = new Roster(options.clock, options.silenceMs);
    this.link = new ClusterLink(options.bus, name, () => this.roster.preferred()?.id);
    this.breaker = new Breaker((state) => {
      if (state !== 'half-open') options.log.info({ cluster: name, fault: this.fault }, `breaker ${state}`);
    });
  }

  /** Why it is not worth calling at present. */
  get problem(): string | undefined {
    if (this.roster.preferred()) return undefined;
    if (this.roster.heardAt === undefined && !this.#options.isWarm()) return undefined;
    return (
      this.#options.bus.problem ?? (this.roster.members.some(({ gone }) => !gone) ? 'it is silent' : NO_RESPONDERS)
    );
  }

  hear(heartbeat: Heartbeat): void {
    if (!this.roster.hear(heartbeat)) return;
    this.fault = undefined;
    this.breaker.close();
    this.check();
  }

  check(): void {
    for (const dispatch of this.#dispatches) dispatch.check();
  }

  standing(namespace: string, selectors: readonly ServerSelector[]): Standing {
    if (!this.breaker.admits) return 'open';
    if (this.roster.couldMatch(namespace, selectors)) return 'good';
    if (this.problem) return 'silent';
    return this.roster.heardAt === undefined ? 'good' : 'empty';
  }

  rise(namespace: string, selectors: readonly ServerSelector[]): number {
    return this.roster.rise(namespace, selectors);
  }

  newId(digest: string | undefined): string {
    return newAllocationId(this.name, digest);
  }

  attempt(errand: Errand, terms: Terms): Promise<ErrandResult> {
    // An attempt that may have a grant is worth sending whatever the breaker says.
    const report = this.breaker.admit();
    if (!report && !terms.resent) return Promise.resolve({ outcome: 'unreachable', detail: 'its breaker is open' });
    const { clock, attemptTimeoutMs, silenceMs } = this.#options;
    const channel: Channel = {
      roster: this.roster,
      attemptTimeoutMs,
      silenceMs,
      listened: () => clock.listened,
      send: (member, resent) => this.#send(member, errand, terms.call, resent),
      probe: (member) => this.#probe(member),
    };
    const started = performance.now();
    return new Promise((resolve) => {
      const dispatch = new Dispatch(channel, terms, ({ result, cutShort }) => {
        this.#dispatches.delete(dispatch);
        const verdict = verdictOn(result.outcome, terms.call, performance.now() - started, cutShort);
        if (verdict !== 'neither') this.fault = verdict === 'failure' && 'detail' in result ? result.detail : undefined;
        report?.(verdict);
        resolve(result);
      });
      this.#dispatches.add(dispatch);
      dispatch.start();
    });
  }

  async #send(
    member: Member | undefined,
    errand: Errand,
    call: Call,
    resent: boolean,
  ): Promise<CallResult<'allocate'>> {
    const { bus, clock, keyTtlMs } = this.#options;
    const { request, encoded, key } = call.submission;
    const timeoutMs = Math.min(call.remainingMs, MAX_ATTEMPT_MS);
    const skewMs = (member ?? this.roster.members[0])?.skewMs ?? 0;
    const params = {
      owner: request.namespace,
      id: errand.id,
      namespace: errand.namespace,
      request: encoded,
      selectors: errand.selectors,
      deadline: Math.ceil(Date.now() + skewMs + timeoutMs),
      resent: resent || undefined,
      keyTtlMs: key ? keyTtlMs : undefined,
      requestId: call.id,
      traceparent: call.traceparent,
    };
    const answer = await callWorker(bus, {
      cluster: this.name,
      worker: member?.id,
      method: 'allocate',
      params,
      timeoutMs,
    });
    // A commit shows as well as a heartbeat does that the worker and its backend are there.
    if (member && answer.status === 'answered' && answer.value.outcome === 'served') member.heardAt = clock.listened;
    this.#notice(member, answer);
    return answer;
  }

  #probe(member: Member): void {
    const { bus, clock } = this.#options;
    if (clock.listened - member.probedAt < PROBE_GAP_MS) return;
    member.probedAt = clock.listened;
    const ping = { cluster: this.name, worker: member.id, method: 'ping', params: null, timeoutMs: 1000 } as const;
    void callWorker(bus, ping).then((answer) => this.#notice(member, answer));
  }

  /** When one call finds a worker gone, every attempt that waits for it moves on. */
  #notice(member: Member | undefined, answer: CallResult<'allocate' | 'ping'>): void {
    if (!member || member.gone || answer.status !== 'undelivered' || answer.reason !== NO_RESPONDERS) return;
    member.gone = true;
    // Those that NATS turned away too hear of it first, and so keep their certainty.
    setImmediate(() => this.check());
  }
}
