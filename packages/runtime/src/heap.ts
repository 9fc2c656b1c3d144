import { setFlagsFromString } from 'node:v8';

/** Little of what a request allocates outlives it, so waking threads to collect it costs more than it saves. */
export function collectYoungOnOneThread(): void {
  setFlagsFromString('--no-parallel-scavenge');
}
