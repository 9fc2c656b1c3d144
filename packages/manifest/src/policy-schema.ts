import { SYNTAX, type Syntax } from '@usher/model';
import { fields, integer, list, text, textOrBlank } from './fields.ts';

const base64Pem: Syntax = (encoded) =>
  Buffer.from(encoded, 'base64').includes('-----BEGIN ') ? undefined : 'must be a PEM certificate, encoded in base64';

export const policySpec = fields({
  priority: integer(),
  weight: integer(0, Number.MAX_SAFE_INTEGER),
  connectionInfo: fields({
    clusterName: textOrBlank(SYNTAX.cluster),
    namespace: textOrBlank(SYNTAX.namespace),
    allocationEndpoints: list(text(SYNTAX.endpoint)).optional(),
    secretName: textOrBlank(SYNTAX.name),
    serverCa: textOrBlank(base64Pem),
  }).default({}),
});
