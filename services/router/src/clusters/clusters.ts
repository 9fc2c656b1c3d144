import { SYNTAX } from '@usher/model';
import { clusterOfHeartbeat, HEARTBEAT_MS, isHeartbeat, SUBJECTS } from '@usher/protocol';
import { throttledWarn } from '@usher/runtime';
import { Cluster, type ClusterOptions } from './cluster.ts';

const MAX_CLUSTERS = 1000;
/** A cluster that no policy names is still reported as unreachable for this long after its last heartbeat. */
const REMEMBER_MS = 600_000;

/** Every cluster that has been heard from or asked for. */
export class Clusters {
  readonly #options: ClusterOptions;
  readonly #clusters = new Map<string, Cluster>();
  #deafUntil = 0;

  constructor(options: Omit<ClusterOptions, 'isWarm'>, onHeartbeat: (cluster: Cluster) => void) {
    const { bus, clock, log } = options;
    this.#options = { ...options, isWarm: () => this.warm };
    const warn = throttledWarn(log);
    bus.subscribe(SUBJECTS.allHeartbeats, (message, subject) => {
      const name = clusterOfHeartbeat(subject);
      const known = this.#clusters.has(name) || (this.#clusters.size < MAX_CLUSTERS && !SYNTAX.cluster(name));
      if (!known || !isHeartbeat(message)) return warn('heartbeat', { subject }, 'ignored a heartbeat');
      const cluster = this.get(name);
      cluster.hear(message);
      onHeartbeat(cluster);
    });
    clock.onTick(() => {
      if (bus.problem && !this.warm) this.#deafUntil = clock.listened;
      for (const cluster of this.#clusters.values()) cluster.check();
    });
    clock.onTick(() => {
      for (const { roster } of this.#clusters.values()) roster.forgetOld();
    }, 1000);
  }

  /** Whether every running worker has had time to be heard since the router first connected. */
  get warm(): boolean {
    return this.#options.clock.listened - this.#deafUntil > HEARTBEAT_MS * 1.3;
  }

  /** Keeps the cluster from now on, so the name must not come from a caller. */
  get(name: string): Cluster {
    let cluster = this.#clusters.get(name);
    if (!cluster) {
      cluster = new Cluster(name, this.#options);
      this.#clusters.set(name, cluster);
    }
    return cluster;
  }

  find(name: string): Cluster | undefined {
    return this.#clusters.get(name);
  }

  heard(): string[] {
    const since = this.#options.clock.listened - REMEMBER_MS;
    return [...this.#clusters.values()]
      .filter(({ roster }) => (roster.heardAt ?? since) > since)
      .map(({ name }) => name);
  }

  close(): void {
    for (const { breaker } of this.#clusters.values()) breaker.stop();
  }
}
