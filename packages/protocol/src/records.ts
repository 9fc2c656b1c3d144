// Grants and request keys are most of what Redis holds, and a reply is most of each. So a record is JSON without its
// reply, and then a line break and the reply's bytes as characters, which take a quarter less room than base64.

export function writeRecord({ reply, ...fields }: object & { readonly reply?: string }): string {
  return reply === undefined ? JSON.stringify(fields) : `${JSON.stringify(fields)}\n${atob(reply)}`;
}

export function readRecord<T extends object>(text: string | undefined): T | undefined {
  if (text === undefined) return undefined;
  const end = text.indexOf('\n');
  return end < 0 ? JSON.parse(text) : { ...JSON.parse(text.slice(0, end)), reply: btoa(text.slice(end + 1)) };
}
