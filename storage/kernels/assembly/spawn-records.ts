// Loops over the records of spawns. Their bounds are word addresses.

import { Cluster, Lane, Placed, Scratch } from '../../layout';
import { SpawnRecord } from '../../write-records';
import { geometryAt, geometryStride } from './axes';
import { placeBody } from './body';
import { markLanes } from './columns';
import { findLeaf, takeLane } from './leaves';
import { clusterAt, laneAt } from './locations';
import { blockOf, column, firstLane, get, laneBit, occupancy, pointer, put, scratch } from './memory';
import { LINE_BYTES } from './prefetch';

function leafIn(record: i32): usize {
  return pointer(get<i32>(pointer(record), SpawnRecord.leaf));
}

/** The page is only written, which need not wait. But the processor does wait to translate its addresses. */
function touchFreeLane(cluster: usize): i32 {
  const shape = get<i32>(cluster, Cluster.flags);
  const lane = min(firstLane(~occupancy(cluster)), get<i32>(cluster, Cluster.capacity) - 1);
  const first = column(cluster, Lane.category) + <usize>lane * 4;
  const last = geometryAt(cluster, shape, lane) + geometryStride(cluster, shape) * 2;
  const block = blockOf(cluster);
  return load<u8>(first) + load<u8>(last) + load<u8>(block) + load<u8>(block + LINE_BYTES);
}

export function findLeaves(start: i32, end: i32): void {
  for (let at = pointer(start); at < pointer(end); at += pointer(SpawnRecord.words)) {
    const partitions = pointer(get<i32>(at, SpawnRecord.partitions));
    const leaf = findLeaf(partitions, get<i32>(at, SpawnRecord.shape), at + pointer(SpawnRecord.body));
    put<i32>(at, SpawnRecord.leaf, leaf);
  }
}

/** Brings in the lines that the spawns would wait for, one link of the chain at a time. See prefetch.ts. */
export function fetchSpawns(start: i32, end: i32): void {
  let touched = 0;
  for (let record = start; record < end; record += SpawnRecord.words) {
    touched += get<i32>(leafIn(record), Cluster.page) + get<i32>(leafIn(record), Cluster.indexSlot);
  }
  for (let record = start; record < end; record += SpawnRecord.words) {
    if (leafIn(record)) touched += inline.always(touchFreeLane(leafIn(record)));
  }
  put<i32>(scratch, Scratch.touched, touched);
}

export function stageSpawn(recordAddress: i32): void {
  const body = pointer(recordAddress + SpawnRecord.body);
  const staged = scratch + pointer(Scratch.body);
  v128.store(staged, v128.load(body));
  v128.store(staged, v128.load(body, 16), 16);
  v128.store(staged, v128.load(body, 32), 32);
}

/** Writes all but the fields to a claimed lane, and enters it in the directory. `Placed.grew` or 0. */
export function placeSpawn(recordAddress: i32, location: i32, stamp: i32): i32 {
  const record = pointer(recordAddress);
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const page = column(cluster, 0);
  const capacity = <usize>get<i32>(cluster, Cluster.capacity);
  const word = page + <usize>lane * 4;
  store<i32>(word + <usize>Lane.category * capacity, get<i32>(record, SpawnRecord.category));
  store<i32>(word + <usize>Lane.bornAt * capacity, stamp);
  store<i32>(word + <usize>Lane.movedAt * capacity, stamp);
  store<i32>(word + <usize>Lane.resizedAt * capacity, stamp);
  store<f64>(page + <usize>Lane.id * capacity + <usize>lane * 8, get<f64>(record, SpawnRecord.id));
  store<i32>(pointer(get<i32>(record, SpawnRecord.entry)), location);
  markLanes(cluster, Cluster.arrivals, Lane.arrivedAt, laneBit(lane), stamp);
  markLanes(cluster, Cluster.changes, Lane.changedAt, laneBit(lane), stamp);
  stageSpawn(recordAddress);
  return placeBody(<i32>(cluster >> 2), lane) ? Placed.grew : 0;
}

/** Whether the cluster's summary of its categories holds this one too. */
function coversCategory(cluster: usize, category: i32): bool {
  const union = get<i32>(cluster, Cluster.categoryUnion);
  return ((category & ~union) | (~category & get<i32>(cluster, Cluster.categoryIntersection))) === 0;
}

/**
 * Writes spawns in order, and leaves `Placed` bits in each. It stops after one that widens its cluster's box or
 * categories, or that is away, which here means unwritten for want of a lane. Returns where it stopped.
 * Spawns destroy no cluster, so a leaf is right until it is retired.
 */
export function writeSpawns(start: i32, end: i32, stamp: i32): i32 {
  for (let record = start; record < end; record += SpawnRecord.words) {
    const at = pointer(record);
    const location = takeLane(get<i32>(at, SpawnRecord.leaf));
    const placed = location ? placeSpawn(record, location, stamp) : Placed.away;
    put<i32>(at, SpawnRecord.placed, placed);
    if (placed || !coversCategory(clusterAt(location), get<i32>(at, SpawnRecord.category))) {
      return record + SpawnRecord.words;
    }
  }
  return end;
}
