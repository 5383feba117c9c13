// For a table with a tolerance: finds the entries whose replica would be too far from the truth, as `findDrift` does.

import { get, joinLanes, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Motion } from '../../wire/format';
import { Baseline, Copy, Course, Desk, Drift, Entry, Gathered, Plan } from '../layout';
import {
  baselineBytesOf,
  coordinateLanes,
  GROUP_BYTES,
  gathered,
  given,
  isEitherWide,
  lastAt,
  lastsOf,
  putGroup,
  stepsAt,
} from './memory';
import { compareGroups, Differing } from './relative';

/** A prediction is cut off here, which is too far for any code and yet overflows nothing. */
const MOST_PREDICTED: i32 = 2 ** 28;

/** Two neighbouring columns of one group, as f64. */
function twoSteps(groups: usize, column: i32): v128 {
  return f64x2.convert_low_i32x4_s(v128.load64_zero(stepsAt(groups, column)));
}

function twoLasts(groups: usize, column: i32): v128 {
  const lasts = v128.load32_zero(lastAt(groups, column));
  return f64x2.convert_low_i32x4_s(i32x4.extend_low_i16x8_s(lasts));
}

/** What `checkPair` finds. */
const enum Finding {
  isMoving = 1,
  isInexact = 2,
  isTooFar = 4,
}

/**
 * Records the predictions of two neighbouring coordinates, and gives `Finding` bits for each. Steps become units exactly
 * as in `fromSteps`: times `factor`, and divided by `divisor`.
 */
function checkPair(
  column: i32,
  groups: usize,
  unrounded: usize,
  known: usize,
  course: usize,
  age: v128,
  span: v128,
  factor: v128,
  divisor: v128,
  tolerance: v128,
): v128 {
  const lasts = twoLasts(known, column);
  const predicted = f64x2.floor(f64x2.add(f64x2.div(f64x2.mul(lasts, age), span), f64x2.splat(0.5)));
  const most = i32x4.splat(MOST_PREDICTED);
  const kept = i32x4.max_s(i32x4.min_s(i32x4.trunc_sat_f64x2_s_zero(predicted), most), i32x4.neg(most));
  v128.store64_lane(course + pointer(Course.predicted + column), kept, 0);
  const steps = f64x2.add(twoSteps(known, column), predicted);
  const error = f64x2.sub(f64x2.div(f64x2.mul(steps, factor), divisor), get<v128>(unrounded, column * 2));
  const isTooFar = v128.and(f64x2.gt(f64x2.abs(error), tolerance), i64x2.splat(Finding.isTooFar));
  const isInexact = f64x2.ne(steps, twoSteps(groups, column));
  const isMoving = v128.andnot(i64x2.splat(Finding.isMoving), f64x2.eq(lasts, f64x2.splat(0)));
  return v128.or(isMoving, v128.and(isInexact, v128.or(isTooFar, i64x2.splat(Finding.isInexact))));
}

function correctionFor(found: i32, hasMoved: bool, isNewTick: bool): i32 {
  // A second packet in one tick is no sign that a moving entity has stopped.
  const isOffIfStill = found & Finding.isMoving ? isNewTick : (found & Finding.isInexact) !== 0;
  if (!hasMoved && isOffIfStill) return Motion.stop;
  return found & Finding.isTooFar ? Motion.move : Motion.none;
}

/**
 * Two sets of up to `SET_ENTRIES` entries from `first` on: in the low word those that need a change, and in the high word
 * those that are wide, which TypeScript must judge. It fills in their `Course`s.
 */
export function findOffCourse(plan: usize, first: i32, count: i32): u64 {
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const groupCount = get<usize>(plan, Plan.groupCount);
  const baselineBytes = baselineBytesOf(plan);
  const toUnrounded = pointer(get<i32>(plan, Plan.unrounded));
  const step = get<f64>(plan, Plan.positionStep);
  const factor = f64x2.splat(max(step, 1));
  const divisor = f64x2.splat(1 / min(step, 1));
  const tolerance = f64x2.splat(get<f64>(plan, Plan.tolerance));
  const time = given(Desk.timing + Baseline.sentAt);
  const timeToStamp = given(Desk.timeToStamp);
  const isNewTick = time > given(Desk.timingBefore + Baseline.correctAt);
  const entries = pointer(given(Desk.entries));
  const copies = gathered(Gathered.copy);
  let course = gathered(Gathered.courses) + pointer(first * Course.words);
  let baseline = pointer(given(Desk.baselines)) + <usize>first * baselineBytes;
  let offCourse: u32 = 0;
  let wide: u32 = 0;
  for (let index = first; index < first + count; index++) {
    const copy = pointer(get<i32>(copies, index));
    const groups = copy + pointer(Copy.groups);
    const unrounded = copy + toUnrounded;
    const known = baseline + pointer(Baseline.groups);
    const drift = load<u64>(baseline + baselineBytes - pointer(Drift.words));
    const age = f64x2.splat(<f64>(time - <i32>drift));
    const span = f64x2.splat(<f64>(<i32>(drift >> 32)));
    let pairs = inline.always(checkPair(0, groups, unrounded, known, course, age, span, factor, divisor, tolerance));
    for (let next = 2; next < coordinateCount; next += 2) {
      // Of three coordinates, the middle one is checked twice.
      const column = min(next, coordinateCount - 2);
      const more = inline.always(
        checkPair(column, groups, unrounded, known, course, age, span, factor, divisor, tolerance),
      );
      pairs = v128.or(pairs, more);
    }
    const stamp = get<i32>(baseline, Baseline.syncedAt) + timeToStamp;
    const found = i32x4.extract_lane(pairs, 0) | i32x4.extract_lane(pairs, 2);
    const motion = inline.always(correctionFor(found, get<i32>(copy, Copy.movedAt) > stamp, isNewTick));
    put<i32>(course, Course.motion, motion);
    const isDue =
      motion |
      (get<i32>(entries, index) & Entry.states) |
      <i32>(get<i32>(copy, Copy.fieldsChangedAt) > stamp) |
      (inline.always(compareGroups(groups, GROUP_BYTES, known, groupCount, coordinateCount)) & Differing.steppedFields);
    offCourse |= (<u32>(isDue !== 0)) << index;
    wide |= (<u32>isEitherWide(groups, known)) << index;
    baseline += baselineBytes;
    course += pointer(Course.words);
  }
  return joinLanes(offCourse, wide);
}

/** Gives a baseline the pairs that its replica has after a change, as `noteChange` does. */
export function noteCorrection(plan: usize, baseline: usize, groups: usize, motion: i32): void {
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const drift = baseline + baselineBytesOf(plan) - pointer(Drift.words);
  const time = given(Desk.timing + Baseline.sentAt);
  const span = time - get<i32>(drift, Drift.correctedAt);
  const keeps = i32x4.splat(-(<i32>(motion === Motion.none)));
  const rests = i32x4.splat(-(<i32>(motion === Motion.stop || span === 0)));
  let group: usize = 0;
  do {
    const known = baseline + pointer(Baseline.groups) + group * GROUP_BYTES;
    const now = v128.load(groups + group * GROUP_BYTES);
    const before = v128.load(known);
    const moved = v128.andnot(i32x4.sub(now, before), v128.and(rests, coordinateLanes(coordinateCount, group)));
    const kept = v128.and(keeps, coordinateLanes(coordinateCount, group));
    putGroup(known, v128.bitselect(before, now, kept), v128.bitselect(lastsOf(known), moved, kept));
  } while (++group < get<usize>(plan, Plan.groupCount));
  if (motion !== Motion.none) store<u64>(drift, joinLanes(time, max(span, 1)));
}
