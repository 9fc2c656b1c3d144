import { METRICS_TYPE } from '@usher/runtime';
import type { AccessOptions } from '../access/access.ts';
import type { Route } from '../api/route.ts';
import type { Router } from '../router.ts';

export function metricsRoute({ metrics }: Router, { clientCa, tokensFile }: AccessOptions): Route {
  return {
    method: 'GET',
    path: '/metrics',
    // Only a token can give `read`, so without tokens a client certificate is enough.
    role: clientCa && !tokensFile ? 'allocate' : 'read',
    summary: 'Prometheus metrics',
    async handle({ caller, reply }) {
      caller.checkUnconfined();
      const text = await metrics.text();
      reply.type(METRICS_TYPE);
      return text;
    },
  };
}
