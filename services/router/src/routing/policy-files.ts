import { readManifestFiles } from '@usher/manifest';
import { Code, isPolicy, keyOf, messageOf, UsherError } from '@usher/model';
import { Bell, type Log } from '@usher/runtime';
import { applyObjects, MemoryBackend, Store } from '@usher/store';

const POLL_MS = 500;

/** Keeps a store equal to the policies in a folder. Polling sees every kind of change, a swapped symlink included. */
export class PolicyFiles {
  readonly store: Store;
  readonly folder: string;
  /** Why the policies in force are not those in the files. */
  problem: string | undefined;
  readonly #log: Log;
  readonly #closing = new Bell();
  #loaded: string | undefined;
  #closed = false;

  private constructor(folder: string, log: Log) {
    this.folder = folder;
    this.#log = log;
    this.store = new Store(new MemoryBackend(), log);
  }

  /** Fails if the files are broken at the start. Later, broken files leave the last good policies in force. */
  static async open(folder: string, log: Log): Promise<PolicyFiles> {
    const files = new PolicyFiles(folder, log);
    await files.#load(await files.#read());
    void files.#follow();
    return files;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#closing.ring();
    await this.store.close();
  }

  async #read(): Promise<string> {
    const objects = await readManifestFiles([this.folder]);
    const other = objects.find((object): boolean => !isPolicy(object));
    if (other) throw new UsherError(Code.InvalidArgument, `${this.folder} may hold only policies, not ${keyOf(other)}`);
    return JSON.stringify(objects);
  }

  async #load(json: string): Promise<void> {
    const policies = JSON.parse(json);
    await applyObjects(this.store, policies, { conditional: false, dryRun: false });
    const kept = new Set(policies.map(keyOf));
    const gone = this.store.list().entries.filter(({ key }) => !kept.has(key));
    await Promise.all(gone.map(({ key }) => this.store.delete(key)));
    this.#loaded = json;
    if (kept.size > 0) this.#log.info({ folder: this.folder, policies: kept.size }, 'loaded policies');
    else this.#log.warn({ folder: this.folder }, 'the files hold no policy, so every multi-cluster request will fail');
  }

  async #follow(): Promise<void> {
    let seen = this.#loaded;
    while (!this.#closed) {
      // A file that is being written can be empty or cut short and still valid, so a change must be seen twice.
      await this.#closing.wait(seen === this.#loaded ? POLL_MS : POLL_MS / 5);
      try {
        const json = await this.#read();
        if (json === seen && json !== this.#loaded) await this.#load(json);
        seen = json;
        this.problem = undefined;
      } catch (caught) {
        if (messageOf(caught) !== this.problem)
          this.#log.error({ error: messageOf(caught) }, 'keeping the last good policies');
        this.problem = messageOf(caught);
        seen = this.#loaded;
      }
    }
  }
}
