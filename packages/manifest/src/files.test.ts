import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readManifestFiles } from './files.ts';

const fleet = (name) => `{kind: Fleet, metadata: {name: ${name}}, spec: {}}`;

function folder(files) {
  const root = mkdtempSync(join(tmpdir(), 'usher-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, '..data'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  return root;
}

test('a mounted ConfigMap gives each object once, in the order of the names', async () => {
  const root = folder({ '..data/a.yaml': fleet('a'), 'b.YML': fleet('b'), '.b.yaml': '}', 'README.md': '}' });
  symlinkSync('..data/a.yaml', join(root, 'a.yaml'));
  expect((await readManifestFiles([root])).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
});

test('an object in two files is refused, naming both', async () => {
  const root = folder({ 'a.yaml': fleet('x'), 'b.yaml': `\n${fleet('x')}` });
  await expect(readManifestFiles([root])).rejects.toThrow(/b\.yaml:2: .* already given at .*a\.yaml:1$/);
});

test('a missing file is named', async () => {
  const path = join(folder({}), 'gone.yaml');
  await expect(readManifestFiles([path])).rejects.toThrow(`${path}: no such file or directory`);
});
