import { SYNTAX } from '@usher/model';
import { dictionary, dropped, fields, kept, text, textOrBlank } from './fields.ts';

export const labels = dictionary(text(SYNTAX.labelValue), SYNTAX.labelKey).optional();
export const annotations = dictionary(text(), SYNTAX.annotationKey).optional();

const shape = {
  name: textOrBlank(SYNTAX.name),
  namespace: textOrBlank(SYNTAX.namespace),
  clusterName: textOrBlank(SYNTAX.cluster),
  labels,
  annotations,
  resourceVersion: textOrBlank(),
  uid: textOrBlank(),
  creationTimestamp: textOrBlank(),
  deletionTimestamp: textOrBlank(),
  generateName: kept,
  finalizers: kept,
  ownerReferences: kept,
  deletionGracePeriodSeconds: dropped,
  generation: dropped,
  managedFields: dropped,
  selfLink: dropped,
};

export const metadata = fields({ ...shape, name: text(SYNTAX.name) });

/** The metadata of a template or a request, which needs no name. */
export const unnamedMetadata = fields(shape);
