import { Code, type Target, UsherError } from '@usher/model';
import { decodeReply } from '@usher/protocol';
import type { AttemptNote, Call } from '../call.ts';
import type { Answer } from '../desk.ts';
import type { Policies } from '../routing/policies.ts';
import { KEPT_SECONDS, Rates } from './rates.ts';
import { Ring } from './ring.ts';
import type { Overview, RequestView, Result, Sees } from './views.ts';

const KEPT_REQUESTS = 25;
const STEPS = 60;
const CURRENT_SECONDS = 5;
/** A reply is kept, to be decoded only if somebody looks, unless it is longer than this. */
const MAX_REPLY_LENGTH = 4096;
/** Callers choose namespaces, so those past this many share one book, which only unconfined callers see. */
const MAX_NAMESPACES = 32;
const OTHERS = '';

const CODE_NAMES = new Map(Object.entries(Code).map(([name, code]) => [code, name]));

/** What is kept of a call. It holds neither the request, which may be large, nor its key. */
interface Entry {
  readonly id: string;
  readonly time: number;
  readonly namespace: string;
  readonly ms: number;
  readonly attempts: readonly AttemptNote[];
  /** The clusters that were on offer, if their priorities decided the order. */
  targets?: readonly Target[];
  cluster?: string;
  source?: string;
  reply?: string;
  server?: string;
  replayed?: boolean;
  error?: RequestView['error'];
}

/** One namespace's traffic. Each result has its own ring, so that a flood of one cannot wash out the others. */
class Book {
  readonly rates = new Rates();
  readonly recent: Record<Result, Ring<Entry>> = {
    served: new Ring(KEPT_REQUESTS),
    failover: new Ring(KEPT_REQUESTS),
    failed: new Ring(KEPT_REQUESTS),
  };
  usedAt = 0;
}

function viewOf({ targets = [], cluster, reply, ...entry }: Entry, result: Result): RequestView {
  const priority = targets.find((target) => target.cluster === cluster)?.priority ?? Number.NEGATIVE_INFINITY;
  const asked = new Set(entry.attempts.map((attempt) => attempt.cluster));
  const skipped = targets.filter((target) => target.priority < priority && !asked.has(target.cluster));
  const server = reply ? decodeReply(reply).gameServerName : entry.server;
  return { ...entry, result, server, skipped: skipped.map((target) => target.cluster) };
}

/** What this router has been answering. `record` is on the path of every allocation; the rest runs when read. */
export class Activity {
  readonly #policies: Pick<Policies, 'targets'>;
  readonly #books = new Map<string, Book>();

  constructor(policies: Pick<Policies, 'targets'>) {
    this.#policies = policies;
  }

  record({ id, started, attempts, submission }: Call, ending: Answer | UsherError, time = Date.now()): void {
    const { namespace, policySelector } = submission.request;
    const entry: Entry = { id, time, namespace, ms: performance.now() - started, attempts };
    const book = this.#books.get(namespace) ?? this.#open(namespace);
    book.usedAt = time;
    if (ending instanceof UsherError) {
      entry.error = { code: CODE_NAMES.get(ending.code) ?? '', message: ending.message };
      book.rates.count(time, entry.ms, undefined);
      book.recent.failed.push(entry);
      return;
    }
    const { cluster, source, reply } = ending.served;
    entry.cluster = cluster;
    entry.source = source;
    if (reply.length <= MAX_REPLY_LENGTH) entry.reply = reply;
    else entry.server = decodeReply(reply).gameServerName;
    if (ending.replayed) {
      entry.replayed = true;
    } else {
      const { players, cluster: pinned } = submission.placement;
      const byPriority = policySelector && players.length === 0 && !pinned;
      if (byPriority) entry.targets = this.#policies.targets(namespace, policySelector);
      book.rates.count(time, entry.ms, cluster);
    }
    book.recent[attempts.some((attempt) => attempt.cluster !== cluster) ? 'failover' : 'served'].push(entry);
  }

  namespaces(): string[] {
    return [...this.#books.keys()].filter((namespace) => namespace !== OTHERS);
  }

  /** Leaves out the second in progress. Steps begin at fixed times, so that a chart's bars hold still. */
  rates(sees: Sees, minutes: number, now: number): Pick<Overview, 'current' | 'history' | 'stepMs'> {
    const rates = this.#seen(sees).map((book) => book.rates);
    const [end, step] = [Math.floor(now / 1000), (minutes * 60) / STEPS];
    const first = (Math.ceil(end / step) - STEPS) * step;
    const starts = Array.from({ length: STEPS }, (_, index) => first + index * step);
    return {
      current: Rates.between(rates, end - CURRENT_SECONDS, end),
      history: starts.map((start) => Rates.between(rates, start, Math.min(start + step, end))),
      stepMs: step * 1000,
    };
  }

  /** The latest of each result, newest first. */
  requests(sees: Sees): RequestView[] {
    const books = this.#seen(sees);
    const newest = (a: { time: number }, b: { time: number }) => b.time - a.time;
    const latest = (result: Result) =>
      books
        .flatMap((book) => book.recent[result].newestFirst())
        .sort(newest)
        .slice(0, KEPT_REQUESTS)
        .map((entry) => viewOf(entry, result));
    return (['served', 'failover', 'failed'] as const).flatMap(latest).sort(newest);
  }

  /** Makes room for other namespaces, if there is none, at the cost of those that have gone quiet. */
  forgetIdle(now: number): void {
    if (this.#books.size < MAX_NAMESPACES) return;
    for (const [namespace, { usedAt }] of this.#books) {
      if (now - usedAt > KEPT_SECONDS * 1000) this.#books.delete(namespace);
    }
  }

  #seen(sees: Sees): Book[] {
    return [...this.#books].flatMap(([namespace, book]) => (sees(namespace) ? book : []));
  }

  #open(namespace: string): Book {
    const name = this.#books.size < MAX_NAMESPACES ? namespace : OTHERS;
    const book = this.#books.get(name) ?? new Book();
    this.#books.set(name, book);
    return book;
  }
}
