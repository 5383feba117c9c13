// Changes that are coded for one replica, because it cannot use the shared code.
//
// That is so after it skipped a version, and just after an entity entered, since it may not learn how the entity moved
// before. Its pairs are then kept in a baseline, until they equal the track's again. In a table with a tolerance they
// never do: each replica extrapolates from the corrections that it was sent.

import { Motion } from '../wire/format.js';
import { advance, extrapolate, fromSteps, PAIR } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import { isSamePair } from './change.js';
import { Entry, NO_BASELINE, type Roster } from './roster.js';
import { Drift, Head, Track, type Tracks } from './tracks.js';

const MOST_COORDINATES = 6;
/** What the replica will extrapolate for the entry that `findDrift` last looked at. */
const expected = new Float64Array(MOST_COORDINATES);

/** The correction that an entry of a table with a tolerance needs at `time`, which is `elapsed` after the last packet. */
export function findDrift({ tracks, entries }: Roster, entry: number, time: number, elapsed: number): Motion {
  const { columns, coordinateCount, steppedCount, tolerance } = tracks.table;
  const { numbers: values, stride } = tracks.values;
  const { numbers: known } = tracks.baselines;
  const record = entries[entry + Entry.slot] * stride;
  const baseline = entries[entry + Entry.baseline] * tracks.baselines.stride;
  const age = time - known[baseline + steppedCount * PAIR + Drift.correctedAt];
  const span = known[baseline + steppedCount * PAIR + Drift.span];
  let isMoving = false;
  let isExact = true;
  let isTooFar = false;
  for (let column = 0; column < coordinateCount; column++) {
    const at = record + Track.pairs + column * PAIR;
    const knownAt = baseline + column * PAIR;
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
  const hasMoved = ((values[record + Track.movedIn] - entries[entry + Entry.version]) | 0) > 0;
  // A second packet in one tick is no sign that a moving entity has stopped.
  if (!hasMoved && (isMoving ? elapsed > 0 : !isExact)) return Motion.stop;
  return isTooFar ? Motion.move : Motion.none;
}

/** Whether a column after the coordinates has changed since the version that the replica has. */
export function hasNewFields({ tracks, entries }: Roster, entry: number): boolean {
  const { changedIn, fieldCount } = tracks;
  const first = entries[entry + Entry.slot] * fieldCount;
  for (let at = first; at < first + fieldCount; at++) {
    if (((changedIn[at] - entries[entry + Entry.version]) | 0) > 0) return true;
  }
  return false;
}

/** Says in `tracks.change` how an entry differs from its track. */
export function findChange(roster: Roster, entry: number, time: number, elapsed: number): void {
  const { tracks, entries } = roster;
  const { change, changedIn, fieldCount, table } = tracks;
  const { columns, coordinateCount, steppedCount } = table;
  const { numbers: values, stride } = tracks.values;
  const { numbers: known } = tracks.baselines;
  const slot = entries[entry + Entry.slot];
  const version = entries[entry + Entry.version];
  const pairs = slot * stride + Track.pairs;
  const baseline = entries[entry + Entry.baseline] * tracks.baselines.stride;
  change.clear();
  change.take(values, pairs, tracks.blobsOf(slot));
  if (table.tolerance > 0) change.motion = findDrift(roster, entry, time, elapsed);
  else if (((values[slot * stride + Track.movedIn] - version) | 0) > 0) change.motion = Motion.move;
  for (let column = coordinateCount; column < columns.length; column++) {
    const isNewer = ((changedIn[slot * fieldCount + column - coordinateCount] - version) | 0) > 0;
    const isComparable = isNewer && column < steppedCount && baseline >= 0;
    change.mark(column, isComparable ? !isSamePair(values, pairs + column * PAIR, known, baseline + column * PAIR) : isNewer);
  }
}

/** Writes what `findChange` has just found. */
export function writeChange(out: BitWriter, { tracks, entries }: Roster, entry: number, anchor: Float64Array): void {
  const { change, table, baselines } = tracks;
  const baseline = entries[entry + Entry.baseline];
  if (baseline === NO_BASELINE) change.writeAbsolute(out, table, anchor);
  else {
    change.writeRelative(out, table, baselines.numbers, baseline * baselines.stride, table.tolerance > 0 ? expected : undefined);
  }
}

/** Records that the replica has the track's version without having been sent anything. */
export function noteUnchanged({ tracks, entries }: Roster, entry: number): void {
  const hasBaseline = entries[entry + Entry.baseline] !== NO_BASELINE;
  const version = tracks.heads[entries[entry + Entry.slot] * Head.words + Head.version];
  entries[entry + Entry.version] = version + (hasBaseline ? 1 : 0);
}

/** Does to the entry's baseline what the replica does on reading its change, or its enter. */
export function noteChange(roster: Roster, entry: number, motion: Motion, time: number): void {
  const { tracks, entries } = roster;
  const { baselines, table } = tracks;
  const { numbers: values, stride } = tracks.values;
  const isRelative = entries[entry + Entry.baseline] !== NO_BASELINE;
  if (!isRelative) entries[entry + Entry.baseline] = baselines.allocate();
  const { numbers: known } = baselines;
  const baseline = entries[entry + Entry.baseline] * baselines.stride;
  const pairs = entries[entry + Entry.slot] * stride + Track.pairs;
  const drifts = table.tolerance > 0;
  const continues = drifts ? noteCorrection(tracks, baseline, motion, isRelative, time) : isRelative;
  let isInStep = !drifts;
  for (let column = drifts && motion === Motion.none ? table.coordinateCount : 0; column < table.steppedCount; column++) {
    const at = pairs + column * PAIR;
    const knownAt = baseline + column * PAIR;
    advance(known, knownAt, values[at], values[at + 1], column < table.coordinateCount ? continues : isRelative);
    isInStep &&= known[knownAt + 1] === values[at + 1];
  }
  if (isInStep) roster.freeBaseline(entry);
  noteUnchanged(roster, entry);
}

/** Returns whether the replica goes on extrapolating. */
function noteCorrection(tracks: Tracks, baseline: number, motion: Motion, isRelative: boolean, time: number): boolean {
  if (motion === Motion.none) return false;
  const { numbers: known } = tracks.baselines;
  const drift = baseline + tracks.table.steppedCount * PAIR;
  const span = isRelative ? time - known[drift + Drift.correctedAt] : 0;
  known[drift + Drift.correctedAt] = time;
  known[drift + Drift.span] = Math.max(span, 1);
  return motion === Motion.move && span > 0;
}
