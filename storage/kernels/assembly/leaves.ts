// The short way through filing, for a body of ordinary size whose leaf has a free lane. Whatever else there is to do,
// from growing a page to splitting a leaf, is left to `Filing`, which these answer with 0.

import { Node } from '../../filing-node';
import { Cluster, Flag, Scratch, Shape } from '../../layout';
import { Entry, MapHeader, Multiplier } from '../../map-records';
import { Spot } from '../../write-records';
import { highColumn, loadAxes, XY, Z } from './axes';
import { middleOf } from './body';
import { axisCount, cellsPerUnit, firstLane, get, laneBit, occupancy, pointer, put, scratch } from './memory';

/** Short of the world's edge, where places are clamped. */
const MAX_PLAIN_CELLS: f64 = 2 ** 31 - 1;
const SPOTS: f64 = <f64>(1 << Spot.bits);

/** The value for a key in the `KeyMap` whose header is at `map`, or 0. */
function lookUp(map: usize, a: i32, b: i32, c: i32): i32 {
  if (get<i32>(map, MapHeader.count) === 0) return 0;
  const entries = pointer(get<i32>(map, MapHeader.entries));
  const shift = get<i32>(map, MapHeader.shift);
  let index = (a * Multiplier.a + b * Multiplier.b + c * Multiplier.c) >>> shift;
  let entry = entries + pointer(index * Entry.words);
  while ((get<i32>(entry, Entry.a) ^ a) | (get<i32>(entry, Entry.b) ^ b) | (get<i32>(entry, Entry.c) ^ c)) {
    if (get<i32>(entry, Entry.value) === 0) break;
    index = (index + 1) & (-1 >>> shift);
    entry = entries + pointer(index * Entry.words);
  }
  return get<i32>(entry, Entry.value);
}

/** The body's centre in cells, or NaN if it is oversized or at the world's edge. */
function centerInCells(shape: i32, body: usize, axis: i32): v128 {
  const scale = f64x2.splat(cellsPerUnit);
  const low = loadAxes(body, axis);
  const high = loadAxes(body + <usize>highColumn(shape, 0) * 8, axis);
  const width = shape & Shape.box ? f64x2.sub(high, low) : f64x2.splat(get<f64>(body, axisCount(shape) * 2) * 2);
  const cells = f64x2.mul(middleOf(low, high), scale);
  const isSmall = f64x2.le(f64x2.mul(width, scale), f64x2.splat(1));
  return v128.or(cells, v128.not(v128.and(isSmall, f64x2.lt(f64x2.abs(cells), f64x2.splat(MAX_PLAIN_CELLS)))));
}

/** The cell, with the spot in the bits below it. */
function fixedPoint(cells: f64): i64 {
  return <i64>floor(cells * SPOTS);
}

function cellOf(place: i64): i32 {
  return <i32>(place >> Spot.bits);
}

/** The address of the cluster whose home holds a body, among the grid partitions at `map`. */
export function findLeaf(map: usize, shape: i32, body: usize): i32 {
  const xy = inline.always(centerInCells(shape, body, XY));
  const zz = shape & Shape.is3D ? centerInCells(shape, body, Z) : f64x2.splat(0);
  if (v128.any_true(v128.or(f64x2.ne(xy, xy), f64x2.ne(zz, zz)))) return 0;
  const x = fixedPoint(f64x2.extract_lane(xy, 0));
  const y = fixedPoint(f64x2.extract_lane(xy, 1));
  const z = fixedPoint(f64x2.extract_lane(zz, 0));
  const spots = <u64>(<u16>x) | ((<u64>(<u16>y)) << Spot.bits) | ((<u64>(<u16>z)) << (2 * Spot.bits));
  let child = inline.always(lookUp(map, cellOf(x), cellOf(y), cellOf(z)));
  while (child & Node.tag) {
    const node = pointer(child - Node.tag);
    const bit = get<i32>(node, Node.axis) * Spot.bits + get<i32>(node, Node.bit);
    child = get<i32>(node, Node.children + (<i32>(spots >> bit) & 1));
  }
  return child;
}

/** Occupies the leaf's lowest free lane, and returns its location: the header's pointer plus the lane. */
export function takeLane(leaf: i32): i32 {
  const cluster = pointer(leaf);
  const lanes = occupancy(cluster);
  const lane = firstLane(~lanes);
  if (leaf === 0 || lane >= get<i32>(cluster, Cluster.capacity)) return 0;
  if (get<i32>(cluster, Cluster.flags) & Flag.retired) return 0;
  put<u64>(cluster, Cluster.occupancyLow, lanes | laneBit(lane));
  return <i32>cluster | lane;
}

/** Occupies a lane for the staged body, unless that belongs in `current`. Its location, or 0. */
export function claimNearby(map: i32, shape: i32, current: i32): i32 {
  const leaf = findLeaf(pointer(map), shape, scratch + pointer(Scratch.body));
  return leaf === current ? 0 : takeLane(leaf);
}
