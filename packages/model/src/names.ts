import { formatBytes, quote } from '@usher/util';
import { FieldError, type FieldPath } from './errors.ts';
import { LIMITS } from './limits.ts';
import type { Labels } from './objects.ts';

/** A rule for text. It returns what is wrong with the text, or undefined if the text is valid. */
export type Syntax = (text: string) => string | undefined;

const WORD = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const WORD_RULE = 'at most 63 letters, digits, "-", "_" or ".", starting and ending with a letter or digit';
const DNS_LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const DNS_LABEL_RULE = 'at most 63 lower-case letters, digits or "-"';
const DNS_NAME = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

const isDnsName = (text: string): boolean => text.length <= 253 && DNS_NAME.test(text);

function isQualified(text: string): boolean {
  const slash = text.indexOf('/');
  return slash < 0 ? WORD.test(text) : isDnsName(text.slice(0, slash)) && WORD.test(text.slice(slash + 1));
}

function isEndpoint(text: string): boolean {
  const [match, port = '443'] = /^(?:[\w.-]{1,253}|\[[\da-f:.]{2,45}\])(?::(\d{1,5}))?$/i.exec(text) ?? [];
  return match !== undefined && Number(port) >= 1 && Number(port) <= 65_535;
}

function syntax(what: string, isValid: (text: string) => boolean, rule: string): Syntax {
  return (text) => (isValid(text) ? undefined : `${quote(text)} is not a valid ${what}: use ${rule}`);
}

const KEY_RULE = `${WORD_RULE}, after an optional "dns.prefix/"`;

/** Names follow the rules of Kubernetes, so that objects move between Kubernetes and Usher unchanged. */
export const SYNTAX = {
  labelKey: syntax('label key', isQualified, KEY_RULE),
  labelValue: syntax('label value', (text) => text === '' || WORD.test(text), WORD_RULE),
  annotationKey: syntax('annotation key', (text) => isQualified(text.toLowerCase()), KEY_RULE),
  namespace: syntax('namespace', (text) => DNS_LABEL.test(text), DNS_LABEL_RULE),
  name: syntax('name', isDnsName, 'at most 253 lower-case letters, digits, "-" or "."'),
  cluster: syntax('cluster name', (text) => WORD.test(text), WORD_RULE),
  federation: syntax('federation name', (text) => DNS_LABEL.test(text), DNS_LABEL_RULE),
  endpoint: syntax('endpoint', isEndpoint, 'HOST or HOST:PORT, with no scheme'),
  pingAddress: syntax('ping address', (text) => isEndpoint(text) && /:\d+$/.test(text), 'HOST:PORT, with no scheme'),
} satisfies Record<string, Syntax>;

export function checkSyntax(rule: Syntax, text: string, path: FieldPath): string {
  const problem = rule(text);
  if (problem) throw new FieldError(path, problem);
  return text;
}

export function checkLabels(labels: Labels, path: FieldPath): void {
  for (const key of Object.keys(labels)) {
    const problem = SYNTAX.labelKey(key) ?? SYNTAX.labelValue(labels[key] as string);
    if (problem) throw new FieldError([...path, key], problem);
  }
}

/** The size of annotations as their limit counts it, which is how Kubernetes does. */
export function annotationBytes(annotations: Labels | undefined): number {
  let bytes = 0;
  for (const key in annotations) bytes += key.length + Buffer.byteLength(annotations[key] as string);
  return bytes;
}

export function checkAnnotations(annotations: Labels, path: FieldPath): void {
  for (const key of Object.keys(annotations)) checkSyntax(SYNTAX.annotationKey, key, [...path, key]);
  if (annotationBytes(annotations) > LIMITS.annotationBytes) {
    throw new FieldError(path, `larger than the limit of ${formatBytes(LIMITS.annotationBytes)}`);
  }
}
