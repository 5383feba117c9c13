// A frame lists the steps of one tick: each entity of a table whose geometry changed, with its body before and after.
// The step of an entity that teleported ends where it starts, so that nothing lies between the two places.
// It is plain data, so that it can be posted to a worker.

import { copyInto, withRoom } from './shared-arrays.js';

/** The numbers of one step. The body after the tick follows the body before it. */
export const enum Step {
  id = 0,
  /** The entity had its `before` body from the end of this tick on. */
  since = 1,
  before = 2,
}

export interface Frame {
  steps: Float64Array;
  /** How many numbers of `steps` are in use. */
  length: number;
  /** Where each run starts in `steps`. A run's steps come from one cluster, so they lie close together. */
  runs: Int32Array;
  /** The id of the space in which each run's steps start. */
  runSpaces: Int32Array;
  runCount: number;
  /** The lowest `Step.since`. */
  oldest: number;
  /** Whether a step's `after` body was overwritten, because its entity moved again in the same tick. */
  isRewritten: boolean;
  /** An index of the frame is good for as long as this stays the same. Adding steps does not change it. */
  version: number;
}

let lastVersion = 0;

/** How many numbers a step takes, for a body of `width` columns. */
export function stepStride(width: number): number {
  return Step.before + width * 2;
}

export function createFrame(): Frame {
  const [steps, runs, runSpaces] = [new Float64Array(0), new Int32Array(0), new Int32Array(0)];
  return {
    steps,
    length: 0,
    runs,
    runSpaces,
    runCount: 0,
    oldest: Infinity,
    isRewritten: false,
    version: ++lastVersion,
  };
}

export function clearFrame(frame: Frame): void {
  frame.length = frame.runCount = 0;
  frame.oldest = Infinity;
  frame.isRewritten = false;
  frame.version = ++lastVersion;
}

/** Called when the frame's tick ends. Only then can a query read the `after` bodies. */
export function closeFrame(frame: Frame): void {
  if (frame.isRewritten) frame.version = ++lastVersion;
}

/** Makes the steps from `start` on a run. */
export function addRun(frame: Frame, start: number, space: number): void {
  frame.runSpaces = withRoom(frame.runSpaces, frame.runCount + 1);
  frame.runSpaces[frame.runCount] = space;
  frame.runs = withRoom(frame.runs, frame.runCount + 1);
  frame.runs[frame.runCount++] = start;
}

/** A copy in ordinary memory, for a snapshot. */
export function copyFrame(frame: Frame): Frame {
  return {
    ...frame,
    steps: frame.steps.slice(0, frame.length),
    runs: frame.runs.slice(0, frame.runCount),
    runSpaces: frame.runSpaces.slice(0, frame.runCount),
  };
}

export function restoreFrame(frame: Frame, saved: Frame): void {
  const steps = copyInto(frame.steps, saved.steps, saved.length);
  const runs = copyInto(frame.runs, saved.runs, saved.runCount);
  const runSpaces = copyInto(frame.runSpaces, saved.runSpaces, saved.runCount);
  Object.assign(frame, saved, { steps, runs, runSpaces, version: ++lastVersion });
}
