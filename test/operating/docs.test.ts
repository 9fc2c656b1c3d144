import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';

const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith('.md'),
);
const proseOf = (page) => readFileSync(join(root, page), 'utf8').replace(/^ *```.*?^ *```/gms, '');

/** The anchors that GitHub makes of a page's headings. */
function anchorsOf(page) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** A page's inline and reference links, except those that leave the repository. */
function linksOf(page) {
  const targets = proseOf(page).match(/(?<=\]\()[^)]+|(?<=^\[[\w-]+\]: ).+/gm) ?? [];
  return targets
    .filter((target) => !target.includes('://'))
    .map((target) => {
      const [path, anchor] = target.split('#');
      return { page, file: path ? join(dirname(page), path) : page, anchor };
    });
}

test('every link in the docs leads to a file and a heading that exist', () => {
  const links = pages.flatMap(linksOf);
  expect(links.length).toBeGreaterThan(pages.length);
  const isBroken = ({ file, anchor }) => !existsSync(join(root, file)) || (anchor && !anchorsOf(file).includes(anchor));
  expect(links.filter(isBroken)).toEqual([]);
});

test('the README links to every page', () => {
  const linked = ['README.md', ...linksOf('README.md').map(({ file }) => file)];
  expect(pages.filter((page) => !linked.includes(page))).toEqual([]);
});
