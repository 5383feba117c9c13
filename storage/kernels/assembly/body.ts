// Writes the body in the scratch area to one lane, with its filter values and the cluster's box in the index.
// Each axis is one vector: the low side of the body's core, and then the high side.

import { BlockColumn, Cluster, Flag, IndexSlot, Placed, Scratch, Shape } from '../../layout';
import {
  axisCount,
  blockColumn,
  blockOf,
  cellOrigin,
  cellSize,
  cellsPerUnit,
  columnOrigin,
  filterColumn,
  geometryColumn,
  geometryCount,
  get,
  loadGeometry,
  originOf,
  pointer,
  put,
  scratch,
} from './memory';
import { BODY_RANGE, quantize, stepsPerUnit } from './quantize';

// A box is padded by more than any f32 rounding of it or of an aim, in cells and as a fraction.
const PADDING_CELLS: f64 = 2 ** -20;
const PADDING_FRACTION: f64 = 2 ** -21;
/** The f64 rounding of a vast radius, which is not small where the rim passes near the cell. */
const RADIUS_NOISE: f64 = 2 ** -48;

/** Where the cluster's entry lies in one column of its index block. */
export function boxSide(cluster: usize, side: i32, axis: i32): usize {
  const entry = get<i32>(cluster, Cluster.indexSlot) & IndexSlot.entryMask;
  return blockColumn(blockOf(cluster), side + axis) + pointer(entry);
}

function outward(amounts: v128): v128 {
  return f64x2.mul(amounts, f64x2(-1, 1));
}

/** Widens the cluster's box along an axis to an interval, given from the cell's origin. True if it grew. */
export function widen(cluster: usize, axis: i32, interval: v128): bool {
  const cells = f64x2.mul(interval, f64x2.splat(cellsPerUnit));
  const padding = f64x2.add(f64x2.mul(f64x2.abs(cells), f64x2.splat(PADDING_FRACTION)), f64x2.splat(PADDING_CELLS));
  const sides = f32x4.demote_f64x2_zero(f64x2.add(cells, outward(padding)));
  const minAt = boxSide(cluster, BlockColumn.min, axis);
  const maxAt = boxSide(cluster, BlockColumn.max, axis);
  const oldMin = load<f32>(minAt);
  const oldMax = load<f32>(maxAt);
  const newMin = f32x4.extract_lane(sides, 0);
  const newMax = f32x4.extract_lane(sides, 1);
  if (newMin >= oldMin && newMax <= oldMax) return false;
  store<f32>(minAt, min(newMin, oldMin));
  store<f32>(maxAt, max(newMax, oldMax));
  return true;
}

function bodyValue(index: i32): f64 {
  return get<f64>(scratch, Scratch.body + index * 2);
}

function coreAlong(flags: i32, axis: i32): v128 {
  return f64x2(bodyValue(axis), bodyValue(flags & Shape.box ? axisCount(flags) + axis : axis));
}

function radiusOf(flags: i32): f64 {
  return flags & Shape.box ? 0 : bodyValue(axisCount(flags));
}

function fitAxis(cluster: usize, flags: i32, lane: i32, axis: i32): bool {
  const core = coreAlong(flags, axis);
  const radius = f64x2.splat(radiusOf(flags));
  const relative = f64x2.sub(core, f64x2.splat(originOf(cluster, axis)));
  const steps = quantize(relative, radius, f64x2.splat(stepsPerUnit(cluster)));
  const low = i32x4.extract_lane(steps, 0);
  const high = i32x4.extract_lane(steps, 1);
  const radiusSteps = i32x4.extract_lane(steps, 2);
  const isBox = (flags & Shape.box) !== 0;
  store<i16>(filterColumn(cluster, axis) + <usize>lane * 2, <i16>low);
  store<i16>(
    filterColumn(cluster, axisCount(flags) + (isBox ? axis : 0)) + <usize>lane * 2,
    <i16>(isBox ? high : radiusSteps),
  );
  const isOutOfRange = max(-low, high) + radiusSteps > BODY_RANGE;
  const marks = (isOutOfRange ? Flag.exactOnly : 0) | (radiusSteps ? Flag.hasRadii : 0);
  put<i32>(cluster, Cluster.flags, get<i32>(cluster, Cluster.flags) | marks);
  const inCell = f64x2.sub(core, f64x2.splat(cellOrigin(blockOf(cluster), axis)));
  return widen(cluster, axis, f64x2.add(inCell, outward(f64x2.mul(radius, f64x2.splat(1 + RADIUS_NOISE)))));
}

/** Fits the filter and the box to the body. True if the box grew. */
export function fitBody(cluster: usize, flags: i32, lane: i32): bool {
  let grew = false;
  for (let axis = 0; axis < axisCount(flags); axis++) if (fitAxis(cluster, flags, lane, axis)) grew = true;
  return grew;
}

/** True if the cluster's box grew. */
export function placeBody(clusterAddress: i32, lane: i32): bool {
  const cluster = pointer(clusterAddress);
  const flags = get<i32>(cluster, Cluster.flags);
  const isF32 = (flags & Shape.f32) !== 0;
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * (isF32 ? 4 : 8);
  let at = geometryColumn(cluster, flags, 0) + <usize>lane * (isF32 ? 4 : 8);
  for (let index = 0; index < geometryCount(flags); index++, at += stride) {
    if (isF32) store<f32>(at, <f32>(bodyValue(index) - columnOrigin(cluster, flags, index)));
    else store<f64>(at, bodyValue(index));
  }
  return fitBody(cluster, flags, lane);
}

/** `Placed` bits: the geometry columns in which the body differs from a lane's, and whether it is away from home. */
export function compareBody(clusterAddress: i32, lane: i32): i32 {
  const cluster = pointer(clusterAddress);
  const flags = get<i32>(cluster, Cluster.flags);
  let placed = 0;
  for (let index = 0; index < geometryCount(flags); index++) {
    const stored = i64x2.extract_lane(loadGeometry(cluster, flags, index, lane), 0);
    const isRadius = !(flags & Shape.box) && index === axisCount(flags);
    if (stored !== reinterpret<i64>(bodyValue(index))) placed |= isRadius ? Placed.resized : Placed.moved;
  }
  // Written so that NaN, infinite and inverted bodies are all away.
  for (let axis = 0; axis < axisCount(flags); axis++) {
    const low = bodyValue(axis);
    const high = f64x2.extract_lane(coreAlong(flags, axis), 1);
    const width = high - low + radiusOf(flags) * 2;
    const cells = abs((low + high) / 2 - originOf(cluster, axis)) * cellsPerUnit;
    if (!(cells <= <f64>get<f32>(cluster, Cluster.homeReach + axis) && width >= 0 && width <= cellSize))
      placed |= Placed.away;
  }
  return placed;
}

/** `compareBody`, and then `placeBody` if the body is new and at home. */
export function placeBodyAtHome(cluster: i32, lane: i32): i32 {
  // The box is needed last, and is as likely to miss the cache as the page.
  put<i32>(scratch, Scratch.touched, load<i32>(boxSide(pointer(cluster), BlockColumn.max, 1)));
  const placed = compareBody(cluster, lane);
  if (placed === 0 || placed & Placed.away) return placed;
  return placeBody(cluster, lane) ? placed | Placed.grew : placed;
}
