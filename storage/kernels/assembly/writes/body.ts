// Writes one body to a lane, with its filter values and the cluster's box in the index. Unless it is passed in, the
// body is the one in `Scratch.body`.

import { Cluster, Flag, Lane, Shape } from '../../../layout/clusters';
import { BlockColumn, EntryGroup, IndexEntry } from '../../../layout/grid';
import { Placed } from '../../../layout/scratch';
import {
  axisCount,
  blockOf,
  cellSize,
  cellsPerUnit,
  column,
  entryWord,
  filterColumn,
  get,
  laneBit,
  pointer,
  put,
} from '../common/memory';
import { BODY_RANGE, quantize, stepsPerUnit } from '../common/quantize';
import { joinHalves, middleOf } from '../common/vectors';
import {
  cellCorner,
  geometryAt,
  geometryStride,
  highColumn,
  loadCorner,
  loadRadius,
  loadWordAxes,
  loadWords,
  originAlong,
  scratchHigh,
  scratchLow,
  scratchRadius,
  shapeOf,
  storeCorner,
  storeRadius,
  XY,
  Z,
} from './axes';
import { markLanes } from './columns';
import { boxChanged } from './index-boxes';

// A box is padded by more than any f32 rounding of it or of an aim, in cells and as a fraction.
const PADDING_CELLS: f32 = 2 ** -20;
const PADDING_FRACTION: f32 = 2 ** -21;
/** The f64 rounding of a vast radius, which is not small where the rim passes near the cell. */
const RADIUS_NOISE: f64 = 2 ** -48;

/** Where the cluster's entry lies in one column of its index block. */
export function boxSide(cluster: usize, side: i32, axis: i32): usize {
  const position = get<i32>(cluster, Cluster.indexEntry) & IndexEntry.positionMask;
  return entryWord(blockOf(cluster), position, side + axis);
}

/** Two low sides, negated, and two high ones, in cells: so that further out is always greater. */
export function paddedSides(low: v128, high: v128): v128 {
  const scale = f64x2.splat(cellsPerUnit);
  const below = f32x4.demote_f64x2_zero(f64x2.neg(f64x2.mul(low, scale)));
  const sides = joinHalves(below, f32x4.demote_f64x2_zero(f64x2.mul(high, scale)));
  const padding = f32x4.add(f32x4.mul(f32x4.abs(sides), f32x4.splat(PADDING_FRACTION)), f32x4.splat(PADDING_CELLS));
  return f32x4.add(sides, padding);
}

/** From one of a cluster's sides in its index block to the same side along the next axis. */
const SIDE_STRIDE: usize = EntryGroup.entries * 4;

/** Makes `paddedSides` the cluster's box along `XY` or `Z`. */
export function storeSides(cluster: usize, axis: i32, sides: v128): void {
  const mins = boxSide(cluster, BlockColumn.min, axis);
  const maxes = boxSide(cluster, BlockColumn.max, axis);
  const gap = axis === XY ? SIDE_STRIDE : 0;
  v128.store32_lane(mins, f32x4.neg(sides), 0);
  v128.store32_lane(mins + gap, f32x4.neg(sides), 1);
  v128.store32_lane(maxes, sides, 2);
  v128.store32_lane(maxes + gap, sides, 3);
}

/** The cluster's box along `XY` or `Z`, in the form of `paddedSides`. */
export function loadSides(cluster: usize, axis: i32): v128 {
  const mins = boxSide(cluster, BlockColumn.min, axis);
  const maxes = mins + <usize>(BlockColumn.max - BlockColumn.min) * SIDE_STRIDE;
  const gap = axis === XY ? SIDE_STRIDE : 0;
  return v128.shuffle<i64>(f32x4.neg(loadWords(mins, mins + gap)), loadWords(maxes, maxes + gap), 0, 2);
}

/** Widens the cluster's box to hold `paddedSides`. True if it grew. */
function widenAxes(cluster: usize, axis: i32, sides: v128): bool {
  const old = inline.always(loadSides(cluster, axis));
  if (!v128.any_true(f32x4.gt(sides, old))) return false;
  storeSides(cluster, axis, f32x4.max(sides, old));
  return true;
}

function addFlag(cluster: usize, flag: i32): void {
  put<i32>(cluster, Cluster.flags, get<i32>(cluster, Cluster.flags) | flag);
}

/** Fits the filter of a body's core, and the cluster's box. `Placed.grew` or 0. */
export function fitAxes(cluster: usize, shape: i32, lane: i32, axis: i32, low: v128, high: v128, radius: f64): i32 {
  const isBox = (shape & Shape.box) !== 0;
  const cellOrigin = cellCorner(cluster, axis);
  const rim = f64x2.splat(radius * (1 + RADIUS_NOISE));
  const lowSide = isBox ? f64x2.sub(low, cellOrigin) : f64x2.sub(f64x2.sub(low, cellOrigin), rim);
  const highSide = isBox ? f64x2.sub(high, cellOrigin) : f64x2.add(f64x2.sub(high, cellOrigin), rim);
  const origin = originAlong(cluster, axis);
  const scale = f64x2.splat(stepsPerUnit(cluster));
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const filter = filterColumn(cluster, 0) + <usize>lane * 2;
  const grew = inline.always(widenAxes(cluster, axis, paddedSides(lowSide, highSide)));

  const steps = quantize(f64x2.sub(low, origin), isBox ? f64x2.sub(high, origin) : f64x2.splat(radius), scale);
  v128.store16_lane(filter + <usize>axis * stride, steps, 0);
  if (axis === XY) v128.store16_lane(filter + stride, steps, 2);
  if (isBox) v128.store16_lane(filter + <usize>highColumn(shape, axis) * stride, steps, 4);
  if (isBox && axis === XY) v128.store16_lane(filter + <usize>highColumn(shape, 1) * stride, steps, 6);
  const extent = isBox ? i32x4.abs(steps) : i32x4.add(i32x4.abs(steps), v128.shuffle<i64>(steps, i32x4.splat(0), 1, 2));
  if (v128.any_true(i32x4.gt_s(extent, i32x4.splat(BODY_RANGE)))) addFlag(cluster, Flag.exactOnly);
  return grew ? Placed.grew : 0;
}

function fitRadius(cluster: usize, shape: i32, lane: i32, radius: f64): void {
  const radii = f64x2.splat(radius);
  const steps = i32x4.extract_lane(quantize(radii, radii, f64x2.splat(stepsPerUnit(cluster))), 0);
  store<i16>(filterColumn(cluster, axisCount(shape)) + <usize>lane * 2, <i16>steps);
  if (steps) addFlag(cluster, Flag.hasRadii);
}

/** Fits the filter and the box to the body. True if the box grew. */
export function fitBody(cluster: usize, shape: i32, lane: i32): bool {
  const radius = scratchRadius(shape);
  let grew = inline.always(fitAxes(cluster, shape, lane, XY, scratchLow(XY), scratchHigh(shape, XY), radius));
  if (shape & Shape.is3D) grew |= fitAxes(cluster, shape, lane, Z, scratchLow(Z), scratchHigh(shape, Z), radius);
  if (!(shape & Shape.box)) fitRadius(cluster, shape, lane, radius);
  return grew !== 0;
}

export function storeCore(
  cluster: usize,
  shape: i32,
  axis: i32,
  at: usize,
  stride: usize,
  low: v128,
  high: v128,
): void {
  storeCorner(cluster, shape, axis, at + <usize>axis * stride, stride, low);
  if (shape & Shape.box) storeCorner(cluster, shape, axis, at + <usize>highColumn(shape, axis) * stride, stride, high);
}

function placeAs(cluster: usize, shape: i32, lane: i32): bool {
  const at = geometryAt(cluster, shape, lane);
  const stride = geometryStride(cluster, shape);
  inline.always(storeCore(cluster, shape, XY, at, stride, scratchLow(XY), scratchHigh(shape, XY)));
  if (shape & Shape.is3D) storeCore(cluster, shape, Z, at, stride, scratchLow(Z), scratchHigh(shape, Z));
  if (!(shape & Shape.box)) storeRadius(shape, at, stride, scratchRadius(shape));
  return inline.always(fitBody(cluster, shape, lane));
}

export function placeBody(clusterAddress: i32, lane: i32): void {
  const cluster = pointer(clusterAddress);
  const shape = shapeOf(cluster);
  let grew: bool;
  // A constant shape lets the compiler drop every test of it.
  if (shape === 0) grew = inline.always(placeAs(cluster, 0, lane));
  else grew = shape === Shape.box ? inline.always(placeAs(cluster, Shape.box, lane)) : placeAs(cluster, shape, lane);
  if (grew) boxChanged(clusterAddress);
}

/** Bit for bit, so that 0 and -0 differ. */
export function comparePosition(oldLow: v128, oldHigh: v128, low: v128, high: v128): i32 {
  return v128.any_true(v128.or(v128.xor(oldLow, low), v128.xor(oldHigh, high))) ? Placed.moved : 0;
}

/** False for NaN, and in a cluster of oversized boxes. */
export function isHome(cluster: usize, axis: i32, center: v128): bool {
  const distance = f64x2.abs(f64x2.sub(center, originAlong(cluster, axis)));
  const halfWidth = f64x2.promote_low_f32x4(loadWordAxes(cluster + pointer(Cluster.homeHalfWidth), axis));
  return i32x4.all_true(f64x2.le(f64x2.mul(distance, f64x2.splat(cellsPerUnit)), halfWidth));
}

/** `Placed.away` or 0. Written so that NaN, infinite, inverted and oversized bodies are all away. */
function compareHome(cluster: usize, axis: i32, low: v128, high: v128, radius: f64): i32 {
  const width = f64x2.add(f64x2.sub(high, low), f64x2.splat(radius * 2));
  const fits = v128.and(f64x2.ge(width, f64x2.splat(0)), f64x2.le(width, f64x2.splat(cellSize)));
  const isPlain = i32x4.all_true(fits) && !(get<i32>(cluster, Cluster.flags) & Flag.oversized);
  return isPlain && isHome(cluster, axis, middleOf(low, high)) ? 0 : Placed.away;
}

export function loadLow(cluster: usize, shape: i32, axis: i32, at: usize, stride: usize): v128 {
  return loadCorner(cluster, shape, axis, at + <usize>axis * stride, stride);
}

export function loadHigh(cluster: usize, shape: i32, axis: i32, at: usize, stride: usize, low: v128): v128 {
  if (!(shape & Shape.box)) return low;
  return loadCorner(cluster, shape, axis, at + <usize>highColumn(shape, axis) * stride, stride);
}

function compareAxes(cluster: usize, shape: i32, axis: i32, at: usize, stride: usize, radius: f64): i32 {
  const oldLow = loadLow(cluster, shape, axis, at, stride);
  const oldHigh = loadHigh(cluster, shape, axis, at, stride, oldLow);
  const low = scratchLow(axis);
  const high = scratchHigh(shape, axis);
  return comparePosition(oldLow, oldHigh, low, high) | compareHome(cluster, axis, low, high, radius);
}

/** `Placed` bits: how the body differs from a lane's, and whether it is away from home. */
export function compareBody(clusterAddress: i32, lane: i32): i32 {
  const cluster = pointer(clusterAddress);
  const shape = get<i32>(cluster, Cluster.flags);
  const at = geometryAt(cluster, shape, lane);
  const stride = geometryStride(cluster, shape);
  const radius = scratchRadius(shape);
  const resized = reinterpret<i64>(radius) !== reinterpret<i64>(loadRadius(shape, at, stride)) ? Placed.resized : 0;
  const placed = resized | inline.always(compareAxes(cluster, shape, XY, at, stride, radius));
  return shape & Shape.is3D ? placed | compareAxes(cluster, shape, Z, at, stride, radius) : placed;
}

/** `placeBody` for a new entity, which also gets its stamps. */
export function placeSpawn(clusterAddress: i32, lane: i32, stamp: i32): void {
  const cluster = pointer(clusterAddress);
  store<i32>(column(cluster, Lane.bornAt) + <usize>lane * 4, stamp);
  markLanes(cluster, Cluster.arrivals, Lane.arrivedAt, laneBit(lane), stamp);
  markLanes(cluster, Cluster.changes, Lane.changedAt, laneBit(lane), stamp);
  placeBody(clusterAddress, lane);
}
