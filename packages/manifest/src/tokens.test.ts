import { expect, test } from 'vitest';
import { readTokens } from './tokens.ts';

const read = (text) => readTokens(Buffer.from(text), 'tokens.yaml');

test('entries are read as people type them', () => {
  const text = `\ufeff# Ours\r
- {name: 7, token: 0012e3, role: Admin, namespaces: ["*"]}\r
- name: matchmaker\r
  role: allocate\r
  namespaces: [games, 42]\r
  token: |\r
    abc=\r
`;
  expect(read(text)).toEqual([
    { name: '7', token: '0012e3', role: 'admin' },
    { name: 'matchmaker', token: 'abc=', role: 'allocate', namespaces: ['games', '42'] },
  ]);
  expect(read('[]')).toEqual([]);
});

test.each([
  ['', 'tokens.yaml: the file is empty'],
  ['token: SECRET', 'tokens.yaml:1: expected a list'],
  ['- SECRET', 'tokens.yaml:1: an entry has only the fields'],
  ['- {name: a, token:SECRET, role: read}', 'tokens.yaml:1: an entry has only the fields'],
  [
    '- {name: a, token: SECRET, role: read, namespace: games}',
    'an entry has only the fields name, token, role, namespaces',
  ],
  ['- {name: a, token: *SECRET, role: read}', 'tokens.yaml:1: not valid YAML'],
  ['- {name: a, token: !SECRET x, role: read}', 'tokens.yaml:1: not valid YAML'],
  ['- {name: a, token: Bearer SECRET, role: read}', 'token: must be up to 4096 ASCII characters, without spaces'],
  ['- {name: a, token: "", role: read}', 'token: must be'],
  ['- {name: a, role: read}', 'token: is required'],
  ['- name: a\n  token: read\n  role: SECRET', 'tokens.yaml:3: role: must be one of allocate, read, admin'],
  ['- {name: a, token: b, role: read, namespaces: [SECRET]}', 'namespaces[0]: must be the name of a namespace'],
  ['- {name: a, token: b, role: read, namespaces: []}', 'namespaces: is empty'],
  ['- name: a\n  token: b\n  role: read\n  namespaces:', 'tokens.yaml:4: namespaces: is empty'],
  [
    '- {name: a, token: SECRET, role: read}\n- {name: b, token: SECRET, role: admin}',
    'tokens.yaml:2: an earlier entry',
  ],
])('%j is refused, and not repeated', (text, message) => {
  expect(() => read(text)).toThrow(message);
  expect(() => read(text)).toThrow(/^(?!.*SECRET)/s);
});
