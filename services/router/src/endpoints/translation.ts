import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { status } from '@grpc/grpc-js';
import { type AllocationRequest, matchesLabels, own, quote } from '@usher/model';
import { allocation } from '@usher/protocol';
import { ATTEMPT_ANNOTATION } from '../ledger/debts.ts';
import type { Errand, ErrandResult } from '../routing/destination.ts';
import { FULL } from '../routing/failure.ts';
import type { Reply } from './endpoint.ts';

/** Agones' own code for an invalid request. */
const UNPROCESSABLE = 422;

/** Codes that an allocator gives before it has written anything. */
const REFUSALS = [
  status.INVALID_ARGUMENT,
  status.UNAUTHENTICATED,
  status.PERMISSION_DENIED,
  status.UNIMPLEMENTED,
  UNPROCESSABLE,
];

/** The caller's request as an endpoint gets it. Fields that we do not know stay in it. */
export function forwardedRequest(encoded: string, { id, namespace, selectors }: Errand): allocation.AllocationRequest {
  const request = fromBinary(allocation.AllocationRequestSchema, Buffer.from(encoded, 'base64'));
  request.namespace = namespace;
  if (request.multiClusterSetting) request.multiClusterSetting.enabled = false;
  const patch = request.metadata ?? request.metaPatch ?? create(allocation.MetaPatchSchema);
  patch.annotations[ATTEMPT_ANNOTATION] = id;
  request.metadata = patch;
  if (selectors) request.gameServerSelectors = selectorsOf(request).filter((_, place) => selectors.includes(place));
  return request;
}

export const requestBytes = (request: allocation.AllocationRequest) =>
  Buffer.from(toBinary(allocation.AllocationRequestSchema, request));

function selectorsOf(request: allocation.AllocationRequest): allocation.GameServerSelector[] {
  const { gameServerSelectors, preferredGameServerSelectors, requiredGameServerSelector } = request;
  if (gameServerSelectors.length > 0) return gameServerSelectors;
  return [...preferredGameServerSelectors, requiredGameServerSelector ?? create(allocation.GameServerSelectorSchema)];
}

/** Endpoints before v1.59 ignore match expressions. Labels that the request has itself set tell nothing. */
function matchesRequest(
  { metadata }: allocation.AllocationResponse,
  { selectors, changes }: AllocationRequest,
  errand: Errand,
): boolean {
  return selectors.some(
    ({ labels }, place) =>
      (errand.selectors?.includes(place) ?? true) &&
      matchesLabels(
        metadata?.labels,
        labels.filter(({ key }) => own(changes.labels, key) === undefined),
      ),
  );
}

export interface Exchange {
  readonly address: string;
  readonly errand: Errand;
  readonly request: AllocationRequest;
  readonly sent: allocation.AllocationRequest;
}

export function readReply(reply: Reply, { address, errand, request, sent }: Exchange): ErrandResult {
  const where = `${address}, namespace ${errand.namespace}`;
  if ('error' in reply) {
    const { code, details } = reply.error;
    // The code for "full" is configurable, and grpc-js gives RESOURCE_EXHAUSTED for faults of the transport too.
    if (details.includes(FULL)) return { outcome: 'full' };
    const said = `${status[code] ?? code}: ${details.slice(0, 200)}`;
    if (code === status.ABORTED) return { outcome: 'busy', detail: said };
    return REFUSALS.includes(code)
      ? { outcome: 'unreachable', detail: `${address}: ${said}` }
      : { outcome: 'unknown', detail: `${where}: ${said}` };
  }
  let response: allocation.AllocationResponse;
  try {
    response = fromBinary(allocation.AllocationResponseSchema, reply.bytes);
  } catch {
    return { outcome: 'unknown', detail: `${where}: the reply cannot be read` };
  }
  if (
    selectorsOf(sent).some(({ matchExpressions }) => matchExpressions.length > 0) &&
    !matchesRequest(response, request, errand)
  ) {
    const detail = `${where}: it allocated ${quote(response.gameServerName)}, which does not meet matchExpressions (they need Agones v1.59)`;
    return { outcome: 'unknown', detail };
  }
  return { outcome: 'served', reply: reply.bytes.toString('base64'), source: address };
}
