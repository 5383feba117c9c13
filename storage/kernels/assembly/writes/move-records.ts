// Loops over the records of moves. Their bounds are word addresses.

import { Cluster, Lane, Shape } from '../../../layout/clusters';
import { BlockColumn } from '../../../layout/grid';
import { Placed, Scratch } from '../../../layout/scratch';
import { MoveRecord } from '../../../layout/write-records';
import { addressOf, blockOf, geometryCount, get, laneBit, pointer, put, scratch } from '../common/memory';
import { LINE_BYTES } from '../common/prefetch';
import { geometryAt, geometryStride, loadAxes, shapeOf, XY, Z } from './axes';
import { boxSide, isHome } from './body';
import { markLanes } from './columns';
import { boxChanged } from './index-boxes';
import { clusterAt, laneAt } from './locations';
import { moveAxes } from './move';

function locationIn(record: i32): i32 {
  return load<i32>(pointer(get<i32>(pointer(record), MoveRecord.entry)));
}

function targetIn(record: i32, axis: i32): v128 {
  return loadAxes(pointer(record + MoveRecord.target), axis);
}

/** What a 3D body has besides: more columns, and more sides in the index. */
function touchRest(cluster: usize, shape: i32, at: usize, stride: usize): i32 {
  const last = at + stride * <usize>(geometryCount(shape) - 1);
  const sides = load<u8>(boxSide(cluster, BlockColumn.min, 0)) + load<u8>(boxSide(cluster, BlockColumn.max, 2));
  return load<u8>(at + stride * 3) + load<u8>(last - stride) + load<u8>(last) + sides;
}

function touchBody(location: i32): i32 {
  const cluster = clusterAt(location);
  const shape = get<i32>(cluster, Cluster.flags);
  const at = geometryAt(cluster, shape, laneAt(location));
  const stride = geometryStride(cluster, shape);
  const body = load<u8>(at) + load<u8>(at + stride) + load<u8>(at + stride * 2);
  const block = load<u8>(blockOf(cluster)) + load<u8>(blockOf(cluster) + LINE_BYTES);
  if (shape & Shape.is3D) return body + block + inline.always(touchRest(cluster, shape, at, stride));
  return body + block + load<u8>(at + stride * (shape & Shape.box ? 3 : 0));
}

/** Prefetches what the moves will touch: first the headers, then what they point to. See prefetch.ts. */
export function fetchMoves(start: i32, end: i32): void {
  let touched = 0;
  for (let record = start; record < end; record += MoveRecord.words) {
    const cluster = clusterAt(locationIn(record));
    touched += get<i32>(cluster, Cluster.page) + get<i32>(cluster, Cluster.flags);
  }
  for (let record = start; record < end; record += MoveRecord.words) {
    touched += inline.always(touchBody(locationIn(record)));
  }
  put<i32>(scratch, Scratch.touched, touched);
}

/** A body that stays at home stays valid, so its move needs no check. */
function staysHome(cluster: usize, shape: i32, record: i32): bool {
  if (!isHome(cluster, XY, targetIn(record, XY))) return false;
  if (!(shape & Shape.is3D)) return true;
  const z = targetIn(record, Z);
  return v128.any_true(f64x2.ne(z, z)) || isHome(cluster, Z, z);
}

/** The first record whose entity leaves its home, or `end`. */
export function findAway(start: i32, end: i32): i32 {
  let record = start;
  for (; record < end; record += MoveRecord.words) {
    const cluster = clusterAt(locationIn(record));
    if (!inline.always(staysHome(cluster, get<i32>(cluster, Cluster.flags), record))) break;
  }
  return record;
}

function writeMove(cluster: usize, shape: i32, lane: i32, record: i32): i32 {
  const target = targetIn(record, XY);
  // A constant shape lets the compiler drop every test of it.
  if (shape === 0) return inline.always(moveAxes(cluster, 0, lane, XY, target));
  if (shape === Shape.box) return inline.always(moveAxes(cluster, Shape.box, lane, XY, target));
  const placed = moveAxes(cluster, shape, lane, XY, target);
  return shape & Shape.is3D ? placed | moveAxes(cluster, shape, lane, Z, targetIn(record, Z)) : placed;
}

/** Writes and stamps moves in order, up to the first whose entity leaves its home. Returns that one's record, or `end`. */
export function writeMoves(start: i32, end: i32, stamp: i32): i32 {
  for (let record = start; record < end; record += MoveRecord.words) {
    const location = locationIn(record);
    const cluster = clusterAt(location);
    const shape = shapeOf(cluster);
    if (!inline.always(staysHome(cluster, shape, record))) return record;
    const placed = inline.always(writeMove(cluster, shape, laneAt(location), record));
    put<i32>(pointer(record), MoveRecord.changedCluster, placed ? addressOf(cluster) : 0);
    if (placed) markLanes(cluster, Cluster.changes, Lane.changedAt, laneBit(laneAt(location)), stamp);
    if (placed & Placed.grew) boxChanged(addressOf(cluster));
  }
  return end;
}
