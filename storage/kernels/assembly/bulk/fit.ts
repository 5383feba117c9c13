// Makes a whole cluster's filter columns, and its box in the index, true to its geometry. One pass rounds eight lanes
// at a time, and reads the box off the steps while they are in registers.

import { BatchEntry } from '../../../layout/batch';
import { Cluster, ClusterByte, Flag, Shape } from '../../../layout/clusters';
import { BlockColumn } from '../../../layout/grid';
import { Scratch } from '../../../layout/scratch';
import {
  axisCount,
  filterColumn,
  firstLane,
  geometryColumn,
  geometryCount,
  get,
  loadGeometry,
  occupancy,
  originOf,
  pointer,
  put,
  putByte,
  scratch,
  valueBytes,
} from '../common/memory';
import { BODY_RANGE, quantizeNearby, stepsPerUnit } from '../common/quantize';
import { eightLaneBits, spreadLanes, VECTOR_LANES } from '../common/vectors';
import { originInCell, secondAxis, shapeOf, XY, Z } from '../writes/axes';
import { boxSide, fitBody, paddedSides, storeSides } from '../writes/body';
import { boxChanged, tightenInTurn } from '../writes/index-boxes';
import { clusterOf, entryAt } from './batch-entry';

/** A centre and a radius each round by half a step. */
const ROUNDING_STEPS: f64 = 1.01;

function relative(shape: i32, values: usize, lane: usize, origin: v128): v128 {
  if (shape & Shape.f32) return f64x2.promote_low_f32x4(v128.load64_zero(values + lane * 4));
  return f64x2.sub(v128.load(values + lane * 8), origin);
}

/** Rounds eight lanes of a geometry column into its filter column, or as many as a tiny page has. */
function requantize(shape: i32, values: usize, filter: usize, capacity: usize, origin: v128, scale: v128): v128 {
  const low = quantizeNearby(relative(shape, values, 0, origin), relative(shape, values, 2, origin), scale);
  const high = quantizeNearby(relative(shape, values, 4, origin), relative(shape, values, 6, origin), scale);
  const steps = i16x8.narrow_i32x4_s(low, high);
  if (capacity >= <usize>VECTOR_LANES) v128.store(filter, steps);
  else if (capacity > 2) v128.store64_lane(filter, steps, 0);
  else v128.store32_lane(filter, steps, 0);
  return steps;
}

function requantizeRadii(cluster: usize, shape: i32): void {
  const capacity = <usize>get<i32>(cluster, Cluster.capacity);
  const scale = f64x2.splat(stepsPerUnit(cluster));
  let values = geometryColumn(cluster, shape, axisCount(shape));
  let filter = filterColumn(cluster, axisCount(shape));
  let found = i16x8.splat(0);
  for (let rest = occupancy(cluster); rest; rest >>= VECTOR_LANES, filter += VECTOR_LANES * 2) {
    const steps = requantize(shape, values, filter, capacity, f64x2.splat(0), scale);
    found = v128.or(found, v128.and(steps, spreadLanes(rest, eightLaneBits())));
    values += <usize>VECTOR_LANES * valueBytes(shape);
  }
  const flags = get<i32>(cluster, Cluster.flags) & ~Flag.hasRadii;
  put<i32>(cluster, Cluster.flags, v128.any_true(found) ? flags | Flag.hasRadii : flags);
}

/** The greater of each two neighbouring pairs of steps: the first vector's, and then the second's. */
function fold(first: v128, second: v128): v128 {
  return i16x8.max_s(v128.shuffle<i32>(first, second, 0, 2, 4, 6), v128.shuffle<i32>(first, second, 1, 3, 5, 7));
}

/**
 * How many steps the bodies extend from the origin, as four i32: below it along two axes, and then above it. Rewrites
 * the filter of those axes first if it `isStale`.
 */
function measureAxes(cluster: usize, shape: i32, a: i32, isStale: bool): v128 {
  const b = secondAxis(a);
  const isBox = (shape & Shape.box) !== 0;
  const hasRadii = (get<i32>(cluster, Cluster.flags) & Flag.hasRadii) !== 0;
  const capacity = <usize>get<i32>(cluster, Cluster.capacity);
  const scale = f64x2.splat(stepsPerUnit(cluster));
  const originA = f64x2.splat(originOf(cluster, a));
  const originB = f64x2.splat(originOf(cluster, b));
  // In lanes: from the first axis's column to the second's, and from a lower corner's to an upper one's.
  const toB = <usize>(b - a) * capacity;
  const toUpper = <usize>axisCount(shape) * capacity;
  const laneBits = eightLaneBits();
  const nothing = i16x8.splat(i16.MIN_VALUE);
  let belowA = nothing;
  let belowB = nothing;
  let aboveA = nothing;
  let aboveB = nothing;
  let values = geometryColumn(cluster, shape, a);
  let filter = filterColumn(cluster, a);
  let rest = occupancy(cluster);
  do {
    const lowA = stepsAt(shape, values, filter, 0, capacity, originA, scale, isStale);
    const lowB = a === b ? lowA : stepsAt(shape, values, filter, toB, capacity, originB, scale, isStale);
    const highA = isBox ? stepsAt(shape, values, filter, toUpper, capacity, originA, scale, isStale) : lowA;
    let highB = isBox ? highA : lowB;
    if (isBox && a !== b) highB = stepsAt(shape, values, filter, toUpper + toB, capacity, originB, scale, isStale);
    const radii = !isBox && hasRadii ? v128.load(filter + (toUpper - <usize>a * capacity) * 2) : i16x8.splat(0);
    const occupied = spreadLanes(rest, laneBits);
    belowA = i16x8.max_s(belowA, v128.bitselect(i16x8.sub_sat_s(radii, lowA), nothing, occupied));
    belowB = i16x8.max_s(belowB, v128.bitselect(i16x8.sub_sat_s(radii, lowB), nothing, occupied));
    aboveA = i16x8.max_s(aboveA, v128.bitselect(i16x8.add_sat_s(radii, highA), nothing, occupied));
    aboveB = i16x8.max_s(aboveB, v128.bitselect(i16x8.add_sat_s(radii, highB), nothing, occupied));
    values += <usize>VECTOR_LANES * valueBytes(shape);
    filter += VECTOR_LANES * 2;
    rest >>= VECTOR_LANES;
  } while (rest);
  const pairs = fold(fold(belowA, belowB), fold(aboveA, aboveB));
  return i32x4.shr_s(i16x8.max_s(pairs, i32x4.shl(pairs, 16)), 16);
}

/** Eight lanes' steps, `skip` lanes on from `values` and `filter`. */
function stepsAt(
  shape: i32,
  values: usize,
  filter: usize,
  skip: usize,
  capacity: usize,
  origin: v128,
  scale: v128,
  isStale: bool,
): v128 {
  if (!isStale) return v128.load(filter + skip * 2);
  return inline.always(
    requantize(shape, values + skip * valueBytes(shape), filter + skip * 2, capacity, origin, scale),
  );
}

/** Sets the box along `XY` or `Z`. False if a body lies past the filter's range. */
function tightenAxes(cluster: usize, shape: i32, axis: i32, isStale: bool): bool {
  const origin = originInCell(cluster, axis);
  const step = f64x2.splat(1 / stepsPerUnit(cluster));
  const steps = inline.always(measureAxes(cluster, shape, axis, isStale));
  if (v128.any_true(i32x4.gt_s(steps, i32x4.splat(BODY_RANGE)))) return false;
  const low = f64x2.sub(origin, extentOf(steps, step));
  const sides = paddedSides(low, f64x2.add(origin, extentOf(v128.shuffle<i64>(steps, steps, 1, 0), step)));
  storeSides(cluster, axis, sides);
  return true;
}

/** How far the bodies may truly extend, given two counts of steps. */
function extentOf(steps: v128, step: v128): v128 {
  return f64x2.mul(f64x2.add(f64x2.convert_low_i32x4_s(steps), f64x2.splat(ROUNDING_STEPS)), step);
}

function fitToFilter(cluster: usize, shape: i32, staleColumns: i32): bool {
  const radiusBit = shape & Shape.box ? 0 : 1 << axisCount(shape);
  const isStale = (staleColumns & ~radiusBit) !== 0;
  if (staleColumns & radiusBit) requantizeRadii(cluster, shape);
  // Constant arguments let the compiler drop every test of them.
  if (shape === 0 && isStale) return inline.always(tightenAxes(cluster, 0, XY, true));
  if (shape === Shape.box && isStale) return inline.always(tightenAxes(cluster, Shape.box, XY, true));
  if (shape === Shape.is3D && isStale) {
    return (
      inline.always(tightenAxes(cluster, Shape.is3D, XY, true)) &&
      inline.always(tightenAxes(cluster, Shape.is3D, Z, true))
    );
  }
  return tightenAxes(cluster, shape, XY, isStale) && (!(shape & Shape.is3D) || tightenAxes(cluster, shape, Z, isStale));
}

function fitEachBody(cluster: usize, shape: i32): void {
  for (let axis = 0; axis < axisCount(shape); axis++) {
    store<f32>(boxSide(cluster, BlockColumn.min, axis), Infinity);
    store<f32>(boxSide(cluster, BlockColumn.max, axis), -Infinity);
  }
  for (let rest = occupancy(cluster); rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    for (let index = 0; index < geometryCount(shape); index++) {
      put<f64>(scratch, Scratch.body + index * 2, f64x2.extract_lane(loadGeometry(cluster, shape, index, lane), 0));
    }
    fitBody(cluster, shape, lane);
  }
}

/** Makes the box tight. `staleColumns` has a bit for each geometry column whose filter must be rewritten. */
export function refit(clusterAddress: i32, staleColumns: i32): void {
  const cluster = pointer(clusterAddress);
  const flags = get<i32>(cluster, Cluster.flags);
  const shape = shapeOf(cluster);
  put<i32>(cluster, Cluster.flags, flags & ~Flag.exactOnly);
  // The steps of an oversized cluster are too coarse for a thin wall, and a vast body could overflow them.
  const isUnbounded =
    flags & Flag.oversized && (shape & Shape.box || flags & Flag.exactOnly || staleColumns >> axisCount(shape));
  if (isUnbounded || !inline.always(fitToFilter(cluster, shape, staleColumns))) fitEachBody(cluster, shape);
  putByte(cluster, ClusterByte.looseWrites, 0);
  inline.always(boxChanged(clusterAddress));
}

/** `refit` for each cluster that a batch has changed and not emptied. */
export function refitChanged(entryCount: i32, staleColumns: i32): void {
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    if (!get<u64>(entry, BatchEntry.changedLow) || !occupancy(clusterOf(entry))) continue;
    inline.always(refit(get<i32>(entry, BatchEntry.cluster), staleColumns));
    tightenInTurn(clusterOf(entry));
  }
}
