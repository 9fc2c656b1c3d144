import type { Writable } from 'node:stream';
import { Code, equals, type Kind, type Located, objectKey, present, UsherError } from '@usher/model';
import type { Applied, ListResult } from '@usher/protocol';
import type { Log } from '@usher/runtime';
import type { Directory } from '../clusters/directory.ts';
import type { Policies } from '../routing/policies.ts';
import { type ApplyRequest, applyItems } from './apply.ts';
import { NO_CLUSTER, type Scope, type Writer } from './home.ts';
import { ClusterStatuses } from './homes/cluster-statuses.ts';
import { ClusterStores } from './homes/cluster-stores.ts';
import { PolicyStore } from './homes/policy-store.ts';
import { listPage } from './list.ts';
import type { Filter } from './schemas.ts';
import { readVersion } from './tokens.ts';
import { Watches } from './watch/watches.ts';

interface ControlOptions {
  readonly clusters: Directory;
  readonly policies: Policies;
  readonly localCluster: string;
  readonly log: Log;
}

/** Names one object. Without a cluster, it is in the router's local one. */
export interface ObjectName {
  readonly cluster?: string;
  readonly namespace: string;
  readonly name: string;
}

/** The objects of the whole federation, wherever each kind is kept. Who may see or change them is not decided here. */
export class Control {
  readonly #homes;
  readonly #watches: Watches;
  readonly #localCluster: string;

  constructor({ clusters, policies, localCluster, log }: ControlOptions) {
    this.#homes = {
      cluster: new ClusterStores(clusters, log),
      control: new PolicyStore(policies),
      router: new ClusterStatuses(clusters, log),
    };
    this.#watches = new Watches(log);
    this.#localCluster = localCluster;
  }

  get watcherCount(): number {
    return this.#watches.count;
  }

  list(kind: Kind, filter: Filter, limit: number, token?: string): Promise<ListResult> {
    return listPage(this.#scopeOf(kind, filter), limit, token);
  }

  /** Gives the way to start writing events, which must be taken. Closing the output ends the watch. */
  async watch(
    kind: Kind,
    filter: Filter,
    { resourceVersion, patches = false }: { resourceVersion?: string; patches?: boolean } = {},
  ): Promise<(output: Writable) => void> {
    const after = resourceVersion ? readVersion(kind, resourceVersion) : undefined;
    return this.#watches.open({ scope: this.#scopeOf(kind, filter), after, patches });
  }

  async get(kind: Kind, { cluster, namespace, name }: ObjectName): Promise<Located> {
    const store = this.#storeOf(kind, cluster);
    const { home, selection } = this.#scopeOf(kind, { namespace, fieldSelector: [equals('metadata.name', name)] });
    const [entry] = (await home.list(store, { selection, limit: 1 })).entries;
    if (entry) return present(entry.object, entry.version, store);
    const key = kind.home === 'router' ? `${kind.kind}/${name}` : objectKey(kind.kind, namespace, name);
    throw new UsherError(Code.NotFound, `${store && `cluster ${store}: `}${key} does not exist`);
  }

  apply({
    cluster,
    ...request
  }: Omit<ApplyRequest, 'cluster' | 'writerOf'> & { cluster?: string }): Promise<Applied[]> {
    return applyItems({ ...request, cluster: cluster ?? this.#localCluster, writerOf: this.#writerOf });
  }

  /** With a version, only if the object is still at it. */
  delete(kind: Kind, { cluster, namespace, name }: ObjectName, version?: string): Promise<void> {
    const store = this.#storeOf(kind, cluster);
    return this.#writerOf(store).delete(store, { key: objectKey(kind.kind, namespace, name), version });
  }

  /** Ends every watch. */
  close(): void {
    this.#watches.close();
    this.#homes.router.close();
  }

  readonly #writerOf = (store: string): Writer => (store === NO_CLUSTER ? this.#homes.control : this.#homes.cluster);

  #storeOf({ home }: Kind, cluster = this.#localCluster): string {
    return home === 'cluster' ? cluster : NO_CLUSTER;
  }

  #scopeOf(kind: Kind, { cluster, namespace, labelSelector, fieldSelector = [] }: Filter): Scope {
    const fields = [...fieldSelector];
    if (namespace && kind.home !== 'router') fields.push(equals('metadata.namespace', namespace));
    if (cluster && kind.home === 'router') fields.push(equals('metadata.name', cluster));
    return {
      kind,
      home: this.#homes[kind.home],
      cluster: kind.home === 'cluster' ? cluster : undefined,
      selection: { kind: kind.kind, labels: labelSelector, fields },
    };
  }
}
