import type { Command } from 'commander';

export function serviceCommands(): Command[] {
  return [];
}
