import { LAST_ALLOCATED } from '@usher/model';
import { expect } from 'vitest';

/** What Agones' allocator and its SDK write when they give a server out. */
export const givenOut = (status = {}) => ({
  metadata: { annotations: { [LAST_ALLOCATED]: new Date().toISOString() } },
  status: { state: 'Allocated', ...status },
});

/** Takes each server that is still at its version, as Agones' allocator would, and gives the names of those it got. */
export async function compete(plane, servers) {
  const names = [];
  for (const server of servers) {
    const patch = givenOut();
    patch.metadata.resourceVersion = server.metadata.resourceVersion;
    await plane.patch(server, patch).then(
      () => names.push(server.metadata.name),
      ({ status }) => expect(status).toBe(409),
    );
  }
  return names;
}
