import { once } from 'node:events';
import { get } from 'node:http';
import { json } from 'node:stream/consumers';
import { nextTurn } from '@usher/runtime';
import { cleanUp } from './clean-up.ts';
import { eventually } from './processes.ts';

/** Reads a store's watcher to the end of its backlog, and then all that is waiting. */
export async function readEvents(watcher) {
  const events = [];
  for (;;) {
    const { live } = watcher;
    const event = watcher.next();
    if (event) events.push(event);
    else if (live) return events;
    else await nextTurn();
  }
}

export const summary = ({ type, entry: { object } }) => `${type} ${object.metadata.name} ${object.status.state}`;

/**
 * Opens a watch on a router, and gives its refusal if it has one. Otherwise `events` grows as they arrive, `until`
 * waits for one, and `ended` says whether the router has closed the stream.
 */
export async function openWatch(url, kind, query = {}, { headers = {}, onEvent = (_) => {} } = {}) {
  const request = get(`${url}/v1/${kind}?${new URLSearchParams({ watch: 'true', ...query })}`, {
    headers,
    agent: false,
  });
  const close = () => request.destroy();
  cleanUp(close);
  const [response] = await once(request, 'response');
  if (response.statusCode !== 200) return { status: response.statusCode, ...(await json(response)) };

  const events = [];
  let read = 0;
  /** Gives the events from where the last call ended to the first that passes. */
  async function until(passes) {
    const last = await eventually(
      () => events.slice(read).find(passes),
      () => `${passes} among ${events.slice(read).map(outline)}`,
    );
    const from = read;
    read = events.indexOf(last) + 1;
    return events.slice(from, read);
  }
  const watch = { status: 200, response, events, until, close, ended: false };
  request.on('error', () => {});
  response.on('close', () => Object.assign(watch, { ended: true }));
  let rest = '';
  response.setEncoding('utf8').on('data', (text) => {
    const lines = (rest + text).split('\n');
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      events.push(event);
      onEvent(event);
    }
  });
  return watch;
}

export const isBookmark = ({ type }) => type === 'BOOKMARK';

/** A router's event in a few words, such as `ADDED eu/a`. */
export function outline({ type, object }) {
  const { clusterName, name } = object?.metadata ?? {};
  return name ? `${type} ${clusterName ? `${clusterName}/` : ''}${name}` : type;
}

export const changesIn = (events) => events.filter((event) => !isBookmark(event)).map(outline);
