import type { ClusterLink } from '@usher/bus';
import type { MatchChanges, MatchStatus } from '@usher/protocol';
import { z } from 'zod';
import { GROUP_MEMBERS, type Group, type GroupPage, type HistoryBackend } from '../backend.ts';
import { type Entry, groupName, readGroupName } from '../entry.ts';
import type { SharedClock } from '../sources.ts';
import { withMatchStatus } from '../transitions.ts';
import type { HistoryWriter } from '../writer.ts';

const CALL_MS = 2000;
const MATCHES_PER_CALL = 1000;
/** What has changed is looked at a second time, since its allocation may not have been written yet the first time. */
const SECOND_LOOK_MS = 3000;
/** Every match is checked this often, and this soon once there is a reason to. */
const SWEEP = { everyMs: 300_000, soonMs: 2000 };
/** A sweep gives way to the worker's changes after this long. */
const SLICE_MS = 400;

// Every router depends on the history, so one worker's answers are not taken on trust.
const CHANGES: z.ZodType<MatchChanges> = z.object({
  changes: z.array(z.object({ match: z.string(), grants: z.number() })),
  cursor: z.string(),
  complete: z.boolean(),
  more: z.boolean(),
});
const STATUSES: z.ZodType<MatchStatus[]> = z.array(
  z.object({
    state: z.enum(['Running', 'Lost', 'Ended', 'Undecided']),
    reason: z.string().max(1000).optional(),
    agoMs: z.number().min(0).max(1e12).optional(),
  }),
);

export interface FollowerOptions {
  readonly cluster: string;
  readonly link: Pick<ClusterLink, 'call'>;
  readonly backend: HistoryBackend;
  readonly writer: HistoryWriter;
  readonly clock: SharedClock;
}

/**
 * Keeps one cluster's Running and Lost allocations true. It follows the changes that the worker tells of, and whenever it
 * may have missed one, it sweeps: it asks the worker about every match that the history has as going on.
 */
export class ClusterFollower {
  readonly #options: FollowerOptions;
  readonly #secondLooks: { readonly at: number; readonly look: () => Promise<void> | void }[] = [];
  #cursor: string | undefined;
  #sweepAt = 0;
  #sweep: { cursor?: string } | undefined;
  #markedLost = false;

  constructor(options: FollowerOptions) {
    this.#options = options;
  }

  sweepSoon(): void {
    this.#sweepAt = Math.min(this.#sweepAt, performance.now() + SWEEP.soonMs);
  }

  /** Takes one step while the cluster answers. If it throws, the next step loses nothing. */
  async follow(): Promise<void> {
    const sliceEnd = () => performance.now() + SLICE_MS;
    this.#markedLost = false;
    for (const end = sliceEnd(); (await this.#takeChanges()) && performance.now() < end; );
    for (let due = this.#secondLooks[0]; due && due.at <= performance.now(); due = this.#secondLooks[0]) {
      await due.look();
      this.#secondLooks.shift();
    }
    for (const end = sliceEnd(); (await this.#sweepOn()) && performance.now() < end; );
  }

  /** Takes one step while the cluster is silent. */
  async markLost(): Promise<void> {
    const { cluster, backend } = this.#options;
    if (this.#markedLost && performance.now() < this.#sweepAt) return;
    [this.#markedLost, this.#cursor, this.#sweepAt] = [false, undefined, performance.now() + SWEEP.everyMs];
    const status = { state: 'Lost', reason: `cluster ${cluster} is silent` } as const;
    const scan = (cursor?: string) => backend.scanGroups(groupName(cluster, 'Running', '*'), cursor);
    // The next page is fetched while this one is written, since Redis may be far away.
    for (let page: GroupPage | undefined = await scan(); page; ) {
      const { groups, cursor }: GroupPage = page;
      [page] = await Promise.all([
        cursor ? scan(cursor) : undefined,
        this.#apply(groups.map((group) => [group, status])),
      ]);
    }
    this.#markedLost = true;
  }

  /** Says whether the worker has more changes already. */
  async #takeChanges(): Promise<boolean> {
    const answer = await this.#options.link.call('matchChanges', { cursor: this.#cursor }, CALL_MS);
    const { changes, cursor, complete, more } = CHANGES.parse(answer);
    const matches = changes.map(({ match }) => match);
    await this.#check(matches);
    if (matches.length > 0) this.#lookAgain(() => this.#check(matches));
    if (changes.some(({ grants }) => grants > GROUP_MEMBERS)) this.sweepSoon();
    if (!complete) {
      [this.#sweepAt, this.#sweep] = [0, undefined];
      this.#lookAgain(() => this.sweepSoon());
    }
    this.#cursor = cursor;
    return more;
  }

  #lookAgain(look: () => Promise<void> | void): void {
    this.#secondLooks.push({ at: performance.now() + SECOND_LOOK_MS, look });
  }

  /** Checks a page of matches if a sweep is due. Says whether the sweep goes on. */
  async #sweepOn(): Promise<boolean> {
    const { cluster, backend } = this.#options;
    if (!this.#sweep && performance.now() < this.#sweepAt) return false;
    if (!this.#sweep) [this.#sweep, this.#sweepAt] = [{}, performance.now() + SWEEP.everyMs];
    const { groups, cursor } = await backend.scanGroups(groupName(cluster, '*', '*'), this.#sweep.cursor);
    await this.#settle(groups);
    this.#sweep = cursor ? { cursor } : undefined;
    return cursor !== undefined;
  }

  async #check(matches: readonly string[]): Promise<void> {
    const { cluster, backend } = this.#options;
    const names = matches.flatMap((match) => [groupName(cluster, 'Running', match), groupName(cluster, 'Lost', match)]);
    await this.#settle(await backend.readGroups(names));
  }

  /** Asks the worker about the groups' matches, and writes what has changed. */
  async #settle(all: readonly Group[]): Promise<void> {
    for (let start = 0; start < all.length; start += MATCHES_PER_CALL) {
      const groups = all.slice(start, start + MATCHES_PER_CALL);
      const matches = groups.map(({ name }) => readGroupName(name).match);
      const statuses = STATUSES.parse(await this.#options.link.call('readMatches', { matches }, CALL_MS));
      const changed: [Group, MatchStatus][] = [];
      for (const [place, group] of groups.entries()) {
        const status = statuses[place];
        if (!status || status.state === 'Undecided') this.sweepSoon();
        else if (status.state !== readGroupName(group.name).state) changed.push([group, status]);
      }
      await this.#apply(changed);
    }
  }

  #apply(changed: readonly (readonly [Group, MatchStatus])[]): Promise<void> {
    const now = this.#options.clock.now();
    const changes = changed.flatMap(([{ members }, status]) =>
      members.map((number) => [number, (entry: Entry) => withMatchStatus(entry, status, now)] as const),
    );
    return this.#options.writer.update(new Map(changes));
  }
}
