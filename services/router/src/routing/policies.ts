import { isPolicy, matchesLabels, type Policy, type Requirement, type Target, targetOf, targetsOf } from '@usher/model';
import type { Store } from '@usher/store';

const MAX_CACHED = 1000;

export interface PolicyOptions {
  readonly store: Store;
  /** Why policies cannot be changed through the API. */
  readonly readOnly?: string;
  readonly localCluster: string;
  /** The Agones allocator that stands for the local cluster. */
  readonly localForwarding?: Target['forwarding'];
}

/** The policies of all namespaces, as the clusters that they offer. */
export class Policies {
  readonly store: Store;
  readonly readOnly: string | undefined;
  readonly #options: PolicyOptions;
  readonly #policies = new Map<string, Policy>();
  readonly #cache = new Map<string, readonly Target[]>();

  constructor(options: PolicyOptions, onChange: () => void) {
    this.store = options.store;
    this.readOnly = options.readOnly;
    this.#options = options;
    options.store.follow(({ key, after }) => {
      if (isPolicy(after?.object)) this.#policies.set(key, after.object);
      else if (!this.#policies.delete(key)) return;
      this.#cache.clear();
      onChange();
    });
  }

  get loaded(): boolean {
    return this.store.position !== undefined;
  }

  /** Where a request goes when multi-cluster is off. */
  local(namespace: string): Target {
    const { localCluster: cluster, localForwarding: forwarding } = this.#options;
    return { cluster, namespace, region: cluster, priority: 0, weight: 1, forwarding };
  }

  /** The clusters that a namespace's matching policies offer, each once. */
  targets(namespace: string, selector: readonly Requirement[]): readonly Target[] {
    const key = selector.length === 0 ? namespace : JSON.stringify([namespace, selector]);
    let targets = this.#cache.get(key);
    if (!targets) {
      const matching = [...this.#policies.values()].filter(
        ({ metadata }) => metadata.namespace === namespace && matchesLabels(metadata.labels, selector),
      );
      targets = targetsOf(matching, this.#options.localCluster).map((target) => this.#withForwarding(target));
      if (this.#cache.size >= MAX_CACHED) this.#cache.clear();
      if (targets.length > 0) this.#cache.set(key, targets);
    }
    return targets;
  }

  all(): { policy: Policy; target: Target }[] {
    return [...this.#policies.values()].map((policy) => ({
      policy,
      target: this.#withForwarding(targetOf(policy, this.#options.localCluster)),
    }));
  }

  #withForwarding(target: Target): Target {
    const { localCluster, localForwarding } = this.#options;
    const standsIn = localForwarding && !target.forwarding && target.cluster === localCluster;
    return standsIn ? { ...target, forwarding: localForwarding } : target;
  }
}
