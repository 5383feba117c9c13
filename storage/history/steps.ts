// Turns the present bodies of a cluster's entities into steps of a frame, and into their last bodies.

import { Limit } from '../layout/clusters.js';
import type { Arena } from '../memory/arena.js';
import { deliver } from '../memory/deliver.js';
import type { Archetype } from '../schema/archetype.js';
import { addRun, type Frame, Step, stepStride } from './frame.js';
import { flipJump, Last, NO_STEP } from './last-bodies.js';
import { withRoom } from './shared-arrays.js';
import { frameOf, type Track } from './track.js';

/** The bodies that `readBodies` has read: a column of `Limit.lanes` numbers for each geometry column. */
const bodies = new Float64Array(Limit.geometryColumns * Limit.lanes);

/** Reads the bodies in some lanes. The functions below name each by its index among those lanes. */
export function readBodies(
  arena: Arena,
  { geometry }: Archetype,
  cluster: number,
  low: number,
  high: number,
  count: number,
): void {
  for (let column = 0; column < geometry.length; column++) {
    const { type, offset, axis } = geometry[column];
    arena.kernels.copyLaneValues(cluster, low, high, type, offset, axis);
    deliver(arena, count, bodies, column * Limit.lanes);
  }
}

export function recordBirth({ width, last: { rows } }: Track, tick: number, index: number, row: number): void {
  rows[row + Last.bornAt] = rows[row + Last.movedAt] = tick;
  rows[row + Last.step] = NO_STEP;
  for (let column = 0; column < width; column++) rows[row + Last.body + column] = bodies[column * Limit.lanes + index];
}

/**
 * Gives the entities from `first` up to `end` their bodies, and a run of steps that starts in `space`. It skips those
 * whose place in `rowOf` is -1. One that has its body already gets a step only if it `hasJumped`.
 */
export function recordSteps(
  track: Track,
  tick: number,
  rowOf: Int32Array,
  first: number,
  end: number,
  space: number,
  hasJumped: boolean,
): void {
  const { width } = track;
  const { rows } = track.last;
  const frame = frameOf(track, tick);
  const start = frame.length;
  const stride = stepStride(width);
  const mostLength = start + (end - first) * stride;
  // A tick usually has about as many steps as the one before.
  if (mostLength > frame.steps.length)
    frame.steps = withRoom(frame.steps, Math.max(mostLength, frameOf(track, tick - 1).length));
  const { steps } = frame;
  let { oldest } = frame;
  let step = start;
  for (let index = first; index < end; index++) {
    const row = rowOf[index];
    if (row < 0) continue;
    // The step is written at once, and the next overwrites it if it is not needed.
    let changes = +hasJumped;
    for (let column = 0; column < width; column++) {
      const before = rows[(row + Last.body + column) | 0];
      const after = bodies[(Math.imul(column, Limit.lanes) + index) | 0];
      steps[(step + Step.before + column) | 0] = before;
      steps[(step + Step.before + width + column) | 0] = rows[(row + Last.body + column) | 0] = after;
      changes |= +(before !== after);
    }
    if (changes === 0) continue;
    const since = rows[(row + Last.movedAt) | 0];
    if (since === tick) {
      rewriteStep(track, frame, row);
      continue;
    }
    steps[(step + Step.id) | 0] = rows[(row + Last.id) | 0];
    steps[(step + Step.since) | 0] = since;
    if (since < oldest) oldest = since;
    rows[(row + Last.movedAt) | 0] = tick;
    rows[(row + Last.step) | 0] = step;
    step = (step + stride) | 0;
  }
  frame.oldest = oldest;
  frame.length = step;
  if (step > start) addRun(frame, start, space);
}

/** For an entity that has already moved in this tick, or was born in it: makes its step end at its last body. */
export function rewriteStep({ width, last: { rows } }: Track, frame: Frame, row: number): void {
  const step = rows[row + Last.step];
  for (let column = 0; column < width && step >= 0; column++)
    frame.steps[step + Step.before + width + column] = rows[row + Last.body + column];
  frame.isRewritten = true;
}

/** Gives an entity its body, and a step that stays where the entity was, in the space `from`, until the tick ends. */
export function recordJump(track: Track, tick: number, rowOf: Int32Array, index: number, from: number): void {
  recordSteps(track, tick, rowOf, index, index + 1, from, true);
  const { width, last } = track;
  const step = last.rows[rowOf[index] + Last.step];
  if (step < 0) return;
  const before = step + Step.before;
  frameOf(track, tick).steps.copyWithin(before + width, before, before + width);
  last.rows[rowOf[index] + Last.step] = flipJump(step);
}
