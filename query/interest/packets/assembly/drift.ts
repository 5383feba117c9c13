// For a table with a tolerance: finds the entries whose replica may be extrapolating too far from the truth.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Baseline, Copy, Desk, Drift, Entry, Gathered, Group, Plan, PlanColumn } from '../layout';
import {
  baselineBytesOf,
  GROUP_BYTES,
  gathered,
  given,
  lastAt,
  lastOf,
  noteCorrect,
  planColumn,
  stepsAt,
  stepsOf,
} from './memory';

/** The kernel's tolerance is less by this share and this many steps, so that `findDrift` decides the close calls. */
const SLACK: f64 = 1e-5;

/** Two neighbouring columns of one group, as f64. */
function twoSteps(groups: usize, column: i32): v128 {
  return f64x2.convert_low_i32x4_s(v128.load64_zero(stepsAt(groups, column)));
}

function twoLasts(groups: usize, column: i32): v128 {
  const lasts = v128.load32_zero(lastAt(groups, column));
  return f64x2.convert_low_i32x4_s(i32x4.extend_low_i16x8_s(lasts));
}

/** Whether an entry with a tolerance surely needs nothing: it moves as its replica expects, or rests where it has it. */
function isOnCourse(plan: usize, copy: usize, baseline: usize, stamp: i32, tolerance: v128): bool {
  const groups = copy + pointer(Copy.groups);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  if (get<i32>(copy, Copy.fieldsChangedAt) > stamp) return false;
  if (stepsOf(groups, 0) === Group.wide || stepsOf(baseline, 0) === Group.wide) return false;
  for (let column = coordinateCount; column < get<i32>(plan, Plan.steppedCount); column++) {
    if (stepsOf(groups, column) !== stepsOf(baseline, column)) return false;
  }
  if (get<i32>(copy, Copy.movedAt) <= stamp) {
    let differences = 0;
    for (let column = 0; column < coordinateCount; column++)
      differences |= lastOf(baseline, column) | (stepsOf(groups, column) ^ stepsOf(baseline, column));
    return differences === 0;
  }
  const drift = baseline + get<usize>(plan, Plan.groupCount) * GROUP_BYTES;
  const age = f64x2.splat(<f64>(given(Desk.timing + Baseline.sentAt) - get<i32>(drift, Drift.correctedAt)));
  const span = f64x2.splat(<f64>get<i32>(drift, Drift.span));
  const stepsPerUnit = v128.load64_splat(planColumn(plan, 0) + pointer(PlanColumn.stepsPerUnit));
  const unrounded = copy + pointer(get<i32>(plan, Plan.unrounded));
  for (let next = 0; next < coordinateCount; next += 2) {
    // Of three coordinates, the middle one is tested twice.
    const column = min(next, coordinateCount - 2);
    const moved = f64x2.div(f64x2.mul(twoLasts(baseline, column), age), span);
    const shown = f64x2.add(twoSteps(baseline, column), f64x2.floor(f64x2.add(moved, f64x2.splat(0.5))));
    const actual = f64x2.mul(v128.load(unrounded + <usize>column * 8), stepsPerUnit);
    if (v128.any_true(f64x2.gt(f64x2.abs(f64x2.sub(shown, actual)), tolerance))) return false;
  }
  return true;
}

/** Call it after `gather`. It lists the entries that may need a correction, and returns how many they are. */
export function listOffCourse(plan: usize, list: usize): i32 {
  const tolerance = f64x2.splat(get<f64>(plan, Plan.tolerance) * (1 - SLACK) - SLACK);
  const length = given(Desk.length);
  const copies = gathered(Gathered.copy);
  let count = 0;
  for (let index = 0, baseline = pointer(given(Desk.baselines)); index < length; index++) {
    const entry = get<i32>(pointer(given(Desk.entries)), index);
    const stamp = get<i32>(baseline, Baseline.syncedAt) + given(Desk.timeToStamp);
    const copy = pointer(get<i32>(copies, index));
    const isInStep = (entry & Entry.states) === Entry.inStep;
    if (isInStep && isOnCourse(plan, copy, baseline + pointer(Baseline.groups), stamp, tolerance)) {
      noteCorrect(baseline, get<v128>(0, Desk.timing));
    } else put<i32>(list, count++, index);
    baseline += baselineBytesOf(plan);
  }
  return count;
}
