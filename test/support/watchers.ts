import { nextTurn } from '@usher/runtime';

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
