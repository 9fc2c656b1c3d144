import { countLines } from './lines.ts';

// The YAML parser needs some thirty times its input's size in memory, so a large file is parsed a piece at a time.

const PIECE_LENGTH = 64 * 1024;

/** Text that parses by itself. */
export interface Piece {
  readonly text: string;
  linesBefore(): number;
}

/** A line that starts with `---` begins a document wherever it stands. Only directives tie it to what comes before. */
export function* splitPieces(text: string): Generator<Piece> {
  const marker = /^---(?=\s)/gm;
  const hasDirectives = /^%(YAML|TAG) /m.test(text);
  for (let start = 0; start < text.length; ) {
    marker.lastIndex = start + PIECE_LENGTH;
    const [from, to] = [start, (!hasDirectives && marker.exec(text)?.index) || text.length];
    yield { text: text.slice(from, to), linesBefore: () => countLines(text, from) };
    start = to;
  }
}
