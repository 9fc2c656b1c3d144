import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { readFlagsFromEnvironment } from './environment.ts';
import { duration, repeatable } from './flag-parsers.ts';

afterEach(() => vi.unstubAllEnvs());

function parse(variables, args = []) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const command = new Command()
    .requiredOption('--cluster <name>')
    .option('--attempt-timeout <time>', '', duration, 3000)
    .option('--file <path>', '', repeatable(String))
    .option('--insecure')
    .exitOverride()
    .configureOutput({ writeErr() {} });
  readFlagsFromEnvironment(command);
  return command.parse(args, { from: 'user' }).opts();
}

test('a variable stands for its flag, whether that is required, parsed, repeatable or a switch', () => {
  const variables = { USHER_CLUSTER: 'eu', USHER_ATTEMPT_TIMEOUT: '2s', USHER_FILE: 'A.yaml', USHER_INSECURE: 'True' };
  expect(parse(variables)).toEqual({ cluster: 'eu', attemptTimeout: 2000, file: ['A.yaml'], insecure: true });
});

test('the command line wins, and a variable that is empty or off counts as unset', () => {
  const variables = { USHER_CLUSTER: 'eu', USHER_ATTEMPT_TIMEOUT: '', USHER_FILE: 'a', USHER_INSECURE: 'false' };
  expect(parse(variables, ['--cluster', 'us', '--file', 'b'])).toEqual({
    cluster: 'us',
    attemptTimeout: 3000,
    file: ['b'],
  });
});

test('a bad value is refused', () => {
  expect(() => parse({ USHER_CLUSTER: 'eu', USHER_ATTEMPT_TIMEOUT: 'soon' })).toThrow(/attempt-timeout.*soon/);
  expect(() => parse({ USHER_INSECURE: 'maybe' })).toThrow(/USHER_INSECURE must be true or false/);
});
