// Puts a body's centre at a target, in which NaN stands for a z that stays.

import { Cluster, Shape } from '../../../layout/clusters';
import { snapToLattice } from '../../../layout/lattice';
import { Placed } from '../../../layout/scratch';
import { get, latticeStep, pointer } from '../common/memory';
import { middleOf } from '../common/vectors';
import {
  geometryAt,
  geometryStride,
  loadRadius,
  scratchHigh,
  scratchLow,
  setScratchCore,
  setScratchRadius,
  XY,
  Z,
} from './axes';
import { compareBody, comparePosition, fitAxes, loadHigh, loadLow, storeCore } from './body';

/** A value too large to round is left for the check to refuse. */
function snap(value: f64): f64 {
  const snapped = snapToLattice(value, latticeStep);
  return abs(snapped) < Infinity ? snapped : value;
}

/** As the table would store the values. */
function rounded(shape: i32, values: v128): v128 {
  return shape & Shape.f32 ? f64x2(snap(f64x2.extract_lane(values, 0)), snap(f64x2.extract_lane(values, 1))) : values;
}

/** Recomputing the corners of a box that stays put could round them differently. */
function staysPut(axis: i32, low: v128, high: v128, target: v128): v128 {
  const isThere = f64x2.eq(target, middleOf(low, high));
  return axis === XY ? isThere : v128.or(isThere, f64x2.ne(target, target));
}

/** Halving first keeps it finite for the widest box. */
function halfExtent(low: v128, high: v128): v128 {
  return f64x2.sub(f64x2.mul(high, f64x2.splat(0.5)), f64x2.mul(low, f64x2.splat(0.5)));
}

function movedLow(shape: i32, axis: i32, low: v128, high: v128, target: v128): v128 {
  if (!(shape & Shape.box)) {
    const center = rounded(shape, target);
    return axis === XY ? center : v128.bitselect(center, low, f64x2.eq(target, target));
  }
  const moved = rounded(shape, f64x2.sub(target, halfExtent(low, high)));
  return v128.bitselect(low, moved, staysPut(axis, low, high, target));
}

function movedHigh(shape: i32, axis: i32, low: v128, high: v128, target: v128, newLow: v128): v128 {
  if (!(shape & Shape.box)) return newLow;
  const moved = shape & Shape.f32 ? f64x2.add(newLow, f64x2.sub(high, low)) : f64x2.add(target, halfExtent(low, high));
  return v128.bitselect(high, moved, staysPut(axis, low, high, target));
}

function setMovedCore(shape: i32, axis: i32, low: v128, high: v128, target: v128): void {
  const newLow = movedLow(shape, axis, low, high, target);
  setScratchCore(shape, axis, newLow, movedHigh(shape, axis, low, high, target, newLow));
}

/** Moves `Scratch.body` itself. It is then still to be checked. */
export function centerBody(shape: i32, x: f64, y: f64, z: f64): void {
  setMovedCore(shape, XY, scratchLow(XY), scratchHigh(shape, XY), f64x2(x, y));
  if (shape & Shape.is3D) setMovedCore(shape, Z, scratchLow(Z), scratchHigh(shape, Z), f64x2.splat(z));
}

/** Moves a lane's body within its home. `Placed` bits. */
export function moveAxes(cluster: usize, shape: i32, lane: i32, axis: i32, target: v128): i32 {
  const at = geometryAt(cluster, shape, lane);
  const stride = geometryStride(cluster, shape);
  const oldLow = loadLow(cluster, shape, axis, at, stride);
  const oldHigh = loadHigh(cluster, shape, axis, at, stride, oldLow);
  const radius = loadRadius(shape, at, stride);
  const low = inline.always(movedLow(shape, axis, oldLow, oldHigh, target));
  const high = inline.always(movedHigh(shape, axis, oldLow, oldHigh, target, low));
  if (!comparePosition(oldLow, oldHigh, low, high)) return 0;
  const grew = inline.always(fitAxes(cluster, shape, lane, axis, low, high, radius));
  inline.always(storeCore(cluster, shape, axis, at, stride, low, high));
  return Placed.moved | grew;
}

function planAxes(cluster: usize, shape: i32, axis: i32, at: usize, stride: usize): void {
  const target = scratchLow(axis);
  const low = loadLow(cluster, shape, axis, at, stride);
  inline.always(setMovedCore(shape, axis, low, loadHigh(cluster, shape, axis, at, stride, low), target));
}

/** Replaces the target in `Scratch.body` with a lane's body moved there, and returns `compareBody` of that. */
export function planMove(clusterAddress: i32, lane: i32): i32 {
  const cluster = pointer(clusterAddress);
  const shape = get<i32>(cluster, Cluster.flags);
  const at = geometryAt(cluster, shape, lane);
  const stride = geometryStride(cluster, shape);
  inline.always(planAxes(cluster, shape, XY, at, stride));
  if (shape & Shape.is3D) planAxes(cluster, shape, Z, at, stride);
  setScratchRadius(shape, loadRadius(shape, at, stride));
  return compareBody(clusterAddress, lane);
}
