import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Each workspace member's name and source. The published root cannot depend on them, so tools alias them. */
export const members = Object.fromEntries(
  ['packages', 'services'].flatMap((group) =>
    readdirSync(join(root, group)).map((name) => [`@usher/${name}`, join(root, group, name, 'src/index.ts')]),
  ),
);
