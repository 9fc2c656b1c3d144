import type { Bus } from '@usher/bus';
import { DEFAULT_NAMESPACE, DEFAULTS, type Forwarding, type Resource } from '@usher/model';
import { CLAIM_MS } from '@usher/protocol';
import { type Log, Metrics, type Readiness, type Tracer } from '@usher/runtime';
import { measureBackend, type Store } from '@usher/store';
import { AllocationService } from './allocation-service.ts';
import { Admission } from './api/admission.ts';
import { AllocationHandlers } from './api/handlers.ts';
import { Clock } from './clock.ts';
import { ClusterStatusView } from './cluster-status-view.ts';
import { WorkerClusters } from './clusters/clusters.ts';
import { Forwarders } from './endpoints/forwarders.ts';
import { KeyStore } from './ledger/key-store.ts';
import { Ledger } from './ledger/ledger.ts';
import { LedgerWaits } from './ledger/ledger-waits.ts';
import { LocalLedger } from './ledger/local-ledger.ts';
import { release } from './ledger/release.ts';
import { Peers } from './peers/peers.ts';
import { SettingsLoans } from './peers/settings-loans.ts';
import { BuildSplitter } from './routing/builds.ts';
import { ClaimSender } from './routing/claims.ts';
import { Drains, drainOf } from './routing/drains.ts';
import { GlobalFleets } from './routing/global-fleets.ts';
import { Policies } from './routing/policies.ts';
import type { PolicyFiles } from './routing/policy-files.ts';
import { WaitingRoom } from './routing/waiting.ts';
import { measureRouter } from './telemetry/gauges.ts';
import { RouterTelemetry } from './telemetry/telemetry.ts';
import { UndoQueue } from './undos/undo-queue.ts';

const FINISH_MS = 15_000;
const FLUSH_MS = 2000;
const RESTORE_MS = 100;
/** A router that can forward waits this long for NATS before it reports ready without it. */
const NATS_WAIT_MS = 700;

export interface RouterOptions extends Partial<Omit<typeof DEFAULTS, 'grantTtlMs'>> {
  readonly bus: Bus;
  /** Policies, drains, request keys and pending undos. */
  readonly control: Store;
  readonly log: Log;
  /** In place of the policies in the control store. */
  readonly policyFiles?: PolicyFiles;
  readonly localForwarding?: Forwarding;
  readonly secretsDir?: string;
  readonly tracer?: Tracer;
}

/** A router without its APIs: the parts, wired together. */
export class Router {
  readonly log: Log;
  readonly bus: Bus;
  readonly localCluster: string;
  readonly policies: Policies;
  readonly globalFleets: GlobalFleets;
  readonly drains: Drains;
  readonly clusters: ClusterStatusView;
  readonly allocations: AllocationService;
  readonly handlers: AllocationHandlers;
  readonly waitingRoom = new WaitingRoom();
  readonly metrics = new Metrics();
  readonly telemetry: RouterTelemetry;
  readonly admission: Admission;
  readonly #options: RouterOptions;
  readonly #clock = new Clock();
  readonly #workers: WorkerClusters;
  readonly #forwarders: Forwarders;
  readonly #keys: KeyStore;
  readonly #local: LocalLedger | undefined;
  readonly #peers: Peers;
  readonly #loans: SettingsLoans;
  readonly #undos: UndoQueue;
  readonly #stopping = new AbortController();

  constructor(given: RouterOptions) {
    const options = { ...DEFAULTS, ...given, clock: this.#clock };
    const { bus, control, log, clock, policyFiles, localCluster, localForwarding } = options;
    const { waitingRoom } = this;
    const replan = () => waitingRoom.replan();
    const readOnly = policyFiles && `this router takes its policies from the files in ${policyFiles.folder}`;
    const policies = new Policies(
      { store: policyFiles?.store ?? control, readOnly, localCluster, localForwarding, log },
      replan,
    );
    const drains = new Drains(control, log, replan);
    clock.onTick(() => void drains.restoreLost(), RESTORE_MS);
    this.globalFleets = new GlobalFleets(policies.store, log);
    clock.onTick(() => void this.globalFleets.restoreLost(), RESTORE_MS);
    const clusters = new WorkerClusters(options, (cluster) => waitingRoom.advance(cluster));
    const targets = () => [policies.local(DEFAULT_NAMESPACE), ...policies.all().map(({ target }) => target)];
    const forwarders = new Forwarders(options, clock, targets);
    const keys = new KeyStore(options);
    const onWasted = (cluster: string, reason: string) => this.telemetry.wasted(cluster, reason);
    const undos = new UndoQueue({ control, clusters, clock, log, onWasted });
    const peers = new Peers({ bus, clock, log, epoch: () => (this.#redisProblem ? undefined : keys.epoch) });
    this.#loans = new SettingsLoans({ bus, clock, log, control, peers, inForce: () => this.#storedSettings() });
    const waits = new LedgerWaits({ ...options, keys, isLedgerElsewhere: () => peers.mayHaveLedger });
    const local = waits.mayBypass ? new LocalLedger({ keys, undos, clock, log }) : undefined;
    const ledger = new Ledger({ keys, waits, local, undos, clock });
    clock.onTick(() => waitingRoom.advance());
    const claims = new ClaimSender(waitingRoom);
    clock.onTick(() => claims.send(), CLAIM_MS);

    this.admission = new Admission({
      clock,
      countAhead: (namespace, priority) => this.allocations.countAhead(namespace, priority),
      onRefusal: (namespace) => this.telemetry.shed(namespace),
    });
    this.allocations = new AllocationService({
      clock,
      ledger,
      undos,
      builds: new BuildSplitter(this.globalFleets),
      routing: {
        clock,
        delay: this.admission,
        policies,
        drained: drains.clusters,
        waitingRoom,
        workersOf: (cluster) => clusters.get(cluster),
        destinationOf: ({ cluster, forwarding }) =>
          forwarding ? forwarders.get(cluster, forwarding) : clusters.get(cluster),
      },
    });
    this.clusters = new ClusterStatusView({ bus, clock, clusters, forwarders, policies, drains, undos });
    this.telemetry = new RouterTelemetry({
      ...options,
      metrics: this.metrics,
      clusters: this.clusters,
      allocations: this.allocations,
    });
    measureRouter(this.metrics, this);
    this.metrics.gauge(
      'usher_keys_unsaved',
      'Keys served or released without the ledger, and not yet written there',
      () => [[{}, local?.memory.unsavedCount ?? 0]],
    );
    measureBackend(this.metrics, control.backend);
    const isCluster = (name: string) => name === localCluster || this.clusters.names().includes(name);
    this.handlers = new AllocationHandlers({
      allocations: this.allocations,
      admission: this.admission,
      telemetry: this.telemetry,
      release: (target) => release(target, { keys, waits, local, undos, isCluster }),
    });
    this.log = log;
    this.bus = bus;
    this.localCluster = localCluster;
    this.policies = policies;
    this.drains = drains;
    this.#options = given;
    this.#workers = clusters;
    this.#forwarders = forwarders;
    this.#keys = keys;
    this.#local = local;
    this.#peers = peers;
    this.#undos = undos;
  }

  /** The time that all routers agree on. */
  now(): number {
    return this.#options.control.now();
  }

  /** It is aborted when the router begins to stop. */
  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  /**
   * A router is ready while it can serve anything. Once it has its policies it can route without Redis, and it can
   * forward to Agones endpoints without NATS.
   */
  readiness(): Readiness {
    const { bus, policyFiles } = this.#options;
    const canForward = this.policies.hasForwarding && this.#clock.activeMs > NATS_WAIT_MS;
    const started = this.policies.loaded && (this.#workers.warm || canForward);
    const router = this.stopping.aborted ? 'stopping' : started ? undefined : 'starting';
    const problems = {
      router,
      nats: bus.problem,
      redis: this.#redisProblem,
      overload: this.admission.problem,
      policies: policyFiles?.problem ?? this.#loans.problem ?? this.policies.problem,
      clusters: this.#workers.splitProblem,
      routers: this.#peers.problem,
    };
    return { ready: !router && (!bus.problem || canForward), problems };
  }

  /** Reports not ready, and sends away the requests and watches that would not end by themselves. */
  beginStopping(): void {
    this.#stopping.abort();
    this.waitingRoom.close();
  }

  /** Finishes the requests in flight, saves their undos, and closes its store and its bus. */
  async close(): Promise<void> {
    this.beginStopping();
    await this.allocations.idle(FINISH_MS);
    await this.#local?.memory.flush(FLUSH_MS);
    await this.#undos.flush(FLUSH_MS);
    this.#peers.leave();
    this.#clock.stop();
    this.#workers.close();
    this.#forwarders.close();
    const { bus, control, policyFiles } = this.#options;
    await Promise.all([bus.close(), control.close(), policyFiles?.close()]);
  }

  get #redisProblem(): string | undefined {
    return this.#keys.problem ?? this.#options.control.backend.health?.writeProblem;
  }

  /** The settings that the control store holds or has lost. Those in this router's files are not the others' concern. */
  #storedSettings(): Resource[] {
    const { control, policyFiles } = this.#options;
    const routedBy = policyFiles
      ? ['GameServerAllocationPolicy', 'GlobalFleet']
          .flatMap((kind) => control.getByIndex('kind', kind))
          .map(({ object }) => object)
      : [...this.policies.all().map(({ policy }) => policy), ...this.globalFleets.all.values()];
    return [...routedBy, ...[...this.drains.clusters].map(drainOf)];
  }
}
