// For a table with a tolerance: finds the entries whose replica may be extrapolating too far from the truth.

import { get, pointer } from '../../../../storage/kernels/assembly/common/memory';
import { Copy, Desk, Drift, Group, Plan, Timing } from '../layout';
import { copyOf, GROUP_BYTES, given, groupsOf, lastOf, stepsOf, timingsOf, trackOf } from './memory';

/** The replica and the track each round by half a step, and f64 arithmetic by a little more. */
const ROUNDING_STEPS: f64 = 1.5;

/** Whether an entry with a tolerance surely needs nothing: it moves as its replica expects, or rests where it has it. */
function isOnCourse(plan: usize, track: usize, baseline: usize, stamp: i32): bool {
  const groups = groupsOf(track);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const drift = baseline + get<usize>(plan, Plan.groupCount) * GROUP_BYTES;
  const share = <f64>(given(Desk.time) - get<i32>(drift, Drift.correctedAt)) / <f64>get<i32>(drift, Drift.span);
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

/** Lists the entries that may need a correction, lets go of the others, and returns where the list ends. */
export function listOffCourse(plan: usize, list: usize): usize {
  const heldSince = timingsOf(Timing.heldSince);
  let end = list;
  for (let index = 0; index < given(Desk.length); index++) {
    const track = trackOf(get<i32>(pointer(given(Desk.entries)), index));
    const baseline = pointer(given(Desk.baselines) + index * get<i32>(plan, Plan.baselineWords));
    // As `Roster.knownStamp`.
    const isHeld = get<i32>(heldSince, index) !== Timing.notHeld;
    const behind = isHeld ? given(Desk.syncedAt) - get<i32>(timingsOf(Timing.syncedAt), index) : 0;
    if (isOnCourse(plan, track, baseline, given(Desk.syncedStamp) - behind)) {
      store<i32>(heldSince + pointer(index), Timing.notHeld);
    } else {
      store<i32>(end, index);
      end += 4;
    }
  }
  return end;
}
