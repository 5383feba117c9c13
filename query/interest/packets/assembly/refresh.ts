// Compares a cluster's columns, which the bridge has brought over, with its shadow, and codes what has changed.

import {
  firstLane,
  get,
  joinLanes,
  laneBit,
  laneEnd,
  pointer,
  put,
} from '../../../../storage/kernels/assembly/common/memory';
import { ROUNDER } from '../../../../storage/kernels/assembly/common/quantize';
import { isYes, No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { ColumnType } from '../../../../storage/layout/clusters';
import { Copy, Desk, Group, Plan, PlanColumn, Track } from '../layout';
import { hasSteppedFields, laterGroupsDiffer, usualCode, usualLimits } from './codes';
import { advance, hasTolerance, lastsOf, planColumn, stepsAt } from './memory';
import { codeOf, SAME } from './relative';

const VECTOR_BYTES: usize = 16;

function copyAt(plan: usize, shadow: usize, lane: i32): usize {
  return shadow + pointer(lane * get<i32>(plan, Plan.copyWords));
}

/** Those of some lanes that have a track. Its loop also brings their copies into the cache. */
function findTracked(plan: usize, shadow: usize, lanes: u64): u64 {
  const copyBytes = pointer(get<i32>(plan, Plan.copyWords));
  let tracked: u64 = 0;
  for (let rest = lanes; rest; rest &= rest - 1) {
    const hasTrack = get<i32>(shadow + <usize>firstLane(rest) * copyBytes, Copy.track) !== 0;
    tracked |= rest & -rest & -(<u64>hasTrack);
  }
  return tracked;
}

function widen<T>(column: usize, first: i32, end: i32): void {
  const origin = get<f64>(column, PlanColumn.origin);
  const isLattice = get<i32>(column, PlanColumn.type) === ColumnType.lattice;
  for (let lane = first; lane < end; lane++) {
    const value = <f64>load<T>(column + pointer(PlanColumn.lanes) + <usize>lane * sizeof<T>());
    put<f64>(0, Desk.doubles + lane * 2, isLattice ? value + origin : value);
  }
}

/** Where a column's values lie as f64, by lane. */
function doublesOf(column: usize, first: i32, end: i32): usize {
  const type = get<i32>(column, PlanColumn.type);
  if (type === ColumnType.f64) return column + pointer(PlanColumn.lanes);
  if (type === ColumnType.i32) widen<i32>(column, first, end);
  else if (type === ColumnType.u32) widen<u32>(column, first, end);
  else if (type === ColumnType.i16) widen<i16>(column, first, end);
  else if (type === ColumnType.u16) widen<u16>(column, first, end);
  else if (type === ColumnType.i8) widen<i8>(column, first, end);
  else if (type === ColumnType.u8) widen<u8>(column, first, end);
  else widen<f32>(column, first, end);
  return pointer(Desk.doubles);
}

/** As `toSteps`, for two lanes at a time. A lane's result goes to `target + lane * stride`. */
function roundColumn(column: usize, first: i32, end: i32, target: usize, stride: usize): void {
  const doubles = doublesOf(column, first, end);
  const stepsPerUnit = f64x2.splat(get<f64>(column, PlanColumn.stepsPerUnit));
  const half = f64x2.splat(0.5);
  const most = f64x2.splat(<f64>Group.mostSteps);
  const unfit = f64x2.splat(<f64>Group.unfit);
  const rounder = f64x2.splat(ROUNDER);
  let to = target + <usize>first * stride;
  for (let from = doubles + <usize>first * 8; from < doubles + <usize>end * 8; from += VECTOR_BYTES) {
    const steps = f64x2.floor(f64x2.add(f64x2.mul(v128.load(from), stepsPerUnit), half));
    const words = f64x2.add(v128.bitselect(steps, unfit, f64x2.le(f64x2.abs(steps), most)), rounder);
    v128.store32_lane(to, words, 0);
    v128.store32_lane(to + stride, words, 2);
    to += 2 * stride;
  }
}

/** `roundColumn` for a column that has not changed, whose steps the copies have. */
function keepColumn(known: usize, copyBytes: usize, lanes: u64, target: usize, stride: usize): void {
  for (let rest = lanes; rest; rest &= rest - 1) {
    const lane = <usize>firstLane(rest);
    store<i32>(target + lane * stride, load<i32>(known + lane * copyBytes));
  }
}

/** Those of some lanes whose copies do not have these f64 at `offset`. */
function findDiffering(plan: usize, shadow: usize, lanes: u64, doubles: usize, offset: i32): u64 {
  let differing: u64 = 0;
  for (let rest = lanes; rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    differing |= (<u64>(get<u64>(copyAt(plan, shadow, lane), offset) !== get<u64>(doubles, lane * 2))) << (<u64>lane);
  }
  return differing;
}

function stampChange(copy: usize, code: u64, stamp: i32): void {
  const track = pointer(get<i32>(copy, Copy.track));
  put<u64>(track, Track.changedAt, joinLanes(stamp, get<u32>(copy, Copy.changedAt)));
  put<u64>(track, Track.code, code);
  put<i32>(copy, Copy.changedAt, stamp);
}

/** With a tolerance, a move of less than a step counts too. */
function noteUnrounded(plan: usize, shadow: usize, lanes: u64, stamp: i32): void {
  const copyBytes = pointer(get<i32>(plan, Plan.copyWords));
  let moved: u64 = 0;
  for (let column = 0; column < get<i32>(plan, Plan.coordinateCount); column++) {
    const doubles = doublesOf(planColumn(plan, column), firstLane(lanes), laneEnd(lanes));
    const unrounded = shadow + pointer(get<i32>(plan, Plan.unrounded) + column * 2);
    for (let rest = lanes; rest; rest &= rest - 1) {
      const at = unrounded + <usize>firstLane(rest) * copyBytes;
      const value = get<u64>(doubles, firstLane(rest) * 2);
      moved |= rest & -rest & -(<u64>(load<u64>(at) !== value));
      store<u64>(at, value);
    }
  }
  for (; moved; moved &= moved - 1) put<i32>(shadow + <usize>firstLane(moved) * copyBytes, Copy.movedAt, stamp);
}

/** Updates the tracks of the lanes that made a usual move, and returns the lanes that changed otherwise. */
function refreshUsual<Is3D, HasFields>(plan: usize, shadow: usize, lanes: u64, stamp: i32): u64 {
  const copyBytes = pointer(get<i32>(plan, Plan.copyWords));
  const steps = pointer(get<i32>(plan, Plan.steps));
  const groupCount = isYes<HasFields>() ? get<i32>(plan, Plan.groupCount) : 1;
  const limits = usualLimits(plan);
  let unusual: u64 = 0;
  for (let rest = lanes; rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    const copy = shadow + <usize>lane * copyBytes;
    const groups = copy + pointer(Copy.groups);
    const values = steps + <usize>(lane * groupCount) * VECTOR_BYTES;
    const code = inline.always(
      usualCode<Is3D, HasFields>(plan, values, VECTOR_BYTES, groups, lastsOf(groups), limits, 1),
    );
    if (code) {
      inline.always(advance(groups, values, VECTOR_BYTES, groupCount));
      stampChange(copy, code, stamp);
      put<i32>(copy, Copy.movedAt, stamp);
    } else {
      const differs = v128.any_true(v128.xor(v128.load(values), v128.load(groups)));
      if (differs || (isYes<HasFields>() && inline.always(laterGroupsDiffer(plan, values, VECTOR_BYTES, groups))))
        unusual |= laneBit(lane);
    }
  }
  return unusual;
}

/**
 * Updates the tracks in which only stepped columns differ, by a change that has a code. It answers with the other lanes.
 * The columns after the first `columnCount` are known not to have changed.
 */
export function refresh(planAddress: i32, shadowAddress: i32, low: u32, high: u32, columnCount: i32, stamp: i32): void {
  const plan = pointer(planAddress);
  const shadow = pointer(shadowAddress);
  const lanes = findTracked(plan, shadow, joinLanes(low, high));
  const first = firstLane(lanes) & ~1;
  const end = laneEnd(lanes);
  const steppedCount = get<i32>(plan, Plan.steppedCount);
  const groupCount = get<i32>(plan, Plan.groupCount);
  const steps = pointer(get<i32>(plan, Plan.steps));
  const stride = <usize>groupCount * VECTOR_BYTES;
  let others: u64 = 0;
  for (let index = 0; index < columnCount; index++) {
    const column = planColumn(plan, index);
    if (index < steppedCount) roundColumn(column, first, end, steps + pointer(index), stride);
    else if (get<i32>(column, PlanColumn.type) !== PlanColumn.blob) {
      const offset = get<i32>(plan, Plan.fields) + (index - steppedCount) * 2;
      others |= findDiffering(plan, shadow, lanes, doublesOf(column, first, end), offset);
    }
  }

  const copyBytes = pointer(get<i32>(plan, Plan.copyWords));
  for (let index = columnCount; index < steppedCount; index++)
    keepColumn(stepsAt(shadow + pointer(Copy.groups), index), copyBytes, lanes, steps + pointer(index), stride);
  let rest = lanes & ~others;
  const is3D = get<i32>(plan, Plan.axes) === 3;
  if (!hasSteppedFields(plan))
    rest = is3D ? refreshUsual<Yes, No>(plan, shadow, rest, stamp) : refreshUsual<No, No>(plan, shadow, rest, stamp);
  else
    rest = is3D ? refreshUsual<Yes, Yes>(plan, shadow, rest, stamp) : refreshUsual<No, Yes>(plan, shadow, rest, stamp);
  for (; rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    const copy = shadow + <usize>lane * copyBytes;
    const values = steps + <usize>lane * stride;
    const code = codeOf(plan, values, VECTOR_BYTES, copy + pointer(Copy.groups));
    if (code <= SAME) {
      if (code !== SAME) others |= laneBit(lane);
      continue;
    }
    advance(copy + pointer(Copy.groups), values, VECTOR_BYTES, groupCount);
    stampChange(copy, code, stamp);
    // Only a change that leaves the coordinates out starts with two zeros.
    if (code & 3) put<i32>(copy, Copy.movedAt, stamp);
  }
  if (hasTolerance(plan) && lanes & ~others) noteUnrounded(plan, shadow, lanes & ~others, stamp);
  put<u64>(0, Desk.lanes, others);
}
