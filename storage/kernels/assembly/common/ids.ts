// An id's low 32 bits lie in the hot page. The rest lie in the main page, in a cluster that has `Flag.hasWideIds`.

import { Cluster, Flag, HotLane, Lane } from '../../../layout/clusters';
import { column, get, hotColumn, joinLanes, pointer, put } from './memory';

export function idAt(cluster: usize, lane: i32): f64 {
  const high = get<i32>(cluster, Cluster.flags) & Flag.hasWideIds ? get<u32>(column(cluster, Lane.idHigh), lane) : 0;
  return <f64>joinLanes(get<u32>(hotColumn(cluster, HotLane.id), lane), high);
}

export function putId(cluster: usize, lane: i32, id: f64): void {
  const flags = get<i32>(cluster, Cluster.flags);
  const high = <u32>(<u64>id >> 32);
  put<u32>(hotColumn(cluster, HotLane.id), lane, <u32>(<u64>id));
  if (high | (flags & Flag.hasWideIds)) putHighBits(cluster, lane, high);
}

function putHighBits(cluster: usize, lane: i32, high: u32): void {
  const flags = get<i32>(cluster, Cluster.flags);
  const highs = column(cluster, Lane.idHigh);
  if (!(flags & Flag.hasWideIds)) memory.fill(highs, 0, pointer(get<i32>(cluster, Cluster.capacity)));
  put<i32>(cluster, Cluster.flags, flags | Flag.hasWideIds);
  put<u32>(highs, lane, high);
}

export function writeId(cluster: i32, lane: i32, id: f64): void {
  putId(pointer(cluster), lane, id);
}
