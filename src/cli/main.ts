#!/usr/bin/env node
// Exit codes: 0 for success, 1 for a failure and 2 for a wrong command line.

import { CommanderError } from 'commander';
import { createProgram } from './program.js';
import { printable } from './terminal/output.js';

/** Exits at once, so that a world that is still open saves nothing of the work that failed. */
function exitWith(error: unknown): never {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) process.exit(0);
  const { message, code } = error as NodeJS.ErrnoException;
  // The reader has closed the pipe, as `head` does.
  if (code === 'EPIPE') process.exit(0);
  // Commander prints usage errors itself.
  if (!isUsage) console.error(process.env.HINTERLAND_DEBUG ? error : `error: ${printable(String(message ?? error))}`);
  if (process.argv.includes('--json')) console.log(JSON.stringify({ error: { code, message } }));
  process.exit(isUsage ? 2 : 1);
}

/** When a commit fails, lmdb logs the cause with its stack, besides the error that this command reports. */
function muteLoggedErrors(): void {
  const log = console.error;
  console.error = (...parts: unknown[]): void => {
    if (!(parts[0] instanceof Error)) log(...parts);
  };
}

if (!process.env.HINTERLAND_DEBUG) muteLoggedErrors();
process.on('uncaughtException', exitWith);
await createProgram().parseAsync().catch(exitWith);
