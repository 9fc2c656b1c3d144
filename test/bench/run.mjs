// Runs a benchmark that needs the sources, such as `node test/bench/run.mjs watch`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { members, root } from '../../scripts/members.mjs';
import { CACHE } from '../../scripts/programs.mjs';

const [name] = process.argv.splice(2, 1);
// One folder below the root, as scripts/ is: the bundled support code finds the root from there.
const outfile = join(CACHE, `bench-${name}.mjs`);
await build({
  entryPoints: [join(root, 'test/bench', `${name}.ts`)],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  alias: members,
  external: Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies),
  loader: { '.lua': 'text', '.html': 'text' },
});
await import(pathToFileURL(outfile).href);
