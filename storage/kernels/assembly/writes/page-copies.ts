// Copies between pages of one table. Its fields follow the geometry, widest first, so four counts describe them.

import { Cluster, HotLane, Lane } from '../../../layout/clusters';
import { idAt, putId } from '../common/ids';
import { column, geometryCount, get, hotColumn, laneBit, pointer, valueBytes } from '../common/memory';
import { placeBody } from './body';
import { carryChangeStamp, markLanes } from './columns';

function fieldsStart(shape: i32): i32 {
  return Lane.geometry + ((geometryCount(shape) * <i32>valueBytes(shape) + 7) & ~7);
}

/** Copies one lane of some neighbouring columns of one type, and returns the offset after them. */
function carry<T>(from: usize, fromLane: i32, to: usize, toLane: i32, offset: i32, count: i32): i32 {
  if (count === 0) return offset;
  const sourceStride = <usize>get<i32>(from, Cluster.capacity) * sizeof<T>();
  const targetStride = <usize>get<i32>(to, Cluster.capacity) * sizeof<T>();
  const source = column(from, offset) + <usize>fromLane * sizeof<T>();
  const target = column(to, offset) + <usize>toLane * sizeof<T>();
  for (let index: usize = 0; index < <usize>count; index++) {
    store<T>(target + index * targetStride, load<T>(source + index * sourceStride));
  }
  return offset + count * <i32>sizeof<T>();
}

/** Copies an entity to another lane, with `Scratch.body` as its geometry. */
export function carryLane(
  fromAddress: i32,
  fromLane: i32,
  toAddress: i32,
  toLane: i32,
  stamp: i32,
  doubles: i32,
  words: i32,
  halves: i32,
  bytes: i32,
): void {
  const from = pointer(fromAddress);
  const to = pointer(toAddress);
  carry<u32>(from, fromLane, to, toLane, Lane.category, 1);
  carry<u32>(from, fromLane, to, toLane, Lane.bornAt, 1);
  putId(to, toLane, idAt(from, fromLane));
  carryChangeStamp(from, fromLane, to, toLane, stamp);
  markLanes(to, Cluster.arrivals, Lane.arrivedAt, laneBit(toLane), stamp);
  let offset = fieldsStart(get<i32>(from, Cluster.flags));
  offset = carry<u64>(from, fromLane, to, toLane, offset, doubles);
  offset = carry<u32>(from, fromLane, to, toLane, offset, words);
  offset = carry<u16>(from, fromLane, to, toLane, offset, halves);
  carry<u8>(from, fromLane, to, toLane, offset, bytes);
  placeBody(toAddress, toLane);
}

/**
 * Copies some neighbouring columns of one width to a larger page, and returns the offset after them.
 * `memory.copy` leaves WebAssembly, which costs more than the copy.
 */
function spread(from: usize, oldCapacity: i32, to: usize, capacity: i32, offset: i32, width: i32, count: i32): i32 {
  const length = <usize>(oldCapacity * width);
  const end = offset + count * width;
  for (let next = offset; next < end; next += width) {
    const source = from + <usize>(next * oldCapacity);
    const target = to + <usize>(next * capacity);
    let at: usize = 0;
    for (; at + 16 <= length; at += 16) v128.store(target + at, v128.load(source + at));
    for (; at + 4 <= length; at += 4) store<u32>(target + at, load<u32>(source + at));
    for (; at < length; at++) store<u8>(target + at, load<u8>(source + at));
  }
  return end;
}

/** Copies every column of a cluster to larger pages. */
export function copyPages(
  clusterAddress: i32,
  pageAddress: i32,
  hotPageAddress: i32,
  capacity: i32,
  doubles: i32,
  words: i32,
  halves: i32,
  bytes: i32,
): void {
  const cluster = pointer(clusterAddress);
  const page = pointer(pageAddress);
  const shape = get<i32>(cluster, Cluster.flags);
  const old = get<i32>(cluster, Cluster.capacity);
  const oldHot = hotColumn(cluster, 0);
  spread(oldHot, old, pointer(hotPageAddress), capacity, HotLane.id, 4, 1);
  spread(oldHot, old, pointer(hotPageAddress), capacity, HotLane.filter, 2, geometryCount(shape));
  const from = column(cluster, 0);
  spread(from, old, page, capacity, Lane.category, 4, Lane.geometry / 4);
  spread(from, old, page, capacity, Lane.geometry, <i32>valueBytes(shape), geometryCount(shape));
  let offset = spread(from, old, page, capacity, fieldsStart(shape), 8, doubles);
  offset = spread(from, old, page, capacity, offset, 4, words);
  offset = spread(from, old, page, capacity, offset, 2, halves);
  spread(from, old, page, capacity, offset, 1, bytes);
}
