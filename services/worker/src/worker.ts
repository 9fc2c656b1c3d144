import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { type Bus, type Handlers, serveCalls } from '@usher/bus';
import { DEFAULTS, type ScaleTargets } from '@usher/model';
import type { AttemptParams, AttemptResult, UndoParams, UndoResult } from '@usher/protocol';
import { type Log, Metrics, nextTurn, type Readiness, sleep, type Tracer } from '@usher/runtime';
import { measureBackend, type Store } from '@usher/store';
import { Allocator, type ClusterRules } from './allocator.ts';
import { FleetService } from './fleets/fleet-service.ts';
import { fleetTarget } from './fleets/fleet-target.ts';
import type { HostTimeouts } from './fleets/host-monitor.ts';
import { HeartbeatPublisher } from './heartbeat-publisher.ts';
import { MatchTracker } from './match-tracker.ts';
import { Scaler } from './scaler.ts';
import { SpareController } from './spare/spare-controller.ts';
import { storeCalls } from './store-calls.ts';
import { WorkerTelemetry } from './telemetry.ts';

/** How long a stopping worker goes on serving, for attempts sent before routers heard that it is leaving. */
const LINGER_MS = 150;

export interface WorkerOptions extends ClusterRules {
  readonly cluster: string;
  readonly bus: Bus;
  readonly store: Store;
  readonly log: Log;
  readonly tracer?: Tracer;
  readonly grantTtlMs?: number;
  /** Why objects cannot be applied to this cluster. */
  readonly readOnly?: string;
  /** Gives the problems that /ready names although the worker goes on serving. */
  readonly warnings?: () => Readiness['problems'];
  /** What can be scaled, besides or in place of the store's own fleets. */
  readonly scaleTargets?: ScaleTargets;
  readonly hostTimeouts?: HostTimeouts;
}

/** One cluster's allocator on the bus. It is heard of and answers only once its store has loaded. */
export class Worker {
  readonly id = `${hostname()
    .replace(/[^\w-]/g, '-')
    .slice(0, 63)}-${randomBytes(3).toString('hex')}`;
  readonly metrics = new Metrics().measureReadiness(this);
  readonly #options: WorkerOptions;
  readonly #telemetry: WorkerTelemetry;
  readonly #allocator: Allocator;
  readonly #heartbeats: HeartbeatPublisher;
  readonly #fleets: FleetService;
  readonly #scaler: Scaler;
  readonly #spare: SpareController;
  #started = false;
  #stopServing: (() => Promise<void>) | undefined;
  #closed = false;

  constructor(options: WorkerOptions) {
    const { cluster, bus, store, grantTtlMs = DEFAULTS.grantTtlMs } = options;
    this.#options = options;
    this.#telemetry = new WorkerTelemetry({ ...options, metrics: this.metrics });
    measureBackend(this.metrics, store.backend);
    this.#allocator = new Allocator(store, grantTtlMs, options);
    this.#fleets = new FleetService({ ...options, globalFleetOf: (fleet) => this.#spare.globalFleetOf(fleet) });
    const targets = { fleet: options.readOnly ? undefined : fleetTarget(store), ...options.scaleTargets };
    this.#scaler = new Scaler(targets);
    this.#spare = new SpareController({
      ...options,
      scaler: this.#scaler,
      listAutoscalers: targets.fleet?.listAutoscalers,
    });
    this.#heartbeats = new HeartbeatPublisher({
      bus,
      store,
      cluster,
      worker: this.id,
      fleets: this.#fleets,
      spare: this.#spare,
    });
    void this.#start();
  }

  readiness(): Readiness {
    const { bus, store, warnings } = this.#options;
    const problems = {
      nats: bus.problem,
      [store.backend.name]: store.failure?.reason ?? store.backend.health?.writeProblem,
      worker: this.#closed ? 'stopping' : this.#started ? undefined : 'starting',
    };
    return { ready: Object.values(problems).every((problem) => !problem), problems: { ...problems, ...warnings?.() } };
  }

  /** Hands over to other workers, answers what it has begun, and closes its store and its bus. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#heartbeats.leave();
    await Promise.all([sleep(LINGER_MS), this.#fleets.close(), this.#spare.close()]);
    await this.#stopServing?.();
    await this.#options.store.close();
    // There may be no other worker to tell hosts of the last grants.
    this.#fleets.endWatches();
    await nextTurn();
    await this.#options.bus.close();
  }

  async #start(): Promise<void> {
    const { cluster, bus, store, log, readOnly } = this.#options;
    while (!this.#closed && !(await store.until(() => store.position !== undefined, 1000)));
    if (this.#closed) return;
    const scaler = this.#scaler;
    const matches = new MatchTracker(store);
    this.#fleets.start();
    this.#spare.start();
    const handlers: Handlers = {
      allocate: (attempt) => this.#allocate(attempt),
      undo: (name) => this.#undo(name),
      ping: async () => null,
      claim: async (list) => {
        this.#allocator.claims.set(list);
        return null;
      },
      ...this.#fleets.hostCalls(),
      ...this.#fleets.operatorCalls({
        scale: (request) => scaler.scale(request),
        ...storeCalls(store, { readOnly, afterWrite: () => this.#heartbeats.announceOpenings() }),
      }),
      matchChanges: async ({ cursor }) => matches.changesAfter(cursor),
      readMatches: (params) => matches.read(params.matches),
      readScale: (name) => scaler.read(name),
      keepSpare: ({ targets }) => this.#spare.keep(targets),
    };
    this.#stopServing = serveCalls(bus, { cluster, worker: this.id }, handlers);
    await this.#fleets.rollCall();
    if (this.#closed) return;
    this.#started = true;
    log.info({ cluster, worker: this.id }, 'worker started');
    await this.#heartbeats.start();
  }

  async #allocate(attempt: AttemptParams): Promise<AttemptResult> {
    const progress = this.#telemetry.follow(attempt);
    if (this.#fleets.needsRollCall) await this.#fleets.rollCall();
    const result = await this.#allocator.allocate(attempt, progress.onGrant);
    this.#heartbeats.announceOpenings();
    this.#telemetry.settled(attempt, result, progress);
    return result;
  }

  async #undo(name: UndoParams): Promise<UndoResult> {
    const undone = await this.#allocator.undo(name);
    this.#heartbeats.announceOpenings();
    this.#telemetry.undone(name, undone);
    return undone;
  }
}
