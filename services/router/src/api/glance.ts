import { WireType } from '@bufbuild/protobuf/wire';
import { DEFAULT_NAMESPACE, isPriority, LIMITS, parsePriority } from '@usher/model';
import { allocation, placement } from '@usher/protocol';
import type { Glance } from './admission.ts';

// Admission queues requests by namespace and priority before they are decoded, so these functions only glance at the
// bytes. A wrong guess puts a request in another queue, or its refusal in another namespace's figures.

/** The tag of field 1 when it is a string or a message: an allocation's namespace, and a placement's allocation. */
const FIELD_1 = 0x0a;
const MAX_NAME_BYTES = 63;
const JSON_NAMESPACE = /"namespace"\s*:\s*"([a-z0-9-]{1,63})"/;
const JSON_GLANCE_BYTES = 16 * 1024;
const PRIORITY_TAG = 8 * placement.PlaceRequestSchema.field.priority.number + WireType.Varint;
/** No valid PlaceRequest has more fields than this. Each of its players is one. */
const MAX_FIELDS = 2 * LIMITS.players;
const JSON_PRIORITY = /^"priority"\s*:\s*"?(\d+)/;
const [OPEN, CLOSE, QUOTE, BACKSLASH] = Buffer.from('{}"\\');

/** Protobuf libraries write fields in the order of their numbers, so the namespace comes first if there is one. */
function namespaceOfAllocate(bytes: Buffer, at = 0): string {
  const length = bytes[at] === FIELD_1 ? (bytes[at + 1] ?? 0) : 0;
  return length > 0 && length <= MAX_NAME_BYTES ? bytes.toString('latin1', at + 2, at + 2 + length) : DEFAULT_NAMESPACE;
}

function namespaceOfPlace(bytes: Buffer): string {
  if (bytes[0] !== FIELD_1) return DEFAULT_NAMESPACE;
  let lastOfLength = 1;
  while ((bytes[lastOfLength] ?? 0) >= 0x80) lastOfLength++;
  return namespaceOfAllocate(bytes, lastOfLength + 1);
}

function namespaceOfJson(body: Buffer): string {
  return JSON_NAMESPACE.exec(body.toString('latin1', 0, JSON_GLANCE_BYTES))?.[1] ?? DEFAULT_NAMESPACE;
}

/** Steps from one field of a PlaceRequest to the next, without looking inside any. */
function priorityOfPlace(bytes: Buffer): number {
  let at = 0;
  const readVarint = () => {
    let value = 0;
    for (let shift = 0; at < bytes.length && shift < 70; shift += 7) {
      const byte = bytes[at++] as number;
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) break;
    }
    return value;
  };
  for (let fields = 0; at < bytes.length && fields < MAX_FIELDS; fields++) {
    const tag = readVarint();
    if (tag === PRIORITY_TAG) return readVarint();
    const wireType = tag % 8;
    const length = wireType === WireType.LengthDelimited ? readVarint() : wireType === WireType.Bit64 ? 8 : 0;
    if (wireType === WireType.Varint) readVarint();
    at += length;
  }
  return 0;
}

/** Finds `priority` among the outermost members only, since a label may well have that name too. */
function priorityOfJson(body: Buffer): number {
  const last = body.lastIndexOf('"priority"');
  for (let at = 0, depth = 0; at <= last; at++) {
    if (body[at] === OPEN) depth++;
    else if (body[at] === CLOSE) depth--;
    else if (body[at] === QUOTE) {
      const found = depth === 1 && JSON_PRIORITY.exec(body.toString('latin1', at, at + 40));
      if (found) return Number(found[1]);
      for (at++; at < last && body[at] !== QUOTE; at++) if (body[at] === BACKSLASH) at++;
    }
  }
  return 0;
}

/** Takes a request's bytes, its `usher-priority` header, and the time that its caller allows. */
export type Glancer = (bytes: Buffer, header: unknown, timeoutMs: number | undefined) => Glance;

/** An invalid priority counts as 0 here. The request is refused for it once it is decoded. */
function glancer(namespaceOf: (bytes: Buffer) => string, priorityOf: (bytes: Buffer) => number = () => 0): Glancer {
  return (bytes, header, timeoutMs) => {
    const priority = header === undefined ? priorityOf(bytes) : parsePriority(String(header));
    return {
      namespace: namespaceOf(bytes),
      priority: isPriority(priority) ? priority : 0,
      bytes: bytes.length,
      timeoutMs,
    };
  };
}

export const GLANCE_AT = {
  grpc: { allocate: glancer(namespaceOfAllocate), place: glancer(namespaceOfPlace, priorityOfPlace) },
  rest: { allocate: glancer(namespaceOfJson), place: glancer(namespaceOfJson, priorityOfJson) },
};

/** The REST routes and gRPC methods that ask for a server, each with the way to glance at it. */
export const GLANCERS = new Map<string | undefined, Glancer>([
  ['/gameserverallocation', GLANCE_AT.rest.allocate],
  ['/v1/place', GLANCE_AT.rest.place],
  [`/${allocation.AllocationService.typeName}/Allocate`, GLANCE_AT.grpc.allocate],
  [`/${placement.PlacementService.typeName}/Place`, GLANCE_AT.grpc.place],
]);
