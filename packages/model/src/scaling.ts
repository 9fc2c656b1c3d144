/** How far a scaled object has come towards the size that was asked for. */
export interface ScaleProgress {
  /** How many of its servers or pods exist. */
  readonly current: number;
  /** Nothing more is going to happen. */
  readonly settled: boolean;
  /** Why it settled at another size than was asked for. */
  readonly reason?: string;
}

export interface Scale {
  /** The size that is asked for. */
  readonly replicas: number;
  readonly resourceVersion: string;
  readonly progress: ScaleProgress;
}

/** One kind of object that has a size. Both calls throw NOT_FOUND for an object that does not exist. */
export interface ScaleTarget {
  read(namespace: string, name: string): Promise<Scale>;
  /** Sets the size if the object is still at `resourceVersion`. Gives the new version, or nothing on a conflict. */
  write(namespace: string, name: string, replicas: number, resourceVersion: string): Promise<string | undefined>;
}

export type ScaleKind = 'fleet' | 'job';
export type ScaleTargets = Partial<Record<ScaleKind, ScaleTarget>>;
