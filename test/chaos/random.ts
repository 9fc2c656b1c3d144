import { hash } from 'node:crypto';

/** Choices that follow from the seed alone. */
export function seeded(seed) {
  let drawn = 0;
  const fraction = () => hash('sha256', `${seed} ${drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  return {
    fraction,
    between,
    chance: (probability) => fraction() < probability,
    pick: (items) => items[between(0, items.length - 1)],
    /** That many different items. */
    some(items, count) {
      const left = [...items];
      return Array.from({ length: count }, () => left.splice(between(0, left.length - 1), 1)[0]);
    },
  };
}
