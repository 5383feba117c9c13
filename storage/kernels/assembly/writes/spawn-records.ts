// Loops over the records of spawns. Their bounds are word addresses.

import { Cluster, Lane } from '../../../layout/clusters';
import { Scratch } from '../../../layout/scratch';
import { SpawnRecord } from '../../../layout/write-records';
import { blockOf, column, get, laneBit, pointer, put, scratch } from '../common/memory';
import { LINE_BYTES } from '../common/prefetch';
import { placeBody } from './body';
import { markLanes } from './columns';
import { clusterAt, laneAt } from './locations';

function leafIn(record: i32): usize {
  return pointer(get<i32>(pointer(record), SpawnRecord.leaf));
}

/** Brings in the headers and then the boxes, as prefetch.ts explains. A page is only written, which need not wait. */
export function fetchSpawns(start: i32, end: i32): void {
  let touched = 0;
  for (let record = start; record < end; record += SpawnRecord.words) {
    touched += get<i32>(leafIn(record), Cluster.page) + get<i32>(leafIn(record), Cluster.indexSlot);
  }
  for (let record = start; record < end; record += SpawnRecord.words) {
    const block = leafIn(record) ? blockOf(leafIn(record)) : 0;
    touched += load<u8>(block) + load<u8>(block + LINE_BYTES);
  }
  put<i32>(scratch, Scratch.touched, touched);
}

function stageSpawn(record: usize): void {
  const body = record + pointer(SpawnRecord.body);
  const staged = scratch + pointer(Scratch.body);
  v128.store(staged, v128.load(body));
  v128.store(staged, v128.load(body, 16), 16);
  v128.store(staged, v128.load(body, 32), 32);
}

/** True if the cluster's box grew. */
function writeSpawn(record: usize, stamp: i32): bool {
  const location = get<i32>(record, SpawnRecord.location);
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
  stageSpawn(record);
  return placeBody(<i32>(cluster >> 2), lane);
}

/** Writes all but their fields to the spawns' lanes, and enters them in the directory. */
export function writeSpawns(start: i32, end: i32, stamp: i32): void {
  for (let record = pointer(start); record < pointer(end); record += pointer(SpawnRecord.words)) {
    put<i32>(record, SpawnRecord.grew, <i32>inline.always(writeSpawn(record, stamp)));
  }
}
