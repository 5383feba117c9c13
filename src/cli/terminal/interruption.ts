// Unfinished work is undone however the process ends: by an error, by Ctrl-C or by being told to stop.

import { constants } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Returns the call that marks the point of no return, after which a signal lets the work finish. */
export function cleanUpOnExit(cleanUp: () => void, outcome: string): () => void {
  let isCommitting = false;
  process.on('exit', cleanUp);
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (isCommitting) return;
      console.error(`${process.stderr.isTTY ? '\n' : ''}Interrupted. ${outcome}`);
      process.exit(128 + constants.signals[signal]);
    });
  }
  return () => {
    isCommitting = true;
  };
}

/** Handles signals that arrived during synchronous work. It takes two turns to be sure of passing the poll phase. */
export async function handlePendingSignals(): Promise<void> {
  await nextTurn();
  await nextTurn();
}
