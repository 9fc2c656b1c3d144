import { eventually } from '../support/processes.ts';
import { ANY } from './federation.ts';

/** What a router or a worker says on /ready, with its HTTP `status`. */
async function readinessOf(service) {
  const { status, reply, ...failed } = await (service.probe?.('/ready') ?? service.rest.send('GET', '/ready'));
  return { status, problems: (reply ?? failed).problems };
}

export const isWell = (service) =>
  eventually(
    async () => Object.keys((await readinessOf(service)).problems).length === 0,
    () => `a service to be well:\n${service.output}`,
  );

/** Waits until a service names this problem with a dependency, and gives its HTTP status. */
export async function complains(service, dependency, text = /./) {
  let seen;
  await eventually(
    async () => {
      seen = await readinessOf(service);
      return text.test(seen.problems[dependency] ?? '');
    },
    () => `a complaint of ${dependency} like ${text}, not ${JSON.stringify(seen)}`,
  );
  return seen.status;
}

/** Repeats a request with its key, as a matchmaker should, until it is served. */
export function served(caller, key, message = ANY) {
  let answer;
  return eventually(
    async () => {
      answer = await caller.place(message, { key });
      return answer.code === 0 && answer;
    },
    () => `${key} to be served: ${answer.message}`,
  );
}

/** Waits until exactly these servers are Allocated. */
export function endsWith(router, names) {
  let allocated = [];
  const [missing, extra] = [
    () => names.filter((name) => !allocated.includes(name)),
    () => allocated.filter((name) => !names.includes(name)),
  ];
  return eventually(
    async () => {
      allocated = await router.allocated();
      return `${allocated}` === `${names.toSorted()}`;
    },
    () => `${names.length} servers to be Allocated, not ${allocated.length}; missing: ${missing()}; extra: ${extra()}`,
  );
}

/** A key that is served without the ledger is promised nothing, and a slow machine can make any outage that long. */
export const KEEP_KEYS = ['--serve-without-ledger-after', 'never'];
