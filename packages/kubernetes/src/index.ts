import { DEFAULT_NAMESPACE, type ScaleTargets } from '@usher/model';
import type { Log, Readiness } from '@usher/runtime';
import type { Backend } from '@usher/store';
import { KubernetesApi } from './api.ts';
import { KubernetesBackend } from './backend.ts';
import { Credentials } from './credentials.ts';
import { EventRecorder } from './events.ts';
import { Objects } from './objects.ts';
import { pathOf } from './paths.ts';
import { Records } from './records.ts';
import { scaleTargets } from './scale-targets.ts';
import { ownAnnotationBytes } from './translation.ts';

export interface KubernetesOptions {
  /** Opens the backend that keeps the cluster's records. It is not called if the kubeconfig is unusable. */
  readonly openRecords: () => Backend;
  /** In place of the usual kubeconfig or the pod's service account. */
  readonly kubeconfig?: string;
  /** Without them, the whole cluster. */
  readonly namespaces?: readonly string[];
  readonly log: Log;
}

/** What a worker needs to serve an Agones cluster. Closing the backend closes all of it. */
export interface KubernetesCluster {
  readonly backend: Backend;
  readonly scaleTargets: ScaleTargets;
  readonly readOnly: string;
  readonly shutDownOnUndo: true;
  readonly ownAnnotationBytes: typeof ownAnnotationBytes;
  readonly warnings: () => Readiness['problems'];
}

export function connectKubernetes({ openRecords, kubeconfig, namespaces, log }: KubernetesOptions): KubernetesCluster {
  const credentials = new Credentials(kubeconfig);
  // Asking for a server that does not exist is the cheapest request that goes through credentials, RBAC and etcd.
  const probePath = pathOf('GameServer', namespaces?.[0] ?? DEFAULT_NAMESPACE, 'usher-probe');
  const api = new KubernetesApi(credentials, probePath, log);
  const objects = new Objects(api, namespaces, log);
  const records = new Records(openRecords());
  return {
    backend: new KubernetesBackend({ api, objects, records, events: new EventRecorder(api, log) }),
    scaleTargets: scaleTargets(api, namespaces),
    readOnly: 'Agones runs the game servers and fleets of this Kubernetes cluster: manage them with kubectl',
    shutDownOnUndo: true,
    ownAnnotationBytes,
    warnings: () => ({
      'kubernetes-credentials': credentials.problem,
      'kubernetes-watch': objects.lag,
      'kubernetes-updates': objects.updates.problem,
    }),
  };
}
