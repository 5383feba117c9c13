// Makes a whole cluster's filter columns, and its box in the index, true to its geometry.

import { BlockColumn, Cluster, Flag, Scratch, Shape } from '../../layout';
import { boxSide, fitBody, widen } from './body';
import {
  axisCount,
  blockOf,
  cellOrigin,
  columnOrigin,
  filterColumn,
  firstLane,
  geometryColumn,
  geometryCount,
  get,
  laneEnd,
  loadGeometry,
  occupancy,
  originOf,
  pointer,
  put,
  scratch,
} from './memory';
import { BODY_RANGE, quantizeNearby, stepsPerUnit } from './quantize';

/** A centre and a radius each round by half a step. */
const ROUNDING_STEPS: f64 = 1.01;
const VECTOR_LANES: i32 = 8;

/** `Stored` is the column's type. */
function quantizeColumn<Stored>(cluster: usize, flags: i32, index: i32, end: i32): void {
  const scale = f64x2.splat(stepsPerUnit(cluster));
  const origin = f64x2.splat(columnOrigin(cluster, flags, index));
  const values = geometryColumn(cluster, flags, index);
  const steps = filterColumn(cluster, index);
  for (let lane = 0; lane < end; lane += VECTOR_LANES) {
    const at = values + <usize>lane * sizeof<Stored>();
    const low = quantizeNearby(relative<Stored>(at, 0, origin), relative<Stored>(at, 2, origin), scale);
    const high = quantizeNearby(relative<Stored>(at, 4, origin), relative<Stored>(at, 6, origin), scale);
    v128.store(steps + <usize>lane * 2, i16x8.narrow_i32x4_s(low, high));
  }
}

function relative<Stored>(values: usize, lane: usize, origin: v128): v128 {
  const at = values + lane * sizeof<Stored>();
  return sizeof<Stored>() === 4 ? f64x2.promote_low_f32x4(v128.load64_zero(at)) : f64x2.sub(v128.load(at), origin);
}

/** Reads one axis of the box off the filter columns. False if a body lies past their range. */
function fitAxisToFilter(cluster: usize, flags: i32, axis: i32): bool {
  const lanes = occupancy(cluster);
  const isBox = (flags & Shape.box) !== 0;
  const lower = filterColumn(cluster, axis);
  const upper = filterColumn(cluster, isBox ? axisCount(flags) + axis : axisCount(flags));
  // Both sides are kept as maxima, so that one reduction serves: below is the negated minimum.
  const nothing = i16x8.splat(i16.MIN_VALUE);
  const laneBits = i16x8(1, 2, 4, 8, 16, 32, 64, 128);
  let below = nothing;
  let above = nothing;
  for (let lane = 0; lane < laneEnd(lanes); lane += VECTOR_LANES) {
    const occupied = i16x8.eq(v128.and(i16x8.splat(<i16>(lanes >> <u64>lane)), laneBits), laneBits);
    const first = v128.load(lower + <usize>lane * 2);
    const second = v128.load(upper + <usize>lane * 2);
    const low = i16x8.sub_sat_s(isBox ? i16x8.splat(0) : second, first);
    const high = isBox ? second : i16x8.add_sat_s(first, second);
    below = i16x8.max_s(below, v128.bitselect(low, nothing, occupied));
    above = i16x8.max_s(above, v128.bitselect(high, nothing, occupied));
  }
  let both = i16x8.max_s(v128.shuffle<i32>(below, above, 0, 2, 4, 6), v128.shuffle<i32>(below, above, 1, 3, 5, 7));
  both = i16x8.max_s(both, i64x2.shr_u(both, 32));
  both = i16x8.max_s(both, i64x2.shr_u(both, 16));
  const stepsBelow = <i32>i16x8.extract_lane_s(both, 0);
  const stepsAbove = <i32>i16x8.extract_lane_s(both, 4);
  if (max(stepsBelow, stepsAbove) > BODY_RANGE) return false;

  const origin = originOf(cluster, axis) - cellOrigin(blockOf(cluster), axis);
  const step = 1 / stepsPerUnit(cluster);
  const low = origin - (<f64>stepsBelow + ROUNDING_STEPS) * step;
  widen(cluster, axis, f64x2(low, origin + (<f64>stepsAbove + ROUNDING_STEPS) * step));
  return true;
}

function flagRadii(cluster: usize, flags: i32): void {
  const radii = filterColumn(cluster, axisCount(flags));
  let rest = occupancy(cluster);
  while (rest && load<i16>(radii + <usize>firstLane(rest) * 2) === 0) rest &= rest - 1;
  put<i32>(cluster, Cluster.flags, rest ? flags | Flag.hasRadii : flags & ~Flag.hasRadii);
}

/** Makes the box tight. `staleColumns` has a bit for each geometry column whose filter must be rewritten. */
export function refit(clusterAddress: i32, staleColumns: i32): void {
  const cluster = pointer(clusterAddress);
  const flags = get<i32>(cluster, Cluster.flags) & ~Flag.exactOnly;
  put<i32>(cluster, Cluster.flags, flags);
  for (let axis = 0; axis < axisCount(flags); axis++) {
    store<f32>(boxSide(cluster, BlockColumn.min, axis), Infinity);
    store<f32>(boxSide(cluster, BlockColumn.max, axis), -Infinity);
  }

  // The steps of an oversized cluster are too coarse for a thin wall, and a tiny page has no room for a vector.
  let fitted = !(flags & Flag.oversized) && get<i32>(cluster, Cluster.capacity) >= VECTOR_LANES;
  for (let rest = staleColumns; fitted && rest; rest &= rest - 1) {
    if (flags & Shape.f32) quantizeColumn<f32>(cluster, flags, ctz(rest), laneEnd(occupancy(cluster)));
    else quantizeColumn<f64>(cluster, flags, ctz(rest), laneEnd(occupancy(cluster)));
  }
  for (let axis = 0; fitted && axis < axisCount(flags); axis++) fitted = fitAxisToFilter(cluster, flags, axis);
  if (fitted && !(flags & Shape.box) && (staleColumns >> axisCount(flags)) & 1) flagRadii(cluster, flags);
  if (fitted) return;

  for (let rest = occupancy(cluster); rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    for (let index = 0; index < geometryCount(flags); index++) {
      put<f64>(scratch, Scratch.body + index * 2, f64x2.extract_lane(loadGeometry(cluster, flags, index, lane), 0));
    }
    fitBody(cluster, flags, lane);
  }
}
