import type { Forwarding, Target } from '@usher/model';
import type { BreakerState, Cluster } from '@usher/protocol';
import type { Clock } from '../clock.ts';
import { Forwarder, type ForwarderOptions } from './forwarder.ts';

const REFRESH_MS = 1000;
const BEST_FIRST: readonly BreakerState[] = ['closed', 'half-open', 'open'];

/** Keeps a forwarder for each set of endpoints that policies name, and none beyond those. */
export class Forwarders {
  readonly #options: ForwarderOptions;
  readonly #forwarders = new Map<string, Forwarder>();

  constructor(options: ForwarderOptions, clock: Clock, wanted: () => readonly Target[]) {
    this.#options = options;
    clock.onTick(() => {
      const inUse = new Set(wanted().map(({ cluster, forwarding }) => forwarding && this.get(cluster, forwarding)));
      for (const [key, forwarder] of this.#forwarders) {
        if (inUse.has(forwarder)) void forwarder.refresh();
        else this.#close(key);
      }
    }, REFRESH_MS);
  }

  get(cluster: string, forwarding: Forwarding): Forwarder {
    const key = `${cluster} ${forwarding.endpoints} ${forwarding.secretName} ${forwarding.serverCa}`;
    const forwarder = this.#forwarders.get(key) ?? new Forwarder(cluster, forwarding, this.#options);
    this.#forwarders.set(key, forwarder);
    return forwarder;
  }

  clusterNames(): string[] {
    return [...this.#forwarders.values()].map(({ cluster }) => cluster);
  }

  /** The part of a cluster's status that its endpoints decide, if it has any. */
  describe(cluster: string): Partial<Cluster['status']> {
    const forwarders = [...this.#forwarders.values()].filter((forwarder) => forwarder.cluster === cluster);
    const works = ({ hasSecret, endpoints }: Forwarder) =>
      hasSecret && endpoints.some(({ down, fault }) => !down && !fault);
    const endpoints = forwarders.flatMap(({ endpoints, secretProblem }) =>
      endpoints.map(({ address, breaker, down, fault }) => ({
        address,
        breaker: breaker.state,
        fault: secretProblem ?? down ?? fault,
      })),
    );
    if (endpoints.length === 0) return {};
    return {
      health: forwarders.some(works) ? 'healthy' : 'failing',
      breaker: BEST_FIRST.find((state) => endpoints.some(({ breaker }) => breaker === state)),
      fault: endpoints.find(({ fault }) => fault)?.fault,
      endpoints,
    };
  }

  close(): void {
    for (const key of this.#forwarders.keys()) this.#close(key);
  }

  #close(key: string): void {
    for (const endpoint of this.#forwarders.get(key)?.endpoints ?? []) endpoint.close();
    this.#forwarders.delete(key);
  }
}
