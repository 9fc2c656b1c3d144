import { limitAt, worstIn } from '@usher/model';
import type { Call } from '../call.ts';
import type { Destination, Errand, ErrandResult, Terms } from './destination.ts';
import { type Explanation, explain } from './explain.ts';
import { endedError, unservedError } from './failure.ts';
import type { Journal } from './journal.ts';
import {
  type Candidate,
  checkWithinReach,
  makePlan,
  type Plan,
  placesWhenDrained,
  standingOf,
  takeNext,
  type World,
} from './plan.ts';
import type { Waiter, WaitingRoom } from './waiting.ts';

/** A server that is the request's, and has not been delivered yet. */
export interface Served {
  readonly id: string;
  readonly cluster: string;
  readonly region: string;
  readonly source: string;
  readonly reply: string;
  readonly worstLatencyMs?: number;
  readonly warnings?: readonly string[];
}

export interface Routing extends World {
  readonly waitingRoom: WaitingRoom;
  readonly workersOf: (cluster: string) => Destination;
}

/** Finds a server for a request, or throws why there is none. */
export async function route(
  call: Call,
  journal: Journal,
  routing: Routing,
): Promise<{ served: Served; order?: Explanation[] }> {
  const { placement, explained } = call.submission;
  const inherited = journal.inherited && (await resend(journal.inherited, call, journal, routing));
  if (inherited) return { served: inherited };

  checkWithinReach(call.submission, routing);
  const waiter = placement.waitMs > 0 ? routing.waitingRoom.enter(call) : undefined;
  try {
    for (;;) {
      const elapsedMs = performance.now() - call.started;
      const plan = makePlan(call.submission, elapsedMs, routing);
      const order = explained ? explain(plan) : undefined;
      waiter?.lineUp(plan.candidates.filter(({ destination }) => !destination.isSpent?.(call)));
      const served = await tryInTurn(plan, call, journal, waiter);
      if (served) return { served, order };
      if (call.isOver()) throw endedError(call);
      if (!waiter || elapsedMs >= placement.waitMs) throw unservedError(call, plan, waiter?.hearsay());
      await journal.hold();
      await waiter.sleep(call.started + Math.min(placement.waitMs, limitAt(placement, elapsedMs).untilMs));
    }
  } finally {
    waiter?.leave();
  }
}

/** Tries one cluster at a time until one serves. */
async function tryInTurn(
  plan: Plan,
  call: Call,
  journal: Journal,
  waiter: Waiter | undefined,
): Promise<Served | undefined> {
  let left = [...plan.candidates];
  for (let next = takeNext(left); next && !call.isOver(); next = takeNext(left)) {
    const report = waiter?.turnAt(next);
    if (waiter && !report) continue;
    const { destination, places: selectors, target } = next;
    const { cluster, region, namespace } = target;
    const errand = { id: destination.newId(journal.digest), cluster, region, namespace, selectors };
    const elsewhere = (other: Candidate) => other.destination !== destination && standingOf(other) !== 'open';
    const last = !waiter?.hasTime() && !left.some(elsewhere);

    await journal.record(errand);
    if (call.isOver()) break;
    const result = await attempt(destination, errand, { call, last, resent: false }, journal);
    report?.(result);
    if (result.outcome === 'served') return servedBy(errand, result, call);
    if (result.outcome !== 'full') left = left.filter((other) => other.destination !== destination);
  }
  return undefined;
}

async function attempt(
  destination: Destination,
  errand: Errand,
  terms: Terms,
  journal: Journal,
): Promise<ErrandResult> {
  const note = terms.call.note(errand.cluster);
  const started = performance.now();
  const result = await destination.attempt(errand, terms);
  note.outcome = result.outcome;
  note.ms = Math.round((performance.now() - started) * 10) / 10;
  if (result.outcome !== 'served') note.detail = result.detail;
  terms.call.follower?.settled(terms.call, note);
  if (result.outcome === 'unknown') await journal.abandon(errand, result.detail);
  return result;
}

/** The cluster answers from its grant if it has one. If it has been drained since, it opens no server otherwise. */
async function resend(
  errand: Errand,
  call: Call,
  journal: Journal,
  { drained, workersOf }: Routing,
): Promise<Served | undefined> {
  const { request } = call.submission;
  const selectors = drained.has(errand.cluster)
    ? placesWhenDrained(request.selectors, errand.selectors)
    : errand.selectors;
  const terms = { call, last: false, resent: true };
  const result = await attempt(workersOf(errand.cluster), { ...errand, selectors }, terms, journal);
  return result.outcome === 'served' ? servedBy(errand, result, call) : undefined;
}

function servedBy({ id, cluster, region }: Errand, result: ErrandResult & { outcome: 'served' }, call: Call): Served {
  const { request, placement } = call.submission;
  const source = request.policySelector ? (result.source ?? cluster) : 'local';
  const worstLatencyMs = worstIn(region, placement.players)?.ms;
  return { id, cluster, region, source, reply: result.reply, worstLatencyMs, warnings: result.warnings };
}
