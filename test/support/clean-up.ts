const steps = [];

/** Registers something to undo when the running test ends or, from a `beforeAll`, when the file does. */
export function cleanUp(step) {
  steps.push(step);
}

export const cleanUpMark = () => steps.length;

/** Undoes everything registered since the mark, newest first. */
export async function cleanUpTo(mark = 0) {
  while (steps.length > mark) await steps.pop()();
}
