// The history of one table. Between them, its two parts say where each entity was at the end of a recent tick:
// - If it has not moved since, `last` says so, and its present body is the answer.
// - Otherwise exactly one later frame has a step of that entity whose `since` is that tick or earlier.

import type { Frame } from './frame.js';
import type { LastBodies } from './last-bodies.js';

export interface Track {
  readonly ordinal: number;
  /** How many geometry columns the table has. */
  readonly width: number;
  readonly last: LastBodies;
  /** A ring with a frame for each tick that is kept, and one for the tick that is under way. */
  readonly frames: readonly Frame[];
}

export function frameOf({ frames }: Track, tick: number): Frame {
  return frames[tick % frames.length];
}
