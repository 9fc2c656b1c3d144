import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../../test/support/places.ts';
import { readManifestFiles } from './files.ts';

const fleet = (name) => `{kind: Fleet, metadata: {name: ${name}}, spec: {}}`;

test('a mounted ConfigMap gives each object once, in the order of the names', async () => {
  const root = tempDir({ '..data/a.yaml': fleet('a'), 'b.YML': fleet('b'), '.b.yaml': '}', 'README.md': '}' });
  symlinkSync('..data/a.yaml', join(root, 'a.yaml'));
  expect((await readManifestFiles([root])).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
});

test('an object in two files is refused, naming both', async () => {
  const root = tempDir({ 'a.yaml': fleet('x'), 'b.yaml': `\n${fleet('x')}` });
  await expect(readManifestFiles([root])).rejects.toThrow(/b\.yaml:2: .* already given at .*a\.yaml:1$/);
});

test('a missing file is named', async () => {
  const path = join(tempDir(), 'gone.yaml');
  await expect(readManifestFiles([path])).rejects.toThrow(`${path}: no such file or directory`);
});
