// The commands and their options. Each command's code is loaded when it runs.

import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Command } from 'commander';
import { positiveNumber, wholeNumber, withReadOptions } from './arguments.js';

const JSON_OPTION = ['--json', 'print the result as JSON'] as const;

/** `npm start` runs in the package's root, and a path is meant from where it was typed. */
function fromCaller(path: string): string {
  const { npm_lifecycle_event: script, npm_package_name: name, INIT_CWD: directory } = process.env;
  return script === 'start' && name === 'hinterland' && directory !== undefined ? resolve(directory, path) : path;
}

function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('run a few seconds of a busy game in memory, and print how fast it went')
    .argument('[file]', 'spawn points: x and y, and optionally map and wander (default: generated)', fromCaller)
    .option('--entities <count>', 'how many NPCs to generate', wholeNumber(1, 20e6), 1e6)
    .option('--players <count>', 'how many players observe', wholeNumber(1, 1e6), 5000)
    .option('--seconds <seconds>', 'how long to run', positiveNumber, 4);
  withReadOptions(command)
    .option(...JSON_OPTION)
    .action(async (file, options) => (await import('./demo/demo.js')).demo(file, options));
}

export function createProgram(): Command {
  const program = new Command('hinterland')
    .description('Import, inspect and look at hinterland worlds.')
    .version(createRequire(import.meta.url)('hinterland/package.json').version)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  addDemo(program);
  return program;
}
