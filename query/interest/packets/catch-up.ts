// Changes that are coded for one replica, because it cannot use the shared code and the kernels cannot make one.
//
// They start from the pairs that the roster recalls, or are absolute if it knows none. In a table with a tolerance,
// each replica extrapolates from the corrections that it was sent.

import { Limit } from '../../../storage/layout/clusters.js';
import { Motion } from '../wire/format.js';
import { advance, extrapolate, fromSteps, Pair } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import { isSamePair } from './change.js';
import { Drift } from './layout.js';
import { compareReferences, noteReferences } from './references.js';
import type { Roster } from './roster.js';

/** For the entry in hand: the replica's pairs if they are known, and with a tolerance what it will extrapolate. */
const known = new Float64Array((Limit.geometryColumns + Limit.fields + 1) * Pair.length);
let isKnown = false;
const expected = new Float64Array(Limit.geometryColumns);

/** The correction that an entry of a table with a tolerance needs at `time`, which is `elapsed` after the last packet. */
function findDrift(roster: Roster, index: number, hasMoved: boolean, time: number, elapsed: number): Motion {
  const { tracks } = roster;
  const { values, table, memory } = tracks;
  const age = time - memory.i32[roster.driftOf(index) + Drift.correctedAt];
  const span = memory.i32[roster.driftOf(index) + Drift.span];
  let isMoving = false;
  let isExact = true;
  let isTooFar = false;
  for (let column = 0, at = 0; column < table.coordinateCount; column++, at += Pair.length) {
    expected[column] = extrapolate(known, at, age, span);
    if (Number.isNaN(values[at] + known[at])) {
      isTooFar ||= !isSamePair(values, at, known, at);
      continue;
    }
    isMoving ||= known[at + 1] !== 0;
    if (expected[column] === values[at]) continue;
    isExact = false;
    const shown = fromSteps(expected[column], table.columns[0].step);
    isTooFar ||= Math.abs(shown - tracks.unroundedOf(roster.trackOf(index), column)) > table.tolerance;
  }
  // A second packet in one tick is no sign that a moving entity has stopped.
  if (!hasMoved && (isMoving ? elapsed > 0 : !isExact)) return Motion.stop;
  return isTooFar ? Motion.move : Motion.none;
}

/** Says in `tracks.change` how an entry differs from its track. The replica has its changes up to `stamp`. */
export function findChange(roster: Roster, index: number, stamp: number, time: number, elapsed: number): void {
  const { tracks } = roster;
  const { change, values, table } = tracks;
  const { columns, coordinateCount, steppedCount } = table;
  const track = roster.trackOf(index);
  const hasMoved = tracks.movedAt(track) > stamp;
  isKnown = roster.recall(index, stamp, known);
  change.clear();
  if (table.tolerance > 0) change.motion = findDrift(roster, index, hasMoved, time, elapsed);
  else if (hasMoved) change.motion = Motion.move;
  if (tracks.whereabouts.hasJumpedSince(track, stamp)) change.motion = Motion.teleport;
  for (let column = coordinateCount; column < columns.length; column++) {
    const at = column * Pair.length;
    if (column < steppedCount) change.mark(column, !(isKnown && isSamePair(values, at, known, at)));
    else if (!columns[column].isReference) change.mark(column, tracks.changedAt(track, column) > stamp);
  }
  compareReferences(roster, index);
}

/** Writes what `findChange` has just found. */
export function writeChange(out: BitWriter, { tracks: { change, table, memory } }: Roster): void {
  if (isKnown) change.writeRelative(out, table, known, table.tolerance > 0 ? expected : undefined);
  else change.writeAbsolute(out, table, memory);
}

/** Records what the replica does on reading an entry's change. It had the entry's changes up to `stamp`. */
export function noteChange(roster: Roster, index: number, stamp: number, motion: Motion, time: number): void {
  advanceKnown(roster, index, motion, roster.recall(index, stamp, known), time);
  noteReferences(roster, index, false);
}

export function noteEnter(roster: Roster, index: number, time: number): void {
  roster.tracks.read(roster.trackOf(index));
  advanceKnown(roster, index, Motion.stop, false, time);
  noteReferences(roster, index, true);
}

function advanceKnown(roster: Roster, index: number, motion: Motion, isRelative: boolean, time: number): void {
  const { values, table } = roster.tracks;
  const drifts = table.tolerance > 0;
  const continues = drifts
    ? noteCorrection(roster, index, motion, isRelative, time)
    : isRelative && motion !== Motion.teleport;
  const first = drifts && motion === Motion.none ? table.coordinateCount : 0;
  for (let column = first; column < table.steppedCount; column++) {
    const at = column * Pair.length;
    advance(known, at, values[at], values[at + 1], column < table.coordinateCount ? continues : isRelative);
  }
  roster.remember(index, known);
}

/** Returns whether the replica goes on extrapolating. */
function noteCorrection(roster: Roster, index: number, motion: Motion, isRelative: boolean, time: number): boolean {
  if (motion === Motion.none) return false;
  const { i32 } = roster.tracks.memory;
  const drift = roster.driftOf(index);
  const span = isRelative ? time - i32[drift + Drift.correctedAt] : 0;
  i32[drift + Drift.correctedAt] = time;
  i32[drift + Drift.span] = Math.max(span, 1);
  return motion === Motion.move && span > 0;
}
