import { type AddressInfo, isIPv6 } from 'node:net';
import { promisify } from 'node:util';
import { ServerCredentials } from '@grpc/grpc-js';
import { Code, messageOf, UsherError } from '@usher/model';
import { sleep } from '@usher/runtime';
import type { Router } from '../router.ts';
import type { RequestPolicy } from './allocation-routes.ts';
import { createGrpcServer } from './grpc.ts';
import { Operations } from './operations.ts';
import { createRestServer } from './rest.ts';
import { allRoutes } from './routes.ts';

const HEALTH_MS = 100;
/** Health watches and idle connections can outlast every request. */
const LINGER_MS = 500;
const FINISH_MS = 15_000;

export interface ListenOptions extends RequestPolicy {
  readonly host: string;
  readonly httpPort: number;
  readonly grpcPort: number;
}

export interface Api {
  readonly httpPort: number;
  readonly grpcPort: number;
  /** Takes no new connections, and finishes the requests that have arrived. */
  close(): Promise<void>;
}

const cannotListen = (api: string, port: number) => (caught: unknown) => {
  throw new UsherError(Code.Unavailable, `cannot serve ${api} on port ${port}: ${messageOf(caught)}`);
};

/** Serves a router over REST and gRPC. */
export async function listen(router: Router, options: ListenOptions): Promise<Api> {
  const { host } = options;
  const operations = new Operations(router);
  const rest = createRestServer(allRoutes(router, operations, options), router.log);
  const { server: grpc, setServing } = createGrpcServer(operations, router.log);

  await rest.listen({ host, port: options.httpPort }).catch(cannotListen('REST', options.httpPort));
  const address = `${isIPv6(host) ? `[${host}]` : host}:${options.grpcPort}`;
  const grpcPort = await promisify(grpc.bindAsync)
    .call(grpc, address, ServerCredentials.createInsecure())
    .catch(cannotListen('gRPC', options.grpcPort));
  setServing(router.readiness().ready);
  const health = setInterval(() => setServing(router.readiness().ready), HEALTH_MS);

  return {
    httpPort: (rest.server.address() as AddressInfo).port,
    grpcPort,
    async close() {
      router.beginStopping();
      clearInterval(health);
      setServing(false);
      const closed = Promise.all([rest.close(), promisify(grpc.tryShutdown).call(grpc)]);
      await Promise.race([
        closed,
        sleep(LINGER_MS)
          .then(() => router.desk.idle(FINISH_MS))
          .then(() => sleep(LINGER_MS)),
      ]);
      rest.server.closeAllConnections();
      grpc.forceShutdown();
    },
  };
}
