import { Code, LIMITS, UsherError } from '@usher/model';
import { Condition } from '@usher/runtime';
import type { Call, Submission } from './call.ts';
import type { Clock } from './clock.ts';
import { FairQueue, isWithinShare, type Share } from './fair-queue.ts';
import type { Ledger } from './ledger/ledger.ts';
import type { BuildSplitter } from './routing/builds.ts';
import { type ClusterExplanation, explain } from './routing/explain.ts';
import { endedError } from './routing/failure.ts';
import { LatencySteps } from './routing/latency-steps.ts';
import { makePlan } from './routing/plan.ts';
import { type Region, regionsOf } from './routing/regions.ts';
import { type AllocationResult, type RoutingDependencies, route } from './routing/route.ts';
import { cleanupFor } from './undos/cleanups.ts';
import type { UndoQueue } from './undos/undo-queue.ts';

const POLICY_WAIT_MS = 1000;

const proceed = () => true;

function atLimitError(): UsherError {
  const message = `this router has reached its limit of ${LIMITS.requestsInFlight} requests in flight`;
  return new UsherError(Code.Unavailable, message, { retryAfterMs: 1000 });
}

type AnswerListener = (call: Call, outcome: AllocationResult | UsherError) => void;

interface AllocationServiceOptions {
  readonly clock: Clock;
  readonly routing: RoutingDependencies;
  readonly builds: Pick<BuildSplitter, 'split'>;
  readonly ledger: Pick<Ledger, 'serve'>;
  readonly undos: Pick<UndoQueue, 'enqueue'>;
}

/** Takes each call from its arrival to its one answer, which comes by its deadline whatever else is slow. */
export class AllocationService {
  readonly #listeners: AnswerListener[] = [];
  readonly #options: AllocationServiceOptions;
  /** The calls that are being worked on. One that has been answered may still have an undo to queue. */
  readonly #calls = new FairQueue<Call>(({ priority }) => priority);
  readonly #emptied = new Condition();

  constructor(options: AllocationServiceOptions) {
    this.#options = options;
    options.clock.onTick(() => {
      const now = performance.now();
      for (const call of this.#calls) if (now >= call.deadline) call.end('deadline');
    });
  }

  get inFlight(): number {
    return this.#calls.size - this.#options.routing.waitingRoom.waiters.size;
  }

  /** About how many calls in flight would get a cluster's slots before a new one. Namespaces take turns for those. */
  countAhead(namespace: string, priority: number): number {
    const { waiters } = this.#options.routing.waitingRoom;
    const own = this.#calls.countFrom(namespace, priority) - waiters.countFrom(namespace, priority);
    const { held, holders } = this.#shareInFlight(namespace, priority);
    return own + Math.min(this.inFlight - held, own * (holders - 1));
  }

  /** Tells the listener of every call once it has its answer. */
  onAnswer(listener: AnswerListener): void {
    this.#listeners.push(listener);
  }

  async serve(call: Call): Promise<AllocationResult> {
    const outcome = this.#hasRoomFor(call) ? await this.#answerInTime(call) : atLimitError();
    for (const listener of this.#listeners) listener(call, outcome);
    if (!(outcome instanceof UsherError)) return outcome;
    // Several requests can share one error, so the id goes on a copy.
    throw new UsherError(outcome.code, outcome.message, { ...outcome, cause: outcome.cause, requestId: call.id });
  }

  /** The order in which a request would try clusters at present. */
  async dryRun(submission: Submission): Promise<ClusterExplanation[]> {
    await this.#awaitPolicies(submission);
    const { builds, routing } = this.#options;
    const split = builds.split(submission);
    return explain(makePlan(split, new LatencySteps(split, routing).at(0).maxMs, routing));
  }

  async regions(namespace: string): Promise<Region[]> {
    await this.#loadPolicies();
    return regionsOf(namespace, this.#options.routing);
  }

  async idle(timeoutMs: number): Promise<void> {
    await this.#emptied.until(() => this.#calls.size === 0, timeoutMs);
  }

  #hasRoomFor({ namespace, priority }: Call): boolean {
    return isWithinShare(LIMITS.requestsInFlight, this.inFlight, this.#shareInFlight(namespace, priority));
  }

  /** A call that waits for capacity is not in flight. */
  #shareInFlight(namespace: string, priority: number): Share {
    const share = this.#calls.shareOf(namespace, priority);
    const waiting = this.#options.routing.waitingRoom.waiters.shareOf(namespace).held;
    return { ...share, held: share.held - waiting };
  }

  /** Gives the outcome of the work, or an error as soon as the call ends. The work then goes on to clean up. */
  #answerInTime(call: Call): Promise<AllocationResult | UsherError> {
    return new Promise((resolve) => {
      // Waiting one turn lets the attempt in flight note how it ended, which the error tells.
      const stopListening = call.changed.listen(() => call.ended && setImmediate(() => resolve(endedError(call))));
      const finish = (outcome: AllocationResult | UsherError) => {
        stopListening();
        this.#calls.delete(call.namespace, call);
        if (this.#calls.size === 0) this.#emptied.notifyAll();
        resolve(outcome);
      };
      this.#calls.add(call.namespace, call);
      this.#work(call).then(finish, (caught) => finish(UsherError.from(caught)));
    });
  }

  async #work(call: Call): Promise<AllocationResult | UsherError> {
    const { routing, ledger } = this.#options;
    const { key } = call.submission;
    if (!routing.policies.loaded) await this.#awaitPolicies(call.submission);
    call.submission = this.#options.builds.split(call.submission);
    if (key) return ledger.serve(call, key, (recorder) => route(call, recorder, routing));
    return this.#serveWithoutKey(call);
  }

  /** Nothing is recorded, and no repeat can ask for a server that came too late, so such a server is undone. */
  async #serveWithoutKey(call: Call): Promise<AllocationResult | UsherError> {
    const { routing, undos } = this.#options;
    const abandon = ({ id }: { id: string }, detail?: string) => {
      undos.enqueue(cleanupFor(call.namespace, id, call.ended, detail));
      return true;
    };
    const result = await route(call, { writeMs: 0, record: proceed, park: proceed, abandon }, routing);
    if (result.status === 'failed') return result.error;
    if (result.status === 'served' && !call.isOver()) return result;
    if (result.status === 'served') abandon(result.served, 'it was served after the caller had gone');
    return endedError(call);
  }

  async #awaitPolicies({ request }: Submission): Promise<void> {
    if (request.policySelector) await this.#loadPolicies();
  }

  async #loadPolicies(): Promise<void> {
    const { policies } = this.#options.routing;
    if (await policies.store.until(() => policies.loaded, POLICY_WAIT_MS)) return;
    const message = `policies have not been loaded yet: ${policies.store.failure?.reason}`;
    throw new UsherError(Code.Unavailable, message, { retryAfterMs: 1000 });
  }
}
