import { SUBJECTS } from '@usher/protocol';
import { PolicyFiles, Router } from '@usher/router';
import { closeOnSignal, createLog, sleep, startTracing } from '@usher/runtime';
import { Store } from '@usher/store';
import type { RouterFlags } from '../commands/router.ts';
import { connectBus, connectRedis } from './connections.ts';
import { openFrontDoor, routingOptions } from './front-door.ts';

export async function runRouter(flags: RouterFlags): Promise<void> {
  const { localCluster, localEndpoint: endpoints, localSecret, secretsDir } = flags;
  const log = createLog(flags.logLevel);
  const tracer = await startTracing('usher-router', flags.otlpEndpoint, log);
  const router = new Router({
    ...routingOptions(flags),
    policyFiles: flags.policies === undefined ? undefined : await PolicyFiles.open(flags.policies, log),
    bus: connectBus(flags, SUBJECTS.routerInbox, log),
    control: new Store(connectRedis(flags, 'control', log), log),
    log,
    tracer,
    localCluster,
    localForwarding: endpoints && { endpoints, secretName: localSecret ?? (secretsDir && localCluster) },
    serveWithoutLedgerAfterMs: flags.serveWithoutLedgerAfter,
  });
  const api = await openFrontDoor(router, flags);
  closeOnSignal(log, async () => {
    router.beginStopping();
    await sleep(flags.shutdownDelay);
    await api.close();
    await router.close();
    await tracer?.close();
  });
  log.info({ host: flags.host, httpPort: api.httpPort, grpcPort: api.grpcPort }, 'router started');
}
