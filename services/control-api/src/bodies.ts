import { ERROR_BODY } from '@usher/api';
import { OBJECT_SCHEMAS } from '@usher/manifest';
import { HOST_STATES, type HostResource, type Kind } from '@usher/model';
import type { Applied, Cluster } from '@usher/protocol';
import { z } from 'zod';

// These schemas describe the control API in the OpenAPI document. Objects reuse the schemas that validate them.

const [text, count] = [z.string(), z.int()];
const rows = <T extends z.ZodRawShape>(shape: T) => z.array(z.object(shape));
const breaker = z.enum(['closed', 'open', 'half-open']);

const lastExit = z.object({ server: text, reason: text, time: text }).optional();
const condition = z.boolean().optional();

const HOST = z
  .object({
    apiVersion: text,
    kind: z.literal('Host'),
    metadata: z.object({
      name: text,
      namespace: text,
      clusterName: text,
      labels: z.record(text, text),
      uid: text.optional(),
      creationTimestamp: text.optional(),
      resourceVersion: text,
    }),
    status: z.object({
      state: z.enum(HOST_STATES),
      nodeName: text,
      fleetName: text,
      address: text.optional(),
      version: text.describe('Absent for a host of the first release').optional(),
      slots: count,
      usedSlots: count,
      freeSlots: count,
      lastHeardTime: text.optional(),
      silentSince: text.optional(),
      cordoned: condition,
      draining: condition,
      crashLooping: condition,
      launchHash: text.describe('A hash of the command, address and labels that it starts servers with').optional(),
      pausedTemplate: text.describe('The hash of a template that the host waits before starting again').optional(),
      lastExit,
      sawFleet: condition,
    }),
  })
  .meta({ id: 'Host' }) satisfies z.ZodType<HostResource>;

const CLUSTER = z
  .object({
    apiVersion: text,
    kind: z.literal('Cluster'),
    metadata: z.object({ name: text, namespace: text, resourceVersion: text }),
    status: z.object({
      health: z.enum(['healthy', 'silent', 'absent', 'failing']),
      breaker,
      drained: z.boolean(),
      fault: text.optional(),
      workers: rows({
        id: text,
        version: text,
        backend: text,
        preferred: z.boolean(),
        lastHeardMs: z.number(),
        clockSkewMs: z.number(),
      }),
      endpoints: rows({ address: text, breaker, fault: text.optional() }),
      capacity: rows({ namespace: text, fleet: text, ready: count, allocated: count }),
      fleets: rows({
        namespace: text,
        name: text,
        starting: count,
        freeSlots: count.describe('It is absent for a fleet in Kubernetes').optional(),
        desired: count.describe('The size that the fleet is asked for').optional(),
        replicas: count.optional(),
        hostFaults: rows({ nodeName: text, state: z.enum(['silent', 'crash-looping']), lastExit }),
      }).optional(),
      policies: rows({ namespace: text, name: text, region: text, priority: count, weight: count }),
      pendingUndos: count,
      reports: rows({ id: text, namespace: text, time: text, message: text }),
    }),
  })
  .meta({ id: 'Cluster' }) satisfies z.ZodType<Cluster>;

const APPLIED = z
  .object({
    kind: text,
    namespace: text,
    name: text,
    cluster: text.optional(),
    action: z.enum(['created', 'configured', 'unchanged', 'failed', 'unknown']),
    resourceVersion: text.optional(),
    note: text.describe('Why it failed, or where the manifest was not followed').optional(),
    code: count.describe('The gRPC code of a failure').optional(),
    warnings: z.array(text).describe('What the manifest asks for that has no effect').optional(),
    patch: z
      .looseObject({})
      .describe('In a dry run, what would change in the object, as a JSON merge patch')
      .optional(),
  })
  .meta({ id: 'Applied' }) satisfies z.ZodType<Applied>;

const WRITTEN = new Map<string, z.ZodType>(Object.entries(OBJECT_SCHEMAS).map(([id, each]) => [id, each.meta({ id })]));

export const APPLY_BODY = z.object({ items: z.array(z.union([...WRITTEN.values()])) });
export const APPLY_ANSWER = z.object({ items: z.array(APPLIED) });
export const DELETE_ANSWER = z.object({ kind: text, namespace: text, name: text });

const unreachable = z.array(text).describe('The clusters whose objects are missing or out of date');

const OTHER_EVENTS = [
  z
    .object({
      type: z.literal('PATCHED'),
      object: z.object({
        kind: text,
        metadata: z.object({ name: text, namespace: text, clusterName: text.optional(), resourceVersion: text }),
      }),
      patch: z.looseObject({}).describe('A JSON merge patch'),
    })
    .meta({ id: 'PatchedEvent' }),
  z
    .object({
      type: z.literal('BOOKMARK'),
      object: z.object({ metadata: z.object({ resourceVersion: text }) }),
      unreachable,
    })
    .meta({ id: 'BookmarkEvent' }),
  z.object({ type: z.literal('ERROR'), object: ERROR_BODY }).meta({ id: 'ErrorEvent' }),
];

export const objectOf = ({ kind }: Kind): z.ZodType => WRITTEN.get(kind) ?? (kind === 'Host' ? HOST : CLUSTER);

export const listOf = (kind: Kind) =>
  z
    .object({
      items: z.array(objectOf(kind)),
      resourceVersion: text.describe("A watch from the last page's version misses no change"),
      continue: text.describe('Empty on the last page'),
      unreachable,
    })
    .meta({ id: `${kind.kind}List` });

export const eventOf = (kind: Kind) =>
  z
    .union([z.object({ type: z.enum(['ADDED', 'MODIFIED', 'DELETED']), object: objectOf(kind) }), ...OTHER_EVENTS])
    .meta({ id: `${kind.kind}Event` });
