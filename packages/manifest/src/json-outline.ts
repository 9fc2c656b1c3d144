export interface JsonValue {
  readonly span: readonly [from: number, to: number];
  /** If it is a list or has `items`: where that opens, some of the commas between its items, and where it closes. */
  readonly edges: readonly number[];
}

/** Gives each bracket, comma and quoted text, and each sign that this is YAML after all, with its position. */
function* tokens(text: string): Generator<[token: string, index: number]> {
  // One pattern for a whole string would overflow the stack on a long one.
  const [token, quoteOrEscape] = [/[[\]{},#'&*"]|---/g, /\\.|"|$/gs];
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      quoteOrEscape.lastIndex = token.lastIndex;
      while (quoteOrEscape.exec(text)?.[0].length === 2);
      token.lastIndex = quoteOrEscape.lastIndex;
    }
    yield [text.slice(match.index, token.lastIndex), match.index];
  }
}

/**
 * Finds the values of a JSON file, which may be several in a row as jq writes them, and commas about `spacing` apart
 * at which their lists can be cut. It gives nothing for text that is not plainly JSON, and checks nothing.
 */
export function outlineJson(text: string, spacing: number): JsonValue[] | undefined {
  if (!/^[\s[]*\{\s*"/.test(text)) return undefined;
  const values: JsonValue[] = [];
  let [depth, listDepth, start, previous] = [0, -1, 0, ''];
  let edges: number[] = [];
  for (const [token, index] of tokens(text)) {
    if (token === '[' || token === '{') {
      const opensList = token === '[' && edges.length === 0 && (depth === 0 || (depth === 1 && previous === '"items"'));
      depth++;
      if (opensList) [listDepth, edges] = [depth, [index]];
    } else if (token === ',') {
      if (depth === listDepth && index - (edges.at(-1) ?? 0) > spacing) edges.push(index);
    } else if (token === ']' || token === '}') {
      if (depth === listDepth) [listDepth, edges] = [-1, [...edges, index]];
      if (--depth > 0) continue;
      values.push({ span: [start, index + 1], edges });
      [start, edges] = [index + 1, []];
    } else if (token.length === 1 || token === '---') {
      return undefined;
    }
    previous = token;
  }
  return [...values, { span: [start, text.length], edges: [] }];
}
