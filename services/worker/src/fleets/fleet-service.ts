import type { Bus, Handlers } from '@usher/bus';
import { actingAutoscaler, warnOfIgnoredFields } from '@usher/fleet';
import { type AnyAutoscaler, cordonOf, isAutoscaler, isFleet, isHost, keyOf, type Located } from '@usher/model';
import type { FleetSupply } from '@usher/protocol';
import type { Log } from '@usher/runtime';
import { checkWritable, type Store } from '@usher/store';
import type { StoreCalls } from '../store-calls.ts';
import { AgonesSupply } from './agones-supply.ts';
import { FleetController } from './fleet-controller.ts';
import { FleetIndex, fleetKey, ownerKeyOf } from './fleet-index.ts';
import { HOST_WATCH, readHostMessage, SERVER_EVENTS } from './host-messages.ts';
import { HOST_TIMEOUTS, HostMonitor, type HostTimeouts } from './host-monitor.ts';
import { hearHost } from './host-reports.ts';
import { HostWatches } from './host-watches.ts';
import { LogReader } from './log-reader.ts';
import { deleteObject, setCordon } from './operations.ts';
import { silencePredecessors } from './predecessors.ts';
import { applyServerEvents } from './server-events.ts';

export interface FleetServiceOptions {
  readonly cluster: string;
  readonly bus: Bus;
  readonly store: Store;
  readonly log: Log;
  /** Takes a fleet's key, and returns the name of the global fleet that sizes it, if one does. */
  readonly globalFleetOf?: (fleet: string) => string | undefined;
  /** Why objects cannot be written. Something else then keeps the cluster's fleets. */
  readonly readOnly?: string;
  readonly hostTimeouts?: HostTimeouts;
}

type BaseCalls = StoreCalls & Pick<Handlers, 'scale'>;

/** Everything that a worker does for fleets and their hosts. */
export class FleetService {
  readonly #options: FleetServiceOptions;
  readonly #index: FleetIndex;
  readonly #watches: HostWatches;
  readonly #agones = new AgonesSupply();
  #controller: FleetController | undefined;
  #monitor: HostMonitor | undefined;

  constructor(options: FleetServiceOptions) {
    this.#options = options;
    this.#index = new FleetIndex(options.store);
    this.#watches = new HostWatches(options.store, this.#index);
  }

  /** Starts keeping the fleets or, if Agones does that, following them. The store must have loaded. */
  start(): void {
    const { store, readOnly, hostTimeouts: timeouts = HOST_TIMEOUTS } = this.#options;
    if (readOnly) {
      store.follow((event) => this.#agones.take(event));
      return;
    }
    const parts = { ...this.#options, index: this.#index, timeouts };
    this.#controller = new FleetController(parts);
    this.#monitor = new HostMonitor({ ...parts, controller: this.#controller });
  }

  /** While this is true, no server may be handed out before `rollCall` has ended. */
  get needsRollCall(): boolean {
    return this.#monitor?.needsRollCall ?? false;
  }

  async rollCall(): Promise<void> {
    await this.#monitor?.rollCall();
  }

  supply(): FleetSupply[] {
    return (this.#controller ?? this.#agones).supply();
  }

  /** The calls that hosts make. */
  hostCalls(): Pick<Handlers, 'hostAlive' | 'hostWatch' | 'serverEvents'> {
    const { store, readOnly } = this.#options;
    const writable = <T>(params: T): T => {
      checkWritable(readOnly);
      return params;
    };
    return {
      hostAlive: async (params) => hearHost(store, writable(params)),
      hostWatch: async (params) => {
        const request = readHostMessage(HOST_WATCH, writable(params));
        if (request.starting) await silencePredecessors({ ...this.#options, index: this.#index }, request);
        return this.#watches.watch(request);
      },
      serverEvents: async (params) =>
        applyServerEvents(store, this.#index, readHostMessage(SERVER_EVENTS, writable(params))),
    };
  }

  /** The calls that operators make. Each change is answered only once it has taken effect on its fleet. */
  operatorCalls(base: BaseCalls): BaseCalls & Pick<Handlers, 'delete' | 'cordon' | 'readLog'> {
    const { store, readOnly } = this.#options;
    const index = this.#index;
    const logs = new LogReader({ ...this.#options, index });
    const settle = (fleets: readonly string[]) => this.#controller?.settle(fleets);
    return {
      ...base,
      readLog: (request) => logs.read(request),
      list: async (params) => {
        const page = await base.list(params);
        if (params.selection.kind !== 'Host') return page;
        const entries = page.entries.map(({ object, ...entry }) => ({
          ...entry,
          object: (isHost(object) && this.#monitor?.withLastHeard(object)) || object,
        }));
        return { ...page, entries };
      },
      apply: async (params) => {
        const results = await base.apply(params);
        if (!params.dryRun) await settle(params.items.flatMap((item) => ownerKeyOf(item) ?? []));
        return results.map((result, place) => ({ ...result, warnings: this.#warningsFor(params.items[place]) }));
      },
      delete: async (params) => {
        checkWritable(readOnly);
        await deleteObject(store, index, params);
        // The deletion stands even if the backend has failed since.
        await store.sync().catch(() => {});
        if (params.key.startsWith('Fleet/')) await settle([params.key]);
        return null;
      },
      scale: async (request) => {
        const result = await base.scale(request);
        if (request.kind !== 'fleet') return result;
        const key = fleetKey(request.namespace, request.name);
        await settle([key]);
        return { ...result, warnings: this.#overriddenSize(key) };
      },
      cordon: async (request) => {
        checkWritable(readOnly);
        const result = await setCordon(store, index, request);
        await settle(index.fleetsOf(cordonOf(result.nodeName)));
        return result;
      },
    };
  }

  /** Stops keeping the fleets. Hosts go on hearing of their servers until `endWatches`. */
  async close(): Promise<void> {
    await Promise.all([this.#monitor?.close(), this.#controller?.close()]);
  }

  endWatches(): void {
    this.#watches.close();
  }

  #warningsFor(item: Located | undefined): string[] | undefined {
    if (isAutoscaler(item)) {
      const reason = this.#options.store.get<AnyAutoscaler>(keyOf(item))?.object.status?.reason;
      return reason ? [`it cannot scale, since ${reason}`] : undefined;
    }
    if (!isFleet(item)) return undefined;
    const overridden = item.spec.replicas === undefined ? undefined : this.#overriddenSize(keyOf(item));
    const warnings = [...warnOfIgnoredFields(item), ...(overridden ?? [])];
    return warnings.length > 0 ? warnings : undefined;
  }

  #overriddenSize(fleet: string): string[] | undefined {
    const name = actingAutoscaler(this.#index.autoscalersOf(fleet))?.metadata.name;
    if (!name) {
      const sizer = this.#options.globalFleetOf?.(fleet);
      return sizer
        ? [`globalfleet/${sizer} sets this fleet's size and overrides its replicas; change its minReady instead`]
        : undefined;
    }
    return [`fleetautoscaler/${name} sets this fleet's size and overrides its replicas; change the autoscaler instead`];
  }
}
