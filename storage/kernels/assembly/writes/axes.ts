// One body, two axes at a time: a vector holds x and y, or z twice. `axis` names the first of the two.
// A body's core runs from a low corner to a high one, which for a round body are both its centre.

import { Cluster, Shape } from '../../../layout/clusters';
import { Block } from '../../../layout/grid';
import { Scratch } from '../../../layout/scratch';
import { axisCount, blockOf, cellSize, geometryColumn, get, pointer, put, scratch, valueBytes } from '../common/memory';

export const XY: i32 = 0;
export const Z: i32 = 2;

export function shapeOf(cluster: usize): i32 {
  return get<i32>(cluster, Cluster.flags) & (Shape.box | Shape.is3D | Shape.f32);
}

export function secondAxis(axis: i32): i32 {
  return axis === XY ? 1 : axis;
}

/** The geometry column of the high corner. */
export function highColumn(shape: i32, axis: i32): i32 {
  return shape & Shape.box ? axisCount(shape) + axis : axis;
}

/** Two 32-bit values that lie apart, in the low half of a vector. */
export function loadWords(first: usize, second: usize): v128 {
  return v128.load32_lane(second, v128.load32_zero(first), 1);
}

/** From a record that has an f64 for each axis. */
export function loadAxes(values: usize, axis: i32): v128 {
  return axis === XY ? v128.load(values) : v128.load64_splat(values, Z * 8);
}

/** From a record that has a 32-bit value for each axis, into the low half of a vector. */
export function loadWordAxes(values: usize, axis: i32): v128 {
  return axis === XY ? v128.load64_zero(values) : v128.load32_splat(values, Z * 4);
}

export function originAlong(cluster: usize, axis: i32): v128 {
  return loadAxes(cluster + pointer(Cluster.origin), axis);
}

/** The lowest corner of the cluster's cell, in world units. */
export function cellCorner(cluster: usize, axis: i32): v128 {
  const cell = f64x2.convert_low_i32x4_s(loadWordAxes(blockOf(cluster) + pointer(Block.cell), axis));
  return f64x2.mul(cell, f64x2.splat(cellSize));
}

export function originInCell(cluster: usize, axis: i32): v128 {
  return f64x2.sub(originAlong(cluster, axis), cellCorner(cluster, axis));
}

function scratchCorner(index: i32): usize {
  return scratch + pointer(Scratch.body + index * 2);
}

export function scratchLow(axis: i32): v128 {
  return loadAxes(scratchCorner(0), axis);
}

export function scratchHigh(shape: i32, axis: i32): v128 {
  return loadAxes(scratchCorner(highColumn(shape, 0)), axis);
}

export function scratchRadius(shape: i32): f64 {
  return shape & Shape.box ? 0 : get<f64>(scratch, Scratch.body + axisCount(shape) * 2);
}

export function setScratchRadius(shape: i32, radius: f64): void {
  if (!(shape & Shape.box)) put<f64>(scratch, Scratch.body + axisCount(shape) * 2, radius);
}

function setCorner(corner: usize, axis: i32, values: v128): void {
  if (axis === XY) v128.store(corner, values);
  else v128.store64_lane(corner, values, 0, Z * 8);
}

export function setScratchCore(shape: i32, axis: i32, low: v128, high: v128): void {
  setCorner(scratchCorner(0), axis, low);
  setCorner(scratchCorner(highColumn(shape, 0)), axis, high);
}

/** Where a lane's first geometry value lies. The others follow, `geometryStride` apart. */
export function geometryAt(cluster: usize, shape: i32, lane: i32): usize {
  return geometryColumn(cluster, shape, 0) + <usize>lane * valueBytes(shape);
}

export function geometryStride(cluster: usize, shape: i32): usize {
  return <usize>get<i32>(cluster, Cluster.capacity) * valueBytes(shape);
}

/** In world units. `at` is the first of the two values. */
export function loadCorner(cluster: usize, shape: i32, axis: i32, at: usize, stride: usize): v128 {
  const second = axis === XY ? at + stride : at;
  if (!(shape & Shape.f32)) return v128.load64_lane(second, v128.load64_zero(at), 1);
  return f64x2.add(f64x2.promote_low_f32x4(loadWords(at, second)), originAlong(cluster, axis));
}

export function storeCorner(cluster: usize, shape: i32, axis: i32, at: usize, stride: usize, values: v128): void {
  if (shape & Shape.f32) {
    const relative = f32x4.demote_f64x2_zero(f64x2.sub(values, originAlong(cluster, axis)));
    v128.store32_lane(at, relative, 0);
    if (axis === XY) v128.store32_lane(at + stride, relative, 1);
  } else {
    v128.store64_lane(at, values, 0);
    if (axis === XY) v128.store64_lane(at + stride, values, 1);
  }
}

export function loadRadius(shape: i32, geometry: usize, stride: usize): f64 {
  if (shape & Shape.box) return 0;
  const at = geometry + <usize>axisCount(shape) * stride;
  return shape & Shape.f32 ? <f64>load<f32>(at) : load<f64>(at);
}

export function storeRadius(shape: i32, geometry: usize, stride: usize, radius: f64): void {
  const at = geometry + <usize>axisCount(shape) * stride;
  if (shape & Shape.f32) store<f32>(at, <f32>radius);
  else store<f64>(at, radius);
}
