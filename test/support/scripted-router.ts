import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { cleanUp } from './clean-up.ts';

export const answer =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify(body));

export const refuse = (status, code, message, { details = [], headers = {} } = {}) =>
  answer({ code, message, details }, status, headers);

export const hangUp = (response) => response.destroy();

export const staySilent = () => {};

/**
 * Stands in for a router, for the faults that a real one cannot be made to have on cue. Each request takes the next
 * step, and the last step repeats. It answers /live unless it is `frozen`.
 */
export async function scriptedRouter(...steps) {
  const router = { url: '', requests: [], probes: 0, frozen: false };
  const server = createServer(async (request, response) => {
    if (request.url === '/live') {
      router.probes++;
      if (!router.frozen) response.end();
      return;
    }
    const seen = { url: request.url, headers: request.headers, body: JSON.parse((await text(request)) || 'null') };
    router.requests.push(seen);
    (steps[router.requests.length - 1] ?? steps.at(-1))(response, seen);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  router.url = `http://127.0.0.1:${server.address().port}`;
  return router;
}
