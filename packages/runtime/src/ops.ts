import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Readiness {
  readonly ready: boolean;
  /** What is wrong, by dependency. A service can be ready in spite of some of it. */
  readonly problems: Readonly<Record<string, string | undefined>>;
}

export interface OpsOptions {
  readonly host: string;
  readonly port: number;
  readonly readiness: () => Readiness;
}

/** Serves the probes of a service, without credentials. */
export async function serveOps({ host, port, readiness }: OpsOptions): Promise<{ port: number; close(): void }> {
  const server = createServer((request, response) => {
    const send = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const path = request.url?.split('?')[0];
    if (path === '/live') return send(200, { live: true });
    if (path !== '/ready') return send(404, { message: 'this port serves /live and /ready' });
    const state = readiness();
    return send(state.ready ? 200 : 503, state);
  });
  await once(server.listen(port, host), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
