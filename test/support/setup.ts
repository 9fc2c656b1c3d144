import { afterAll, beforeEach } from 'vitest';
import { cleanUpMark, cleanUpTo } from './clean-up.ts';

beforeEach(() => {
  const mark = cleanUpMark();
  return () => cleanUpTo(mark);
});

afterAll(() => cleanUpTo());
