// For a table with a tolerance: finds the entries whose replica would be too far from the truth, as `findDrift` does.

import { get, joinLanes, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Motion } from '../../wire/format';
import { Baseline, Copy, Course, Desk, Drift, Entry, Gathered, Group, Plan, PlanColumn } from '../layout';
import {
  baselineBytesOf,
  coordinateLanes,
  GROUP_BYTES,
  gathered,
  given,
  lastAt,
  lastsOf,
  planColumn,
  putGroup,
  stepsAt,
} from './memory';

/** The kernel works in steps, so its tolerance is less by this share and this many, which outweighs their rounding. */
const SLACK: f64 = 1e-5;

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

/** Records the travels of two neighbouring coordinates, and gives `Finding` bits for each. */
function checkPair(
  column: i32,
  groups: usize,
  unrounded: usize,
  known: usize,
  course: usize,
  age: v128,
  span: v128,
  stepsPerUnit: v128,
  tolerance: v128,
): v128 {
  const lasts = twoLasts(known, column);
  const travels = f64x2.floor(f64x2.add(f64x2.div(f64x2.mul(lasts, age), span), f64x2.splat(0.5)));
  v128.store64_lane(course + pointer(Course.travels + column), i32x4.trunc_sat_f64x2_s_zero(travels), 0);
  const shown = f64x2.add(twoSteps(known, column), travels);
  const actual = f64x2.mul(get<v128>(unrounded, column * 2), stepsPerUnit);
  const isTooFar = v128.and(f64x2.gt(f64x2.abs(f64x2.sub(shown, actual)), tolerance), i64x2.splat(Finding.isTooFar));
  const ifInexact = v128.and(
    v128.or(isTooFar, i64x2.splat(Finding.isInexact)),
    f64x2.ne(shown, twoSteps(groups, column)),
  );
  return v128.or(ifInexact, v128.andnot(i64x2.splat(Finding.isMoving), f64x2.eq(lasts, f64x2.splat(0))));
}

/** The set of up to `SET_ENTRIES` entries from `first` on that need a change. It fills in their `Course`s. */
export function findOffCourse(plan: usize, first: i32, count: i32): u32 {
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const groupCount = get<usize>(plan, Plan.groupCount);
  const baselineBytes = baselineBytesOf(plan);
  const toUnrounded = pointer(get<i32>(plan, Plan.unrounded));
  const stepsPerUnit = v128.load64_splat(planColumn(plan, 0) + pointer(PlanColumn.stepsPerUnit));
  const tolerance = f64x2.splat(get<f64>(plan, Plan.tolerance) * (1 - SLACK) - SLACK);
  const time = given(Desk.timing + Baseline.sentAt);
  const timeToStamp = given(Desk.timeToStamp);
  // A second packet in one tick is no sign that a moving entity has stopped.
  const isNewTick = <i32>(time > given(Desk.timingBefore + Baseline.correctAt));
  const entries = pointer(given(Desk.entries));
  const copies = gathered(Gathered.copy);
  let course = gathered(Gathered.courses) + pointer(first * Course.words);
  let baseline = pointer(given(Desk.baselines)) + <usize>first * baselineBytes;
  let offCourse: u32 = 0;
  for (let index = first; index < first + count; index++) {
    const copy = pointer(get<i32>(copies, index));
    const groups = copy + pointer(Copy.groups);
    const unrounded = copy + toUnrounded;
    const known = baseline + pointer(Baseline.groups);
    const drift = load<u64>(baseline + baselineBytes - pointer(Drift.words));
    const age = f64x2.splat(<f64>(time - <i32>drift));
    const span = f64x2.splat(<f64>(<i32>(drift >> 32)));
    let pairs = inline.always(checkPair(0, groups, unrounded, known, course, age, span, stepsPerUnit, tolerance));
    for (let next = 2; next < coordinateCount; next += 2) {
      // Of three coordinates, the middle one is checked twice.
      const column = min(next, coordinateCount - 2);
      pairs = v128.or(
        pairs,
        inline.always(checkPair(column, groups, unrounded, known, course, age, span, stepsPerUnit, tolerance)),
      );
    }
    const found = i32x4.extract_lane(pairs, 0) | i32x4.extract_lane(pairs, 2);
    const stamp = get<i32>(baseline, Baseline.syncedAt) + timeToStamp;
    const mayStop = select<i32>(isNewTick, found & Finding.isInexact, found & Finding.isMoving);
    const hasMoved = get<i32>(copy, Copy.movedAt) > stamp;
    const moves = select<i32>(Motion.move, Motion.none, found & Finding.isTooFar);
    const motion = select<i32>(Motion.stop, moves, select<i32>(0, mayStop, hasMoved));
    put<i32>(course, Course.motion, motion);

    const values = v128.load(known);
    let fields = v128.andnot(v128.xor(values, v128.load(groups)), coordinateLanes(coordinateCount, 0));
    for (let group: usize = 1; group < groupCount; group++) {
      const differences = v128.xor(v128.load(known + group * GROUP_BYTES), v128.load(groups + group * GROUP_BYTES));
      fields = v128.or(fields, v128.andnot(differences, coordinateLanes(coordinateCount, group)));
    }
    const isDue =
      motion |
      (get<i32>(entries, index) & Entry.states) |
      <i32>(get<i32>(copy, Copy.fieldsChangedAt) > stamp) |
      <i32>v128.any_true(v128.or(fields, i32x4.eq(values, i32x4.splat(Group.wide))));
    offCourse |= (<u32>(isDue !== 0)) << index;
    baseline += baselineBytes;
    course += pointer(Course.words);
  }
  return offCourse;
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
