// For a table with a tolerance: finds the entries whose replica may be extrapolating too far from the truth.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Baseline, Copy, Desk, Drift, Entry, Group, Plan } from '../layout';
import { baselineBytesOf, copyOf, GROUP_BYTES, given, groupsOf, lastOf, noteCorrect, stepsOf, trackOf } from './memory';

/** The replica and the track each round by half a step, and f64 arithmetic by a little more. */
const ROUNDING_STEPS: f64 = 1.5;

/** Whether an entry with a tolerance surely needs nothing: it moves as its replica expects, or rests where it has it. */
function isOnCourse(plan: usize, track: usize, baseline: usize, stamp: i32): bool {
  const groups = groupsOf(track);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const drift = baseline + get<usize>(plan, Plan.groupCount) * GROUP_BYTES;
  const time = given(Desk.timing + Baseline.sentAt);
  const share = <f64>(time - get<i32>(drift, Drift.correctedAt)) / <f64>get<i32>(drift, Drift.span);
  if (get<i32>(copyOf(track), Copy.fieldsChangedAt) > stamp) return false;
  if (stepsOf(groups, 0) === Group.wide || stepsOf(baseline, 0) === Group.wide) return false;
  let error: f64 = 0;
  let isMoving = 0;
  for (let column = 0; column < coordinateCount; column++) {
    const shown = <f64>stepsOf(baseline, column) + <f64>lastOf(baseline, column) * share;
    error = max(error, abs(shown - <f64>stepsOf(groups, column)));
    isMoving |= lastOf(baseline, column);
  }
  for (let column = coordinateCount; column < get<i32>(plan, Plan.steppedCount); column++) {
    if (stepsOf(groups, column) !== stepsOf(baseline, column)) return false;
  }
  if (get<i32>(copyOf(track), Copy.movedAt) > stamp) return error + ROUNDING_STEPS <= get<f64>(plan, Plan.tolerance);
  return !isMoving && error === 0;
}

/** Lists the entries that may need a correction, and returns how many they are. */
export function listOffCourse(plan: usize, list: usize): i32 {
  let count = 0;
  for (let index = 0; index < given(Desk.length); index++) {
    const entry = get<i32>(pointer(given(Desk.entries)), index);
    const baseline = pointer(given(Desk.baselines)) + <usize>index * baselineBytesOf(plan);
    const stamp = get<i32>(baseline, Baseline.syncedAt) + given(Desk.timeToStamp);
    const isInStep = (entry & Entry.states) === Entry.inStep;
    if (isInStep && isOnCourse(plan, trackOf(entry), baseline + pointer(Baseline.groups), stamp)) {
      noteCorrect(baseline, get<v128>(0, Desk.timing));
    } else put<i32>(list, count++, index);
  }
  return count;
}
