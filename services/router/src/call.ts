import { randomBytes } from 'node:crypto';
import type { AllocationRequest, Outcome, PlacementOptions, WantedFleet } from '@usher/model';
import { Condition } from '@usher/runtime';

/** A valid request, together with its key and its options. */
export interface Submission {
  readonly request: AllocationRequest;
  /** The request as base64 protobuf, including any fields that Usher does not know. */
  readonly encoded: string;
  readonly placement: PlacementOptions;
  /** The answer is to say in what order the clusters stood, and why. */
  readonly explained?: boolean;
  readonly key?: string;
  /** It is no part of a key's fingerprint, so a retry may raise it. Without it the priority is 0. */
  readonly priority?: number;
  readonly warnings: readonly string[];
  /** Present if the request asks for a new server of a global fleet. */
  readonly wanted?: WantedFleet;
  /** Present if selectors for a global fleet were expanded. `passes` has the new indexes of each original selector. */
  readonly split?: { readonly original: AllocationRequest; readonly passes: readonly (readonly number[])[] };
}

/** What happened at one cluster. `drained`, `open` (its breaker) and `slow` say why it was not asked. */
export interface AttemptNote {
  readonly cluster: string;
  outcome: Outcome | 'drained' | 'open' | 'slow';
  ms: number;
  detail?: string;
}

/** Is told when each attempt of a call begins, and again once its note is filled in. */
export interface AttemptObserver {
  began?(call: Call, note: AttemptNote): void;
  settled(call: Call, note: AttemptNote): void;
}

/** A larger request may be costly to decode and to search for, so such requests get only a share of a router. */
export const LARGE_REQUEST_BYTES = 1536;

const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_TIMEOUT_MS = 600_000;
const MAX_NOTES = 200;

const prefix = randomBytes(4).toString('hex');
let calls = 0;

/** One caller waiting for one answer. Times are by `performance.now()`. */
export class Call {
  /** Names the request in its answer, in the history, and in the logs of router and worker. */
  readonly id = `${prefix}-${(calls++).toString(36)}`;
  readonly started = performance.now();
  /** It is replaced once, before routing, if the request names a global fleet. */
  submission: Submission;
  readonly deadline: number;
  readonly attempts: AttemptNote[] = [];
  /** Why nobody is waiting for the answer any more. */
  ended: 'cancelled' | 'deadline' | undefined;
  /** Notified when the call ends, and whenever else what it is waiting for should look at its state again. */
  readonly changed = new Condition();
  observer: AttemptObserver | undefined;
  /** The name of the caller's token or certificate. */
  caller = '';
  /** The uid of the server that an attempt was given. */
  serverUid: string | undefined;
  /** The trace context of the attempt in flight, when there is tracing. */
  traceparent: string | undefined;

  constructor(submission: Submission, timeoutMs?: number) {
    const { waitMs } = submission.placement;
    this.submission = submission;
    this.deadline = this.started + Math.min(timeoutMs ?? DEFAULT_TIMEOUT_MS + waitMs, MAX_TIMEOUT_MS + waitMs);
  }

  get namespace(): string {
    return this.submission.request.namespace;
  }

  get priority(): number {
    return this.submission.priority ?? 0;
  }

  get remainingMs(): number {
    return this.deadline - performance.now();
  }

  /** Whether the caller has gone. It checks the deadline itself, rather than wait for the clock's next tick. */
  isOver(): boolean {
    if (this.remainingMs <= 0) this.end('deadline');
    return this.ended !== undefined;
  }

  end(why: 'cancelled' | 'deadline'): void {
    if (this.ended) return;
    this.ended = why;
    this.changed.notifyAll();
  }

  /** Begins the note of an attempt, whose outcome is unknown until it is filled in. */
  note(cluster: string): AttemptNote {
    const note: AttemptNote = { cluster, outcome: 'unknown', ms: 0 };
    if (this.attempts.push(note) > MAX_NOTES) this.attempts.shift();
    this.observer?.began?.(this, note);
    return note;
  }
}
