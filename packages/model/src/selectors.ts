import { own, quote } from '@usher/util';
import { FieldError } from './errors.ts';
import { LIMITS } from './limits.ts';
import { checkSyntax, SYNTAX } from './names.ts';
import { type GameServer, type Labels, type Resource, SERVER_STATES } from './objects.ts';

export type Operator = 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';

/** One condition on a label or a field. */
export interface Requirement {
  readonly key: string;
  readonly operator: Operator;
  readonly values: readonly string[];
}

export function equals(key: string, value: string): Requirement {
  return { key, operator: 'In', values: [value] };
}

/** Up to this many values are simply compared. */
const FEW_VALUES = 8;
const valueSets = new WeakMap<readonly string[], ReadonlySet<string>>();

/** Takes the same time for any number of values, once it has been called with them. */
export function includesValue(values: readonly string[], value: string): boolean {
  if (values.length <= FEW_VALUES) return values.includes(value);
  let set = valueSets.get(values);
  if (!set) {
    set = new Set(values);
    valueSets.set(values, set);
  }
  return set.has(value);
}

function satisfies(value: string | undefined, { operator, values }: Requirement): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && includesValue(values, value);
    case 'NotIn':
      return value === undefined || !includesValue(values, value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
  }
}

export function matchesLabels(labels: Labels | undefined, requirements: readonly Requirement[]): boolean {
  return requirements.every((requirement) => satisfies(own(labels, requirement.key), requirement));
}

const statusOf = (object: Resource) => (object as Partial<GameServer>).status;

/** The fields that a field selector can name. */
export const FIELDS: Readonly<Record<string, (object: Resource) => string>> = {
  'metadata.name': (object) => object.metadata.name,
  'metadata.namespace': (object) => object.metadata.namespace,
  'status.state': (object) => statusOf(object)?.state ?? '',
  'status.nodeName': (object) => statusOf(object)?.nodeName ?? '',
  'status.address': (object) => statusOf(object)?.address ?? '',
};

/** Selects the objects of a list or a watch. A member that is omitted matches every object. */
export interface Selection {
  readonly kind?: string;
  readonly labels?: readonly Requirement[];
  readonly fields?: readonly Requirement[];
}

export function selects({ kind, labels = [], fields = [] }: Selection, object: Resource): boolean {
  return (
    (kind === undefined || kind === object.kind) &&
    matchesLabels(object.metadata.labels, labels) &&
    fields.every((requirement) => satisfies(own(FIELDS, requirement.key)?.(object), requirement))
  );
}

function parseRequirement(text: string): Requirement | undefined {
  const [, key, sign, value] = /^([^\s=!(),]+)\s*(==|=|!=)\s*([^\s=!(),]*)$/.exec(text) ?? [];
  if (key) return { key, operator: sign === '!=' ? 'NotIn' : 'In', values: [value ?? ''] };

  const [, setKey, word, set] = /^([^\s=!(),]+)\s+(in|notin)\s*\(([^()]+)\)$/i.exec(text) ?? [];
  if (setKey && word && set) {
    const operator = word.toLowerCase() === 'in' ? 'In' : 'NotIn';
    return { key: setKey, operator, values: set.split(',').map((member) => member.trim()) };
  }

  const [, not, bareKey] = /^(!?)\s*([^\s=!(),]+)$/.exec(text) ?? [];
  return bareKey ? { key: bareKey, operator: not ? 'DoesNotExist' : 'Exists', values: [] } : undefined;
}

function parseSelector(text: string, field: string): Requirement[] {
  if (text.trim() === '') return [];
  // Split at the commas that are outside parentheses.
  const parts = text.split(/,(?![^()]*\))/, LIMITS.selectors + 1);
  if (parts.length > LIMITS.selectors)
    throw new FieldError([field], `more than the limit of ${LIMITS.selectors} terms`);
  return parts.map((part) => {
    const requirement = parseRequirement(part.trim());
    if (requirement) return requirement;
    throw new FieldError([field], `cannot read ${quote(part)}: write a=b, a!=b, a in (x,y), a notin (x,y), a or !a`);
  });
}

/** Writes a requirement in the syntax of Kubernetes. Values beyond `maxValues` are left out. */
export function formatRequirement({ key, operator, values }: Requirement, maxValues: number): string {
  if (operator === 'Exists' || operator === 'DoesNotExist') return operator === 'Exists' ? key : `!${key}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.slice(0, maxValues)})`;
}

/** Parses a label selector in the syntax of Kubernetes. */
export function parseLabelSelector(text: string): Requirement[] {
  const requirements = parseSelector(text, 'labelSelector');
  for (const { key, values } of requirements) {
    checkSyntax(SYNTAX.labelKey, key, ['labelSelector']);
    for (const value of values) checkSyntax(SYNTAX.labelValue, value, ['labelSelector']);
  }
  return requirements;
}

const spellState = (word: string) => SERVER_STATES.find((state) => state.toLowerCase() === word.toLowerCase()) ?? word;

export function parseFieldSelector(text: string, fields: readonly string[] = Object.keys(FIELDS)): Requirement[] {
  const requirements = parseSelector(text, 'fieldSelector');
  for (const { key, values } of requirements) {
    if (!fields.includes(key)) {
      throw new FieldError(['fieldSelector'], `${quote(key)} is not one of ${fields.join(', ')}`);
    }
    if (values.length === 0) throw new FieldError(['fieldSelector'], `${key} needs a value to compare with`);
  }
  return requirements.map((each) =>
    each.key === 'status.state' ? { ...each, values: each.values.map(spellState) } : each,
  );
}
