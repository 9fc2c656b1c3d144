import { isIPv6 } from 'node:net';
import { DEFAULT_NAMESPACE, DEFAULTS } from '@usher/model';
import type { Api, Router } from '@usher/router';
import { closeOnSignal, createLog } from '@usher/runtime';
import type { DevFlags } from '../commands/dev.ts';
import { DEMO_LOCAL_CLUSTER, DEMO_SUMMARY, demoObjects, recycleServers } from '../dev/demo.ts';
import { startFederation } from '../dev/federation.ts';
import { loadManifests } from '../manifest-files.ts';
import { print } from '../output.ts';
import { openFrontDoor, routingOptions } from './front-door.ts';

function welcome(router: Router, { httpPort, grpcPort }: Api, { host, filename }: DevFlags): string[] {
  const address = isIPv6(host) ? `[${host}]` : host;
  const url = `http://${address}:${httpPort}`;
  const namespace = router.policies.all()[0]?.policy.metadata.namespace;
  const request = {
    namespace: namespace ?? DEFAULT_NAMESPACE,
    multiClusterSetting: namespace ? { enabled: true } : undefined,
  };
  return [
    '',
    'Usher is running, in memory.',
    `  Clusters  ${filename ? router.clusters.names().join(', ') : DEMO_SUMMARY}`,
    `  REST      ${url}`,
    `  gRPC      ${address}:${grpcPort}`,
    '',
    'Ask for a game server:',
    '',
    `  curl ${url}/gameserverallocation -d '${JSON.stringify(request)}'`,
    '',
  ];
}

export async function runDev(flags: DevFlags): Promise<void> {
  const log = createLog(flags.logLevel);
  const files = flags.filename;
  const objects = files ? await loadManifests(files) : demoObjects();
  const localCluster = files ? DEFAULTS.localCluster : DEMO_LOCAL_CLUSTER;
  const { router, clusters, close } = await startFederation(objects, { ...routingOptions(flags), localCluster, log });
  if (!files) for (const { backend } of clusters.values()) await recycleServers(backend, log);
  const api = await openFrontDoor(router, flags);
  closeOnSignal(log, async () => {
    await api.close();
    await close();
  });
  log.info({ host: flags.host, httpPort: api.httpPort, grpcPort: api.grpcPort }, 'router started');
  print(welcome(router, api, flags));
}
