import { checkScale, SCALE_SCHEMA, SCALE_TARGET } from '@usher/manifest';
import { Code, DEFAULT_NAMESPACE, UsherError } from '@usher/model';
import { type Params, parseJsonBody, type ScaleResult } from '@usher/protocol';
import { z } from 'zod';
import { GET_QUERY } from '../control/queries.ts';
import type { Router } from '../router.ts';
import { defineRoute, type Route } from './route.ts';

/** Longer than a worker retries write conflicts, and shorter than a client waits. */
const CALL_MS = 8000;

const ANSWER = z.object({
  resourceVersion: z.string(),
  replicas: z.int().describe('The size that is asked for'),
  progress: z.object({
    current: z.int().describe('How many servers or pods there are'),
    settled: z.boolean().describe('The size is reached, or can come no closer'),
    reason: z.string().optional().describe('Why it settled at another size'),
  }),
});

async function ask<M extends 'scale' | 'readScale'>(
  router: Router,
  method: M,
  params: Params<M>,
): Promise<ScaleResult> {
  const cluster = params.cluster ?? router.localCluster;
  const reason = router.clusters.problem(cluster);
  const result = reason
    ? ({ status: 'undelivered', reason } as const)
    : await router.clusters.link(cluster).send(method, params, CALL_MS);
  if (result.status === 'answered') return result.value;
  if (result.status === 'refused') throw result.error;
  const doubt = result.status === 'unknown' && method === 'scale' ? '; the size may or may not have been set' : '';
  throw new UsherError(Code.Unavailable, `cluster ${cluster} is unreachable: ${result.reason}${doubt}`);
}

export function scaleRoutes(router: Router): Route[] {
  return [
    defineRoute({
      method: 'POST',
      path: '/v1/scale',
      role: 'admin',
      summary: 'Set the size of a fleet or a Kubernetes Job; a failed precondition is 412',
      body: SCALE_SCHEMA,
      answer: ANSWER,
      async handle({ caller, body }) {
        const request = checkScale(parseJsonBody(body));
        caller.check('admin', request.namespace);
        return ask(router, 'scale', request);
      },
    }),
    defineRoute({
      method: 'GET',
      path: '/v1/scale',
      role: 'read',
      summary: 'Read the size of a fleet or a Kubernetes Job, and how far it has come towards it',
      query: z.strictObject({ ...GET_QUERY.shape, ...SCALE_TARGET }),
      answer: ANSWER,
      async handle({ caller, query: { namespace = DEFAULT_NAMESPACE, ...target } }) {
        caller.check('read', namespace);
        return ask(router, 'readScale', { ...target, namespace });
      },
    }),
  ];
}
