import { quote, SYNTAX, type Syntax } from '@usher/model';
import { fields, integer, list, text, textOrBlank } from './fields.ts';

const endpoint: Syntax = (address) => {
  const [match, port = '443'] = /^(?:[\w.-]{1,253}|\[[\da-f:.]{2,45}\])(?::(\d{1,5}))?$/i.exec(address) ?? [];
  const isValid = match && Number(port) >= 1 && Number(port) <= 65_535;
  return isValid ? undefined : `${quote(address)} is not a valid endpoint: use HOST or HOST:PORT, with no scheme`;
};

const base64Pem: Syntax = (encoded) =>
  Buffer.from(encoded, 'base64').includes('-----BEGIN ') ? undefined : 'must be a PEM certificate, encoded in base64';

export const policySpec = fields({
  priority: integer(),
  weight: integer(0, Number.MAX_SAFE_INTEGER),
  connectionInfo: fields({
    clusterName: textOrBlank(SYNTAX.cluster),
    namespace: textOrBlank(SYNTAX.namespace),
    allocationEndpoints: list(text(endpoint)).optional(),
    secretName: textOrBlank(SYNTAX.name),
    serverCa: textOrBlank(base64Pem),
  }).default({}),
});
