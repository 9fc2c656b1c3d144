import { SpareKeeper } from '@usher/capacity';
import { Code, type FleetCounts, objectKey, type SpareTarget, UsherError } from '@usher/model';
import { isSpareTarget, PLAN_MS, type SpareResult } from '@usher/protocol';
import { Condition, type Log, throttledWarn, type Warn } from '@usher/runtime';
import type { Store } from '@usher/store';
import { messageOf } from '@usher/util';
import { FleetSizer, type FleetSizerOptions } from './fleet-sizer.ts';
import { FleetTallies } from './fleet-tallies.ts';
import { SpareRecord } from './spare-record.ts';

/** Each change of size costs a Kubernetes cluster several requests, so its fleets are looked at less often. */
const PAUSE_MS = { own: 100, kubernetes: 500 };
/** A global fleet is given up once routers have left it out for this long. They learn of a deletion at different times. */
const RELEASE_MS = 3500;
/** A worker that has heard no router for this long goes by the record, since another worker may be hearing them. */
const UNHEARD_MS = 3500;
/** It acts on the record once no worker has written it for this long. */
const TAKE_OVER_MS = 3000;

export interface SpareControllerOptions extends FleetSizerOptions {
  readonly log: Log;
}

interface PlannedFleet {
  readonly namespace: string;
  readonly name: string;
  readonly replicas: number;
  /** The key of a global fleet that lists it. */
  readonly globalFleet: string;
}

/**
 * Keeps each fleet of a global fleet at its servers in use plus its spare. The worker that routers call does this, and
 * keeps the spares in a record. It does nothing at all in a cluster that has no global fleet.
 */
export class SpareController {
  readonly #store: Store;
  readonly #warn: Warn;
  readonly #sizer: FleetSizer;
  readonly #record: SpareRecord;
  readonly #pauseMs: number;
  /** By the global fleet's key. */
  #keepers = new Map<string, { keeper: SpareKeeper; namedAt: number }>();
  /** By the fleet's key. */
  #planned = new Map<string, PlannedFleet>();
  #tallies: FleetTallies | undefined;
  #recorded = { stamp: '', since: 0, readAt: Number.NEGATIVE_INFINITY, writtenAt: Number.NEGATIVE_INFINITY };
  #heardAt = Number.NEGATIVE_INFINITY;
  #running: Promise<void> | undefined;
  #isDue = false;
  readonly #changed = new Condition();
  #closed = false;

  constructor(options: SpareControllerOptions) {
    this.#store = options.store;
    this.#warn = throttledWarn(options.log);
    this.#sizer = new FleetSizer(options);
    this.#record = new SpareRecord(options.store);
    this.#pauseMs = options.listAutoscalers ? PAUSE_MS.kubernetes : PAUSE_MS.own;
  }

  get keepsSpare(): boolean {
    return this.#keepers.size > 0;
  }

  /** Takes a fleet's key, and returns the name of the global fleet by which this worker sizes it. */
  globalFleetOf(fleet: string): string | undefined {
    const planned = this.#planned.get(fleet);
    if (!planned || this.#sizer.problem(planned.namespace, planned.name)) return undefined;
    return planned.globalFleet.split('/').at(-1);
  }

  /** Resumes the spares that were recorded before a restart. The store must have loaded. */
  start(): void {
    this.#running ??= this.#run();
  }

  /** Takes all of one router's targets for this cluster. */
  async keep(targets: readonly SpareTarget[]): Promise<SpareResult> {
    if (!Array.isArray(targets) || !targets.every(isSpareTarget)) {
      throw new UsherError(Code.InvalidArgument, 'the spare targets are not valid');
    }
    if (!this.#isHeard && !(await this.#adoptRecord())) {
      throw new UsherError(Code.Unavailable, 'the worker cannot read the spares that it has recorded');
    }
    const now = performance.now();
    this.#heardAt = now;
    for (const target of targets) {
      const known = this.#keepers.get(target.globalFleet)?.keeper;
      known?.take(target, now);
      this.#keepers.set(target.globalFleet, { keeper: known ?? new SpareKeeper(target, now), namedAt: now });
    }
    for (const [key, { namedAt }] of this.#keepers) if (now - namedAt > RELEASE_MS) this.#keepers.delete(key);
    this.#markDue();
    this.start();
    return targets.map(({ globalFleet, namespace }) =>
      (this.#keepers.get(globalFleet)?.keeper.held.fleets ?? []).map(({ name, spare }) => ({
        ...this.#countsOf(namespace, name),
        spare,
        problem: this.#sizer.problem(namespace, name)?.slice(0, 500),
      })),
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#changed.notifyAll();
    await this.#running;
  }

  get #isHeard(): boolean {
    return performance.now() - this.#heardAt < UNHEARD_MS;
  }

  #markDue(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    this.#changed.notifyAll();
  }

  #countsOf(namespace: string, name: string): FleetCounts {
    this.#tallies ??= new FleetTallies(this.#store, () => this.#markDue());
    const { inUse, outOfService, ready, allocations, hosts, slots } = this.#tallies.of(
      objectKey('Fleet', namespace, name),
    );
    const size = this.#sizer.fleet(namespace, name)?.spec.replicas ?? 0;
    const ofHosts = hosts > 0 && { outOfService, slots: Math.max(slots, inUse - outOfService + ready) };
    return { inUse, ready, size, allocations, ...ofHosts };
  }

  async #run(): Promise<void> {
    while (!this.#closed) {
      this.#isDue = false;
      const isDone = await this.#pass().catch((caught) => {
        this.#warn('spare', { error: messageOf(caught) }, 'cannot size the fleets of global fleets');
        return false;
      });
      if (isDone && !this.keepsSpare) break;
      await this.#changed.until(() => this.#closed, this.#pauseMs);
      await this.#changed.until(() => this.#closed || this.#isDue, PLAN_MS - this.#pauseMs);
    }
    this.#tallies?.close();
    this.#tallies = this.#running = undefined;
  }

  /** Says whether the record and the keepers agree. */
  async #pass(): Promise<boolean> {
    const now = performance.now();
    if (!this.#isHeard) {
      const isCurrent = now - this.#recorded.readAt < PLAN_MS || (await this.#adoptRecord());
      if (isCurrent && (!this.keepsSpare || now - this.#recorded.since > TAKE_OVER_MS)) await this.#resize();
      return isCurrent;
    }
    await this.#resize();
    if (this.keepsSpare && now - this.#recorded.writtenAt < PLAN_MS) return false;
    this.#recorded.writtenAt = now;
    return this.#record.write([...this.#keepers.values()].map(({ keeper }) => keeper.held));
  }

  /** Replaces the keepers with those of the record, if that has changed. Says whether it could be read. */
  async #adoptRecord(): Promise<boolean> {
    const record = await this.#record.read();
    if (!record || this.#isHeard) return Boolean(record);
    const now = performance.now();
    this.#recorded.readAt = now;
    if (record.stamp === this.#recorded.stamp) return true;
    Object.assign(this.#recorded, { stamp: record.stamp, since: now });
    const keeperOf = (target: SpareTarget) => ({ keeper: new SpareKeeper(target, now), namedAt: now });
    this.#keepers = new Map(record.targets.map((target) => [target.globalFleet, keeperOf(target)]));
    return true;
  }

  async #resize(): Promise<void> {
    const namespaces = new Set([...this.#keepers.values()].map(({ keeper }) => keeper.namespace));
    await Promise.all([...namespaces].map((namespace) => this.#sizer.findRivals(namespace)));
    const before = this.#planned;
    this.#planned = new Map();
    for (const [globalFleet, { keeper }] of this.#keepers) {
      const { namespace } = keeper;
      for (const [name, size] of keeper.sizes((fleet) => this.#countsOf(namespace, fleet), performance.now())) {
        const key = objectKey('Fleet', namespace, name);
        // A fleet that several global fleets list gets the largest of their sizes.
        const replicas = Math.max(size, this.#planned.get(key)?.replicas ?? 0);
        this.#planned.set(key, { namespace, name, replicas, globalFleet });
      }
    }
    this.#tallies?.prune(new Set(this.#planned.keys()));
    await Promise.all(
      [...new Map([...before, ...this.#planned])].map(([key, { namespace, name }]) =>
        this.#sizer.setSize(namespace, name, this.#planned.get(key)?.replicas),
      ),
    );
  }
}
