import {
  type AnyAutoscaler,
  type Fleet,
  type GameServer,
  type HostResource,
  newIdentity,
  type Resource,
  type WithheldReason,
} from '@usher/model';
import { applyPatch, extend } from '@usher/util';
import { type HostFacts, withFacts } from './hosts.ts';
import { hasEnded, isHeld, retire, stampOf, withEndReason, withhold, withState } from './servers.ts';

/** One write that a fleet needs. `target` is the object as the decision saw it. */
export type FleetAction =
  | { readonly type: 'create'; readonly target: GameServer | HostResource }
  | { readonly type: 'remove'; readonly target: GameServer | HostResource }
  | { readonly type: 'resize'; readonly target: Fleet; readonly replicas: number }
  | { readonly type: 'status'; readonly target: Fleet | AnyAutoscaler; readonly status: object }
  | { readonly type: 'observe'; readonly target: HostResource; readonly facts: HostFacts }
  /** Sets or clears the reason why a server is not handed out. */
  | { readonly type: 'withhold'; readonly target: GameServer; readonly reason: WithheldReason | undefined }
  /** Shuts an idle server down. If a match has taken it since, it is withheld from the next match instead. */
  | { readonly type: 'stop'; readonly target: GameServer; readonly reason: WithheldReason }
  /** Shuts down a server that has been Allocated for longer than its fleet allows. */
  | { readonly type: 'expire'; readonly target: GameServer }
  | { readonly type: 'label'; readonly target: GameServer; readonly metadata: object };

/** The time at which a server last became Allocated. Later joins do not move it. */
export const allocatedSince = (server: GameServer): string | undefined => server.tenure?.since ?? stampOf(server);

const EXPIRED = "it outlasted its fleet's max-allocated time";

function actOnServer(action: FleetAction, server: GameServer): GameServer {
  if (hasEnded(server)) return server;
  switch (action.type) {
    case 'withhold':
      return withhold(server, action.reason);
    case 'stop':
      return isHeld(server) ? withhold(server, action.reason) : retire(server, action.reason);
    case 'expire': {
      const sameMatch = server.status.state === 'Allocated' && allocatedSince(server) === allocatedSince(action.target);
      return sameMatch ? withEndReason(withState(server, 'Shutdown'), EXPIRED) : server;
    }
    case 'label':
      return applyPatch(server, { metadata: action.metadata });
    default:
      return server;
  }
}

/**
 * Returns what an action makes of the object that is stored now, which may have changed since the decision.
 * The result is `current` itself if the action no longer applies, and undefined if the object is to be deleted.
 */
export function perform(action: FleetAction, current: Resource | undefined): Resource | undefined {
  const { type, target } = action;
  if (type === 'create') return current ?? { ...target, metadata: extend(newIdentity(), target.metadata) };
  if (!current || current.metadata.uid !== target.metadata.uid) return current;
  switch (type) {
    case 'remove':
      return current === target ? undefined : current;
    case 'resize': {
      const resized: Fleet = { ...target, spec: { ...target.spec, replicas: action.replicas } };
      return current === target ? resized : current;
    }
    case 'status':
      return Object.assign({}, current, { status: action.status });
    case 'observe':
      return withFacts(current as HostResource, action.facts);
    default:
      return actOnServer(action, current as GameServer);
  }
}
