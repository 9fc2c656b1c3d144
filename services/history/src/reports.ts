import { type AllocationAttempt, type AllocationRequest, formatRequirement, UsherError } from '@usher/model';
import { summarizeReply } from '@usher/protocol';
import type { Entry } from './entry.ts';
import type { Answer, ObservedRequest, ServedAnswer } from './sources.ts';

/** An entry keeps the last of its attempts, and the start of each long text. */
export const MAX_ATTEMPTS = 20;
const MAX_SELECTORS_LENGTH = 200;
const MAX_DETAIL_LENGTH = 200;
const MAX_REASON_LENGTH = 1000;

const UNOBSERVED = 'an Agones endpoint served it, so Usher cannot tell when it ends';

export const shorten = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length - 3)}...` : text;

/** No more conditions than these can show in a description. */
const startOf = <T>(conditions: readonly T[]) => conditions.slice(0, MAX_SELECTORS_LENGTH);

/** Equal requests are parsed into one object, so each is described only once. */
const descriptions = new WeakMap<AllocationRequest, string>();

function describeSelectors(request: AllocationRequest): string {
  const known = descriptions.get(request);
  if (known) return known;
  const selectors = request.selectors.map(({ state, labels, counters, lists }) => {
    return [
      state,
      ...startOf(labels).map((each) => formatRequirement(each, MAX_SELECTORS_LENGTH)),
      ...startOf(counters).map(({ name }) => `counter ${name}`),
      ...startOf(lists).map(({ name }) => `list ${name}`),
    ].join(', ');
  });
  const description = shorten(selectors.join('; '), MAX_SELECTORS_LENGTH);
  descriptions.set(request, description);
  return description;
}

const copyAttempt = ({ cluster, outcome, ms, detail }: AllocationAttempt): AllocationAttempt => ({
  cluster,
  outcome,
  ms,
  detail: detail && shorten(detail, MAX_DETAIL_LENGTH),
});

/** The entry that one request would have if it had no repeats. */
export interface Report {
  readonly entry: Entry;
  /** The request was given what an earlier one had been served. */
  readonly replayed: boolean;
}

type Draft = { -readonly [Field in keyof Entry]: Entry[Field] };

/** `offsetMs` turns a time by `performance.now()` into one by the shared clock. */
function draftOf({ id, started, caller, submission }: ObservedRequest, offsetMs: number): Draft {
  const { request, placement, key, split } = submission;
  return {
    v: 1,
    name: id,
    namespace: request.namespace,
    createdAt: Math.round(started + offsetMs),
    key,
    players: placement.players.length > 0 ? placement.players.map((player) => player.id) : undefined,
    caller,
    selectors: describeSelectors(split?.original ?? request),
    state: 'Waiting',
    attempts: [],
  };
}

export function reportWaiting(request: ObservedRequest, offsetMs: number): Report {
  const entry = draftOf(request, offsetMs);
  entry.waiter = { name: request.id, until: Math.round(request.deadline + offsetMs) };
  return { entry, replayed: false };
}

export interface AnsweredRequest {
  readonly request: ObservedRequest;
  readonly answer: Answer;
  /** By `performance.now()`. */
  readonly answeredAt: number;
}

function addServer(entry: Draft, { served }: ServedAnswer, uid: string | undefined, isForwarded: boolean): void {
  const { name, fleet, nodeName, address, ports, stamp } = summarizeReply(served.reply);
  entry.state = 'Running';
  entry.id = served.id;
  entry.cluster = served.cluster;
  entry.server = { name, namespace: served.serverNamespace, uid, fleet, nodeName, address, ports };
  if (isForwarded) entry.reason = UNOBSERVED;
  else entry.since = served.matchSince ?? stamp;
}

export function reportAnswer(
  { request, answer, answeredAt }: AnsweredRequest,
  offsetMs: number,
  isForwarded: (id: string) => boolean,
): Report {
  const entry = draftOf(request, offsetMs);
  entry.attempts = request.attempts.slice(-MAX_ATTEMPTS).map(copyAttempt);
  entry.waitedMs = Math.round(answeredAt - request.started);
  if (answer instanceof UsherError) {
    entry.state = 'Failed';
    entry.reason = shorten(answer.message, MAX_REASON_LENGTH);
    entry.endedAt = entry.createdAt + entry.waitedMs;
    return { entry, replayed: false };
  }
  addServer(entry, answer, request.serverUid, isForwarded(answer.served.id));
  return { entry, replayed: answer.replayed === true };
}
