// Changes that are coded for one replica, because it cannot use the shared code.
//
// That is so after it skipped a change, and just after an entity entered, since it may not learn how the entity moved
// before. Its pairs are then kept in a baseline, until they equal the track's again. In a table with a tolerance they
// never do: each replica extrapolates from the corrections that it was sent.

import { Motion } from '../wire/format.js';
import { advance, extrapolate, fromSteps, Pair } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import { isSamePair } from './change.js';
import { Mark, type Roster } from './roster.js';
import { Drift, Track, type Tracks } from './tracks.js';

const MOST_COORDINATES = 6;
/** The replica and the track each round by half a step, and f64 arithmetic near `Pair.maxSteps` by a little more. */
const ROUNDING_STEPS = 1.5;
/** What the replica will extrapolate for the entry that `findDrift` last looked at. */
const expected = new Float64Array(MOST_COORDINATES);

/**
 * The correction that an entry of a table with a tolerance needs at `time`, which is `elapsed` after the last packet.
 * The replica has the entry's changes up to `stamp`.
 */
export function findDrift(roster: Roster, index: number, stamp: number, time: number, elapsed: number): Motion {
  const { tracks } = roster;
  const { columns, coordinateCount, steppedCount, tolerance } = tracks.table;
  const { numbers: values, stride } = tracks.values;
  const { numbers: known } = tracks.baselines;
  const record = roster.slotOf(index) * stride;
  const baseline = roster.baselines[index] * tracks.baselines.stride;
  const age = time - known[baseline + steppedCount * Pair.length + Drift.correctedAt];
  const span = known[baseline + steppedCount * Pair.length + Drift.span];
  const hasMoved = values[record + Track.movedAt] > stamp;
  let isMoving = false;
  let isExact = true;
  let isTooFar = false;
  for (let column = 0; column < coordinateCount; column++) {
    const at = record + Track.pairs + column * Pair.length;
    const knownAt = baseline + column * Pair.length;
    expected[column] = extrapolate(known, knownAt, age, span);
    if (Number.isNaN(values[at] + known[knownAt])) {
      isTooFar ||= !isSamePair(values, at, known, knownAt);
      continue;
    }
    isMoving ||= known[knownAt + 1] !== 0;
    if (expected[column] === values[at]) continue;
    isExact = false;
    isTooFar ||= Math.abs(fromSteps(expected[column], columns[0].step) - values[at + 1]) > tolerance;
  }
  // A second packet in one tick is no sign that a moving entity has stopped.
  if (!hasMoved && (isMoving ? elapsed > 0 : !isExact)) return Motion.stop;
  return isTooFar ? Motion.move : Motion.none;
}

/** A quick way to tell that `findDrift` would find nothing, for an entity that is moving as its replica expects. */
export function isOnCourse(
  { tracks, entries, baselines }: Roster,
  index: number,
  stamp: number,
  time: number,
): boolean {
  const { columns, coordinateCount, steppedCount, tolerance } = tracks.table;
  const { numbers: values, stride } = tracks.values;
  const { numbers: known } = tracks.baselines;
  const record = Math.imul(entries[index] >> 1, stride);
  const baseline = Math.imul(baselines[index], tracks.baselines.stride);
  const drift = baseline + steppedCount * Pair.length;
  const share = (time - known[drift + Drift.correctedAt]) / known[drift + Drift.span];
  let error = 0;
  for (let offset = 0; offset < coordinateCount * Pair.length; offset += Pair.length) {
    const shown = known[baseline + offset] + known[baseline + offset + 1] * share;
    error = Math.max(error, Math.abs(shown - values[record + Track.pairs + offset]));
  }
  return values[record + Track.movedAt] > stamp && error + ROUNDING_STEPS <= tolerance * columns[0].stepsPerUnit;
}

/** Says in `tracks.change` how an entry differs from its track. */
export function findChange(roster: Roster, index: number, stamp: number, time: number, elapsed: number): void {
  const { tracks } = roster;
  const { change, fieldStamps, fieldCount, table } = tracks;
  const { columns, coordinateCount, steppedCount } = table;
  const { numbers: values, stride } = tracks.values;
  const { numbers: known } = tracks.baselines;
  const slot = roster.slotOf(index);
  const pairs = slot * stride + Track.pairs;
  const baseline = roster.baselines[index] * tracks.baselines.stride;
  change.clear();
  change.take(values, pairs, tracks.blobsOf(slot));
  if (table.tolerance > 0) change.motion = findDrift(roster, index, stamp, time, elapsed);
  else if (values[slot * stride + Track.movedAt] > stamp) change.motion = Motion.move;
  if (tracks.whereabouts.hasJumpedSince(slot, stamp)) change.motion = Motion.teleport;
  for (let column = coordinateCount; column < columns.length; column++) {
    const isNewer = fieldStamps[slot * fieldCount + column - coordinateCount] > stamp;
    const isComparable = isNewer && column < steppedCount && baseline >= 0;
    change.mark(
      column,
      isComparable
        ? !isSamePair(values, pairs + column * Pair.length, known, baseline + column * Pair.length)
        : isNewer,
    );
  }
}

/** Writes what `findChange` has just found. */
export function writeChange(out: BitWriter, roster: Roster, index: number, anchor: Float64Array): void {
  const { change, table, baselines } = roster.tracks;
  const baseline = roster.baselines[index];
  if (baseline === Mark.noBaseline) change.writeAbsolute(out, table, anchor);
  else {
    change.writeRelative(
      out,
      table,
      baselines.numbers,
      baseline * baselines.stride,
      table.tolerance > 0 ? expected : undefined,
    );
  }
}

/** Does to the entry's baseline what the replica does on reading its change, or its enter. */
export function noteChange(roster: Roster, index: number, motion: Motion, time: number): void {
  const { tracks } = roster;
  const { baselines, table } = tracks;
  const { numbers: values, stride } = tracks.values;
  const isRelative = roster.baselines[index] !== Mark.noBaseline;
  if (!isRelative) roster.addBaseline(index);
  const { numbers: known } = baselines;
  const baseline = roster.baselines[index] * baselines.stride;
  const pairs = roster.slotOf(index) * stride + Track.pairs;
  const drifts = table.tolerance > 0;
  const continues = drifts
    ? noteCorrection(tracks, baseline, motion, isRelative, time)
    : isRelative && motion !== Motion.teleport;
  let isInStep = !drifts;
  for (
    let column = drifts && motion === Motion.none ? table.coordinateCount : 0;
    column < table.steppedCount;
    column++
  ) {
    const at = pairs + column * Pair.length;
    const knownAt = baseline + column * Pair.length;
    advance(known, knownAt, values[at], values[at + 1], column < table.coordinateCount ? continues : isRelative);
    isInStep &&= known[knownAt + 1] === values[at + 1];
  }
  if (isInStep) roster.freeBaseline(index);
}

/** Returns whether the replica goes on extrapolating. */
function noteCorrection(tracks: Tracks, baseline: number, motion: Motion, isRelative: boolean, time: number): boolean {
  if (motion === Motion.none) return false;
  const { numbers: known } = tracks.baselines;
  const drift = baseline + tracks.table.steppedCount * Pair.length;
  const span = isRelative ? time - known[drift + Drift.correctedAt] : 0;
  known[drift + Drift.correctedAt] = time;
  known[drift + Drift.span] = Math.max(span, 1);
  return motion === Motion.move && span > 0;
}
