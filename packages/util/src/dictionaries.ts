export type Dictionary<T> = Readonly<Record<string, T>>;

/** Looks up an own property. The name may come from a user, so `constructor` must not find the prototype's. */
export function own<T>(dictionary: Dictionary<T> | undefined, name: string): T | undefined {
  return dictionary && Object.hasOwn(dictionary, name) ? dictionary[name] : undefined;
}

/** Sets an own property. The name may come from a user, so `__proto__` must not replace the prototype. */
export function setOwn<T>(dictionary: Record<string, T>, name: string, value: T): void {
  if (name !== '__proto__') dictionary[name] = value;
  else Object.defineProperty(dictionary, name, { value, enumerable: true, writable: true, configurable: true });
}

export function isDictionary(value: unknown): value is Dictionary<unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isEmpty(dictionary: object): boolean {
  return Object.keys(dictionary).length === 0;
}

/** Maps each key of `names` through `find`, and omits undefined results. Returns undefined if all are omitted. */
export function collect<T>(
  names: object | undefined,
  find: (name: string) => T | undefined,
): Dictionary<T> | undefined {
  let members: Record<string, T> | undefined;
  for (const name in names) {
    const value = find(name);
    if (value === undefined) continue;
    members ??= {};
    setOwn(members, name, value);
  }
  return members;
}

/** Drops undefined members, so that an object in memory equals its copy stored as JSON. */
export function compact<T extends object>(object: T): T {
  return (collect(object, (name) => object[name as keyof T]) ?? {}) as T;
}

const NO_MEMBERS = {};

/**
 * Gives `{ ...object, ...members }`, for objects that are made or kept in great numbers. On Node 20, a literal that begins
 * with a spread and then adds a member gives each result a hidden class of its own, which slows every read of it.
 */
export function extend<T extends object, M extends object>(object: T | undefined, members: M): Omit<T, keyof M> & M {
  return { ...NO_MEMBERS, ...object, ...members } as Omit<T, keyof M> & M;
}
