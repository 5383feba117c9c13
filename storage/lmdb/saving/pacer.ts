// Spreads a checkpoint's work over turns of the event loop, so that it never holds up a tick for long.

import { setImmediate, setTimeout } from 'node:timers/promises';

const SLICE_MS = 2;
/** The pause between slices leaves nine tenths of the thread to the game, unless checkpoints are very frequent. */
const MAX_PAUSE_MS = 18;
const PAUSES_IN_AN_INTERVAL = 50;

export class Pacer {
  private readonly pauseMs: number;
  private waiters = 0;

  constructor(intervalMs: number) {
    this.pauseMs = Math.min(intervalMs / PAUSES_IN_AN_INTERVAL, MAX_PAUSE_MS);
  }

  /** Until the promise settles, slices follow each other with no pause. */
  async hurryUntil(promise: Promise<void>): Promise<void> {
    this.waiters++;
    try {
      await promise;
    } finally {
      this.waiters--;
    }
  }

  /** Calls `step` until it returns false. The first slice counts from `startedAt`. */
  async repeat(step: () => boolean, startedAt = performance.now()): Promise<void> {
    for (let sliceStart = startedAt; step(); ) {
      if (performance.now() - sliceStart < SLICE_MS) continue;
      await (this.waiters > 0 ? setImmediate() : setTimeout(this.pauseMs));
      sliceStart = performance.now();
    }
  }
}
