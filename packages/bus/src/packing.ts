const MAX_ITEMS = 64;

export interface Packed<T> {
  readonly items: readonly T[];
  /** Absent for an item that no packet can hold. */
  readonly payload?: Buffer;
}

/** Writes items as JSON arrays, in order, each small enough for one packet. */
export function pack<T>(items: readonly T[], toJson: (item: T) => unknown, maxBytes: number): Packed<T>[] {
  const payload = items.length <= MAX_ITEMS && Buffer.from(JSON.stringify(items.map(toJson)));
  if (payload && payload.length <= maxBytes) return [{ items, payload }];
  if (items.length === 1) return [{ items }];
  const half = items.length >> 1;
  return [items.slice(0, half), items.slice(half)].flatMap((part) => pack(part, toJson, maxBytes));
}

/** What is not JSON reads as `undefined`. */
export function decode(payload: Buffer): unknown {
  try {
    return JSON.parse(payload.toString());
  } catch {
    return undefined;
  }
}

export function unpack(payload: Buffer): unknown[] {
  const items = decode(payload);
  return Array.isArray(items) ? items : [undefined];
}
