import { objectKey } from '@usher/model';
import type { Store } from '@usher/store';

const KIND = 'Drain';

/** Which clusters open no new matches. They are objects in the control store, so all its routers agree. */
export class Drains {
  readonly clusters = new Set<string>();
  readonly #control: Store;

  constructor(control: Store, onChange: () => void) {
    this.#control = control;
    control.follow(({ before, after }) => {
      const object = (after ?? before)?.object;
      if (object?.kind !== KIND) return;
      if (after) this.clusters.add(object.metadata.name);
      else this.clusters.delete(object.metadata.name);
      onChange();
    });
  }

  async set(cluster: string, drained: boolean): Promise<void> {
    const key = objectKey(KIND, '', cluster);
    await this.#control.write((draft) => {
      if (drained === Boolean(draft.get(key))) return { result: null };
      return drained
        ? { result: null, put: { kind: KIND, metadata: { namespace: '', name: cluster } } }
        : { result: null, delete: key };
    });
    await this.#control.sync();
  }
}
