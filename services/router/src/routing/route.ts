import { UsherError, worstIn } from '@usher/model';
import { nextTurn } from '@usher/runtime';
import { isForwarded } from '../attempts/agones.ts';
import type { AttemptContext } from '../attempts/context.ts';
import type { AttemptOutcome, AttemptSpec, Destination } from '../attempts/destination.ts';
import type { AttemptNote, Call } from '../call.ts';
import { type Clock, NOTICEABLE_MS, TICK_MS } from '../clock.ts';
import type { AttemptRecorder } from './attempt-recorder.ts';
import { ContentionRetries } from './contention.ts';
import { type ClusterExplanation, explain } from './explain.ts';
import { endedError, overloadedError, tooCostlyError, tooSlowError, tooSlowNote, unservedError } from './failure.ts';
import { type LatencyStep, LatencySteps } from './latency-steps.ts';
import {
  availabilityOf,
  checkWithinReach,
  makePlan,
  type RouteCandidate,
  type RoutePlan,
  type RoutingState,
  selectorIndexesWhenDrained,
  takeNext,
} from './plan.ts';
import type { Waiter, WaitingRoom } from './waiting.ts';

/** A waiting request looks this often at the clusters that it passed over for being too slow, or at all if none is live. */
const RECONSIDER_MS = 500;
/** A cluster that was chosen this long ago is looked at again before the attempt is sent. */
const STALE_CHOICE_MS = 500;
/** Reading a cluster's answer, storing it and writing the reply wait for the event loop about this many times. */
const TURNS_TO_REPLY = 3;
/** A hang-up that waits in a socket has ended its call within this many turns. */
const TURNS_TO_HANG_UP = 2;

/** A server that is the request's, and has not been delivered yet. */
export interface ServedAllocation {
  readonly id: string;
  readonly cluster: string;
  readonly region: string;
  readonly source: string;
  readonly reply: string;
  readonly worstLatencyMs?: number;
  readonly warnings?: readonly string[];
  /** A worker said that the server was Allocated already. */
  readonly joined?: true;
  /** It is present only if it is not the request's own namespace. */
  readonly serverNamespace?: string;
  /** It is present only if the request joined a match that was going on. */
  readonly matchSince?: string;
}

export interface AllocationResult {
  readonly served: ServedAllocation;
  readonly order?: ClusterExplanation[];
  readonly replayed?: boolean;
  readonly warning?: string;
}

export type RouteResult =
  | ({ readonly status: 'served' } & AllocationResult)
  | { readonly status: 'failed'; readonly error: UsherError }
  /** The recorder did not let the request go on, and knows why. */
  | { readonly status: 'interrupted' };

export interface RoutingDependencies extends RoutingState {
  readonly clock: Pick<Clock, 'hasJustStalled'>;
  /** How long each step of a request is expected to wait for the event loop. */
  readonly delay: { readonly lagMs: number };
  readonly waitingRoom: WaitingRoom;
  readonly workersOf: (cluster: string) => Destination;
}

const INTERRUPTED = { status: 'interrupted' } as const;

/** Finds a server for a request. It never throws, so that its recorder is always told how the request ended. */
export function route(call: Call, recorder: AttemptRecorder, routing: RoutingDependencies): Promise<RouteResult> {
  return new Failover(call, recorder, routing)
    .run()
    .catch((caught) => ({ status: 'failed', error: UsherError.from(caught) }));
}

/** Takes one request through its clusters, one attempt at a time. A step that returns no result means that the next cluster is to be tried. */
class Failover {
  readonly #call: Call;
  readonly #recorder: AttemptRecorder;
  readonly #routing: RoutingDependencies;
  #waiter: Waiter | undefined;
  /** The clusters of the current pass whose round trip does not fit in the time that is left. */
  #tooSlow: AttemptNote[] = [];

  constructor(call: Call, recorder: AttemptRecorder, routing: RoutingDependencies) {
    this.#call = call;
    this.#recorder = recorder;
    this.#routing = routing;
  }

  async run(): Promise<RouteResult> {
    const call = this.#call;
    const { placement, explained } = call.submission;
    const resent = this.#recorder.inherited && (await this.#resend(this.#recorder.inherited));
    if (resent) return resent;

    checkWithinReach(call.submission, this.#routing);
    const waiter = placement.waitMs > 0 ? this.#routing.waitingRoom.enter(call) : undefined;
    this.#waiter = waiter;
    const steps = new LatencySteps(call.submission, this.#routing);
    try {
      while (!call.isOver()) {
        const elapsedMs = performance.now() - call.started;
        const { maxMs } = steps.at(elapsedMs);
        const plan = makePlan(call.submission, maxMs, this.#routing);
        const order = explained ? explain(plan) : undefined;
        const result = await this.#tryInTurn(plan);
        if (result) return result.status === 'served' && order ? { ...result, order } : result;
        if (call.isOver()) break;
        if (!waiter || elapsedMs >= placement.waitMs) {
          if (this.#isRouterTooSlow(plan)) return { status: 'failed', error: overloadedError() };
          const unasked = [...(waiter?.cachedOutcomes() ?? []), ...this.#tooSlow];
          return { status: 'failed', error: unservedError(call, plan, unasked) };
        }
        if (!(await this.#recorder.park())) return INTERRUPTED;
        // The step's time may have run out during the pass, or its last live region may have been lost.
        const step = steps.at(performance.now() - call.started);
        if (step.maxMs === maxMs) await this.#wait(waiter, plan, step);
      }
      return { status: 'failed', error: endedError(call) };
    } finally {
      waiter?.leave();
    }
  }

  /** Makes one pass through the plan. */
  async #tryInTurn({ candidates }: RoutePlan): Promise<RouteResult | undefined> {
    const [call, waiter] = [this.#call, this.#waiter];
    this.#tooSlow = [];
    waiter?.joinQueues(this.#worthWaitingFor(candidates));
    // A waiting request asks only where there may be a match.
    let left = candidates.filter((candidate) => !waiter || availabilityOf(candidate) === 'good');
    let next = takeNext(left);
    // When every breaker is open there is nothing to steer round, so a few requests try their clusters all the same.
    const trickle = !next && !waiter;
    if (trickle) next = left.splice(0).find(({ destination }) => destination.takeTrickleTurn());

    let contended: ContentionRetries | undefined;
    for (; next && !call.isOver(); next = takeNext(left) ?? (contended && (await contended.next(call)))) {
      const { destination, selectorIndexes: selectors, target } = next;
      const onOutcome = waiter?.turnAt(next);
      if (waiter && !onOutcome) continue;
      if (!this.#claimTimeAt(destination, target.cluster)) continue;
      const { cluster, region, namespace } = target;
      const spec = { id: destination.newId(this.#recorder.digest), cluster, region, namespace, selectors };
      const fallbackMs = this.#fallbackMs(destination, left);
      const last = fallbackMs === undefined && !waiter?.hasTime();

      const chosenAt = performance.now();
      if (!(await this.#recorder.record(spec))) return INTERRUPTED;
      if (call.isOver()) break;
      // A cluster is often lost together with the ledger that the request has just waited for.
      if (!waiter && performance.now() - chosenAt > STALE_CHOICE_MS && isOutdone(next, left)) {
        left.push(next);
        continue;
      }
      const outcome = await this.#attempt(destination, spec, {
        last,
        fallbackMs: fallbackMs ?? 0,
        resent: false,
        trickle,
      });
      onOutcome?.(outcome);
      const result = await this.#settle(spec, outcome);
      if (result) return result;
      if (outcome.outcome === 'busy' && outcome.contended) {
        contended ??= new ContentionRetries();
        contended.add(next);
      }
      if (outcome.outcome !== 'full') left = left.filter((other) => other.destination !== destination);
    }
    return undefined;
  }

  /**
   * Settles the attempt of a router that lost the key. A worker answers from its grant if it has one, and otherwise
   * opens no match in a cluster that has been drained since. An Agones endpoint would allocate again, so it is not asked.
   */
  async #resend(spec: AttemptSpec): Promise<RouteResult | undefined> {
    if (isForwarded(spec.id))
      return this.#settle(spec, { outcome: 'unknown', detail: 'the router that sent it went away' });
    const { drained, workersOf } = this.#routing;
    const { roundTrip } = workersOf(spec.cluster);
    if (this.#attemptMs < roundTrip.neededMs(this.#attemptMs)) {
      // Sending it now could only end in its undo. The key is left as it is, for a repeat that has more time.
      return {
        status: 'failed',
        error: tooSlowError([tooSlowNote(spec.cluster, roundTrip.expectedMs, this.#attemptMs)]),
      };
    }
    if (!(await this.#recorder.record(spec))) return INTERRUPTED;
    const selectors = drained.has(spec.cluster)
      ? selectorIndexesWhenDrained(this.#call.submission.request.selectors, spec.selectors)
      : spec.selectors;
    const mode = { last: false, fallbackMs: 0, resent: true, trickle: false };
    return this.#settle(spec, await this.#attempt(workersOf(spec.cluster), { ...spec, selectors }, mode));
  }

  async #attempt(
    destination: Destination,
    spec: AttemptSpec,
    { last, fallbackMs, resent, trickle }: Omit<AttemptContext, 'call' | 'reserveMs'>,
  ): Promise<AttemptOutcome> {
    const call = this.#call;
    const note = call.note(spec.cluster);
    const started = performance.now();
    const outcome = await destination.attempt(spec, {
      call,
      reserveMs: this.#reserveMs,
      last,
      fallbackMs,
      resent,
      trickle,
    });
    note.outcome = outcome.outcome;
    note.ms = Math.round((performance.now() - started) * 10) / 10;
    if (outcome.outcome === 'served') call.serverUid = outcome.serverUid;
    else note.detail = outcome.detail;
    call.observer?.settled(call, note);
    return outcome;
  }

  /** An attempt that was served or was too costly ends the routing, and one whose outcome is unknown gets an undo. */
  async #settle(spec: AttemptSpec, outcome: AttemptOutcome): Promise<RouteResult | undefined> {
    if (outcome.outcome === 'served') {
      const hasGone = this.#routing.clock.hasJustStalled && (await this.#hasCallerGone());
      // An Agones endpoint has no undo, so its server is better kept for a repeat of the key.
      if (hasGone && !isForwarded(spec.id)) return this.#abandon(spec);
      return { status: 'served', served: servedBy(spec, outcome, this.#call) };
    }
    if (outcome.tooCostly) return { status: 'failed', error: tooCostlyError(spec.cluster, outcome.detail) };
    return outcome.outcome === 'unknown' ? this.#abandon(spec, outcome.detail) : undefined;
  }

  /** Lets a hang-up that came during a stall be read first, since a server that was sent to that caller would be leaked. */
  async #hasCallerGone(): Promise<boolean> {
    for (let turn = 0; turn < TURNS_TO_HANG_UP; turn++) await nextTurn();
    return this.#call.isOver();
  }

  async #abandon(spec: AttemptSpec, detail?: string): Promise<RouteResult | undefined> {
    return (await this.#recorder.abandon(spec, detail)) ? undefined : INTERRUPTED;
  }

  /** The time from a cluster's answer to the caller's: a write to the ledger, and the router's own delay. */
  get #reserveMs(): number {
    return this.#recorder.writeMs + TURNS_TO_REPLY * this.#routing.delay.lagMs;
  }

  /** The time that an attempt would have, once it has been recorded. */
  get #attemptMs(): number {
    return this.#call.remainingMs - this.#recorder.writeMs - this.#reserveMs;
  }

  #claimTimeAt({ roundTrip }: Destination, cluster: string): boolean {
    const attemptMs = this.#attemptMs;
    if (roundTrip.requiredMs <= attemptMs || roundTrip.takeTrialTurn(attemptMs)) return true;
    this.#tooSlow.push(tooSlowNote(cluster, roundTrip.expectedMs, attemptMs));
    return false;
  }

  /** Whether the request made no attempt only because the router's own delay left no time for one. */
  #isRouterTooSlow({ candidates }: RoutePlan): boolean {
    const lagMs = TURNS_TO_REPLY * this.#routing.delay.lagMs;
    if (this.#call.attempts.length > 0 || this.#tooSlow.length === 0 || lagMs < NOTICEABLE_MS) return false;
    return candidates.some(({ destination }) => destination.roundTrip.requiredMs <= this.#attemptMs + lagMs);
  }

  /** The time that the next cluster needs, if there is one that it is worth cutting an attempt at `destination` short for. */
  #fallbackMs(destination: Destination, others: readonly RouteCandidate[]): number | undefined {
    for (const other of others) {
      if (other.destination === destination || availabilityOf(other) === 'open') continue;
      // An attempt is given up on a tick of the clock, and then its undo and the next attempt are recorded.
      const ms = TICK_MS + 2 * this.#recorder.writeMs + other.destination.roundTrip.requiredMs;
      if (destination.roundTrip.canLeave(ms, this.#attemptMs)) return ms;
    }
    return undefined;
  }

  #worthWaitingFor(candidates: readonly RouteCandidate[]): RouteCandidate[] {
    const isTooSlow = (name: string) => this.#tooSlow.some(({ cluster }) => cluster === name);
    return candidates.filter(
      ({ destination, target }) => !destination.isSpent?.(this.#call) && !isTooSlow(target.cluster),
    );
  }

  /** A request leaves the queue of a cluster that it has no time for, where it would only hold up those behind it. */
  #wait(waiter: Waiter, { candidates }: RoutePlan, { untilMs, undecided }: LatencyStep): Promise<void> {
    const { started, submission } = this.#call;
    const until = started + Math.min(submission.placement.waitMs, untilMs);
    const hasTooSlow = this.#tooSlow.length > 0;
    if (hasTooSlow) waiter.joinQueues(this.#worthWaitingFor(candidates));
    const soon = hasTooSlow || undecided ? performance.now() + RECONSIDER_MS : until;
    return waiter.sleep(Math.min(until, soon), { wakeOnLoss: Number.isFinite(untilMs) });
  }
}

const isOutdone = (chosen: RouteCandidate, others: readonly RouteCandidate[]) =>
  availabilityOf(chosen) === 'silent' && others.some((other) => availabilityOf(other) === 'good');

function servedBy(
  { id, cluster, region, namespace }: AttemptSpec,
  outcome: AttemptOutcome & { outcome: 'served' },
  call: Call,
): ServedAllocation {
  const { request, placement } = call.submission;
  const source = request.policySelector ? (outcome.source ?? cluster) : 'local';
  const worstLatencyMs = worstIn(region, placement.players)?.ms;
  const { reply, warnings, joined, matchSince } = outcome;
  const serverNamespace = namespace === request.namespace ? undefined : namespace;
  return { id, cluster, region, source, reply, worstLatencyMs, warnings, joined, serverNamespace, matchSince };
}
