import { Code, UsherError } from '@usher/model';
import type { ChangePage, Commit, EntryPage, Group, Position } from '@usher/protocol';
import type { Warn } from '@usher/runtime';
import { withoutAddresses } from '@usher/util';

/** What a backend knows of faults that do not stop it from being read. */
export interface BackendHealth {
  /** Why it does not take writes at present. */
  readonly writeProblem: string | undefined;
  /** How often it has turned out to lack writes that it had confirmed. */
  readonly historyLosses: number;
  /** The current epoch of its Redis. Processes that share a store report the same one. */
  readonly epoch?: string;
}

/**
 * The durable part of a store. `expired` means that the epoch has changed or the log no longer reaches back that
 * far: the caller must take a new snapshot. Every call ends within a bound, and fails with a BackendError.
 */
export interface Backend {
  readonly name: string;
  readonly health?: BackendHealth;
  /**
   * The most groups in one commit, and the most keys in one read. A commit is answered as a whole, so a backend in
   * which one write can be slow on its own says 1.
   */
  readonly batchSize: number;
  /** The most groups and read keys that a store leaves unanswered, over all its calls. The rest wait in the store. */
  readonly maxInFlight: number;
  /**
   * Applies each group whole if all its conditions hold, and otherwise not at all. The groups of one commit are
   * applied in order. Commits overlap, and may be applied and answered in any order. A store has at most one write of
   * an object in flight, but may have several of a record. A group that writes nothing still checks its conditions,
   * and shows that writes work.
   */
  commit(epoch: string, groups: readonly Group[]): Promise<Commit | 'expired'>;
  /** Gives the texts of records. Like those in a conflict, they are as durable as a commit that is done. */
  read(keys: readonly string[]): Promise<(string | undefined)[]>;
  /** Pages are not one moment's view: replaying the changes after the first page's position makes them so. */
  snapshot(cursor?: string): Promise<EntryPage>;
  changesAfter(position: Position, options?: { reverts?: boolean }): Promise<ChangePage | 'expired'>;
  /** Ends when there may be changes after the position, and in any case within a second or two. */
  waitForChange(position: Position): Promise<void>;
  /** The time by the backend's own clock, if it has one. */
  now?(): number;
  close(): Promise<void>;
}

/** Its message reaches callers, the history and `/ready`, so the addresses of Usher's own servers are taken out of it. */
export class BackendError extends UsherError {
  /** `unreachable`: certainly nothing was written. */
  readonly outcome: 'unreachable' | 'unknown';
  readonly #wholeText: string;

  constructor(outcome: 'unreachable' | 'unknown', message: string) {
    super(Code.Unavailable, withoutAddresses(message));
    this.outcome = outcome;
    this.#wholeText = message;
  }

  /** Gives operators the whole text, if the message lacks part of it. */
  logAddresses(warn: Warn): this {
    if (this.#wholeText !== this.message) warn('addresses', { error: this.#wholeText }, 'a call to the backend failed');
    return this;
  }
}
