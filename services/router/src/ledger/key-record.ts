import { hash } from 'node:crypto';
import type { Submission } from '../call.ts';
import type { Errand } from '../routing/destination.ts';
import type { Served } from '../routing/route.ts';

/** What the ledger holds for a request key. `request` is the fingerprint of the request that the key belongs to. */
export type KeyRecord =
  /** `lease` is a random token, which its router renews before `until`. */
  | {
      readonly state: 'pending';
      readonly request: string;
      readonly lease: string;
      readonly until: number;
      readonly attempt?: Errand;
    }
  | ({ readonly state: 'served'; readonly request: string } & Served)
  | { readonly state: 'released'; readonly id?: string };

/** Keys are users' text. Only their digests go into Redis and into allocation ids. */
export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

export function recordKey(namespace: string, digest: string): string {
  return `key:${namespace}:${digest}`;
}

export function readKeyRecord(text: string | undefined): KeyRecord | undefined {
  return text === undefined ? undefined : JSON.parse(text);
}

/** A retry may have less time left to wait, and is still the same request. */
export function fingerprintOf({ request, placement }: Submission): string {
  return digestOf(JSON.stringify([request, { ...placement, waitMs: 0 }])).slice(0, 12);
}
