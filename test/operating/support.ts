import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../support/places.ts';

export const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

/** `write` replaces the file's entries. */
export function tokensFile(entries) {
  const path = join(tempDir(), 'tokens.yaml');
  const write = (next) => writeFileSync(path, typeof next === 'string' ? next : JSON.stringify(next));
  write(entries);
  return { path, write };
}

/** Reads Prometheus' text format. `of` gives one metric's series that are not zero, as `{'a=1,b=2': value}`. */
export function readMetrics(text) {
  const series = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = '', value]) => ({
    name,
    labels: labels.replaceAll('"', ''),
    value: Number(value),
  }));
  const of = (wanted) =>
    Object.fromEntries(
      series.flatMap(({ name, labels, value }) => (name === wanted && value ? [[labels, value]] : [])),
    );
  return { series, of };
}
