// Keeps a cluster's filter columns and its box in the index true to its geometry.

import { BlockColumn, Cluster, Flag, IndexSlot, Scratch, Shape } from '../../layout';
import {
  axisCount,
  blockColumn,
  blockOf,
  cellOrigin,
  cellsPerUnit,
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
import { BODY_RANGE, quantize, quantizeNearby, stepsPerUnit } from './quantize';

// A box is padded by more than any f32 rounding of it or of an aim, in cells and as a fraction.
const PADDING_CELLS: f64 = 2 ** -20;
const PADDING_FRACTION: f64 = 2 ** -21;
/** The f64 rounding of a vast radius, which is not small where the rim passes near the cell. */
const RADIUS_NOISE: f64 = 2 ** -48;
/** A centre and a radius each round by half a step. */
const ROUNDING_STEPS: f64 = 1.01;
const VECTOR_LANES: i32 = 8;

/** Where the cluster's entry lies in one column of its index block. */
function boxSide(cluster: usize, side: i32, axis: i32): usize {
  const entry = get<i32>(cluster, Cluster.indexSlot) & IndexSlot.entryMask;
  return blockColumn(blockOf(cluster), side + axis) + pointer(entry);
}

function padding(cells: f64): f64 {
  return PADDING_CELLS + abs(cells) * PADDING_FRACTION;
}

/** Widens the cluster's box along an axis to an interval, given from the cell's origin. True if it grew. */
function widen(cluster: usize, axis: i32, low: f64, high: f64): bool {
  const lowCells = low * cellsPerUnit;
  const highCells = high * cellsPerUnit;
  const newMin = <f32>(lowCells - padding(lowCells));
  const newMax = <f32>(highCells + padding(highCells));
  const minAt = boxSide(cluster, BlockColumn.min, axis);
  const maxAt = boxSide(cluster, BlockColumn.max, axis);
  if (newMin >= load<f32>(minAt) && newMax <= load<f32>(maxAt)) return false;
  store<f32>(minAt, min(newMin, load<f32>(minAt)));
  store<f32>(maxAt, max(newMax, load<f32>(maxAt)));
  return true;
}

function bodyValue(index: i32): f64 {
  return get<f64>(scratch, Scratch.body + index * 2);
}

/** Fits the filter and the box to the body in the scratch area. True if the box grew. */
function fitBody(cluster: usize, flags: i32, lane: i32): bool {
  const axes = axisCount(flags);
  const isBox = (flags & Shape.box) !== 0;
  const radius = isBox ? 0 : bodyValue(axes);
  const scale = stepsPerUnit(cluster);
  let grew = false;
  for (let axis = 0; axis < axes; axis++) {
    const low = bodyValue(axis);
    const high = isBox ? bodyValue(axes + axis) : low;
    const origin = originOf(cluster, axis);
    const steps = quantize(f64x2(low - origin, high - origin), f64x2.splat(radius), f64x2.splat(scale));
    const narrow = i16x8.narrow_i32x4_s(steps, steps);
    v128.store16_lane(filterColumn(cluster, axis) + <usize>lane * 2, narrow, 0);
    if (isBox) v128.store16_lane(filterColumn(cluster, axes + axis) + <usize>lane * 2, narrow, 1);
    else v128.store16_lane(filterColumn(cluster, axes) + <usize>lane * 2, narrow, 2);
    if ((max(origin - low, high - origin) + radius) * scale > <f64>BODY_RANGE) {
      put<i32>(cluster, Cluster.flags, get<i32>(cluster, Cluster.flags) | Flag.exactOnly);
    }
    const cell = cellOrigin(blockOf(cluster), axis);
    const reach = radius * (1 + RADIUS_NOISE);
    if (widen(cluster, axis, low - cell - reach, high - cell + reach)) grew = true;
  }
  return grew;
}

/** Stores the body in the scratch area in a lane. True if the cluster's box grew. */
export function placeBody(clusterAddress: i32, lane: i32): bool {
  const cluster = pointer(clusterAddress);
  const flags = get<i32>(cluster, Cluster.flags);
  for (let index = 0; index < geometryCount(flags); index++) {
    const values = geometryColumn(cluster, flags, index);
    if (!(flags & Shape.f32)) store<f64>(values + <usize>lane * 8, bodyValue(index));
    else store<f32>(values + <usize>lane * 4, <f32>(bodyValue(index) - columnOrigin(cluster, flags, index)));
  }
  return fitBody(cluster, flags, lane);
}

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
  widen(cluster, axis, low, origin + (<f64>stepsAbove + ROUNDING_STEPS) * step);
  return true;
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
  if (fitted) return;

  for (let rest = occupancy(cluster); rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    for (let index = 0; index < geometryCount(flags); index++) {
      put<f64>(scratch, Scratch.body + index * 2, f64x2.extract_lane(loadGeometry(cluster, flags, index, lane), 0));
    }
    fitBody(cluster, flags, lane);
  }
}
