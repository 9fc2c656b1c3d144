/** `allocate` and `read` are separate; `admin` includes both. */
export type Role = 'allocate' | 'read' | 'admin';

/** Who is calling, and what they may do. */
export interface Caller {
  readonly name: string;
  /** Throws PERMISSION_DENIED unless the caller has the role, in the namespace if one is given. */
  check(role: Role, namespace?: string): void;
  sees(namespace: string): boolean;
  /** Throws PERMISSION_DENIED if the caller is confined to some namespaces. */
  checkUnconfined(): void;
}

/** The caller of a router that has no credentials configured. */
export const ANYONE: Caller = { name: 'anyone', check() {}, sees: () => true, checkUnconfined() {} };
