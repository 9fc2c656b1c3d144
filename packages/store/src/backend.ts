import { Code, UsherError } from '@usher/model';
import type { ChangePage, Commit, EntryPage, Group, Position } from '@usher/protocol';

/**
 * The durable part of a store. `expired` means that the epoch has changed or the log no longer reaches back that
 * far: the caller must take a new snapshot. Every call ends within a bound, and fails with a BackendError.
 */
export interface Backend {
  readonly name: string;
  /** How many transactions one commit should hold at most. */
  readonly batchSize: number;
  /** No two groups may name the same key. An empty commit still shows that writes work, and gives the head. */
  commit(epoch: string, groups: readonly Group[]): Promise<Commit | 'expired'>;
  read(keys: readonly string[]): Promise<(string | undefined)[]>;
  /** Pages are not one moment's view: replaying the changes after the first page's position makes them so. */
  snapshot(cursor?: string): Promise<EntryPage>;
  changesAfter(position: Position, options?: { reverts?: boolean }): Promise<ChangePage | 'expired'>;
  /** Ends when there may be changes after the position, and in any case within a second or two. */
  waitForChange(position: Position): Promise<void>;
  close(): Promise<void>;
}

export class BackendError extends UsherError {
  /** `unreachable`: certainly nothing was written. */
  readonly outcome: 'unreachable' | 'unknown';

  constructor(outcome: 'unreachable' | 'unknown', message: string) {
    super(Code.Unavailable, message);
    this.outcome = outcome;
  }
}
