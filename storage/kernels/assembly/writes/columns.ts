// Reading and writing stamps, as entities/stamps.ts describes them.

import { Cluster, Lane, Recent } from '../../../layout/clusters';
import { answer, column, firstLane, get, joinLanes, laneBit, laneEnd, occupancy, pointer, put } from '../common/memory';
import { bitsOf } from '../common/vectors';

function isAfter(stamps: usize, stamp: v128): v128 {
  return i32x4.gt_s(v128.load(stamps), stamp);
}

/** The lanes of a stamp column that are later than `stamp`. */
function lanesAfter(cluster: usize, laneOffset: i32, stamp: i32): u64 {
  const stamps = column(cluster, laneOffset);
  const limit = i32x4.splat(stamp);
  let lanes: u64 = 0;
  for (let lane = 0; lane < laneEnd(occupancy(cluster)); lane += 16) {
    const at = stamps + <usize>lane * 4;
    const bits = bitsOf(isAfter(at, limit), isAfter(at + 16, limit), isAfter(at + 32, limit), isAfter(at + 48, limit));
    lanes |= bits << (<u64>lane);
  }
  return lanes;
}

/** The lanes that are stamped later than `stamp`, in the header or in the page. Vacant ones may be among them. */
export function stampedAfter(cluster: usize, headerOffset: i32, laneOffset: i32, stamp: i32): u64 {
  const recent = cluster + pointer(headerOffset);
  const newest = get<u64>(recent, Recent.lanesLow);
  const lanes = newest & -(<u64>(get<i32>(recent, Recent.latestAt) > stamp));
  return get<i32>(recent, Recent.olderAt) > stamp ? lanes | (lanesAfter(cluster, laneOffset, stamp) & ~newest) : lanes;
}

export function findStampedAfter(cluster: i32, headerOffset: i32, laneOffset: i32, stamp: i32): void {
  answer(stampedAfter(pointer(cluster), headerOffset, laneOffset, stamp));
}

function fillColumn(cluster: usize, laneOffset: i32, lanes: u64, value: i32): void {
  const values = column(cluster, laneOffset);
  for (let rest = lanes; rest; ) {
    const lane = firstLane(rest);
    const four = (<u64>15) << (<u64>lane);
    if (lane <= 60 && (rest & four) === four) {
      v128.store(values + <usize>lane * 4, i32x4.splat(value));
      rest ^= four;
    } else {
      store<i32>(values + <usize>lane * 4, value);
      rest &= rest - 1;
    }
  }
}

/** Writes one value to some lanes of a 32-bit column. */
export function fillLanes(cluster: i32, laneOffset: i32, low: u32, high: u32, value: i32): void {
  fillColumn(pointer(cluster), laneOffset, joinLanes(low, high), value);
}

/** Starts a new stamp in a header. The old one is written to the page for its lanes, except the `restamped` ones. */
function displace(cluster: usize, recent: usize, laneOffset: i32, restamped: u64, stamp: i32): void {
  const lanes = get<u64>(recent, Recent.lanesLow) & ~restamped;
  // An arrival counts even if its lane is vacant again, since it has overwritten the id that was there.
  if (laneOffset === Lane.arrivedAt ? lanes : lanes & occupancy(cluster)) {
    const latest = get<i32>(recent, Recent.latestAt);
    fillColumn(cluster, laneOffset, lanes & occupancy(cluster), latest);
    put<i32>(recent, Recent.olderAt, max(get<i32>(recent, Recent.olderAt), latest));
  }
  put<i32>(recent, Recent.latestAt, stamp);
  put<u64>(recent, Recent.lanesLow, 0);
}

/** Stamps some lanes. The caller must report the write to `Commits`. */
export function markLanes(cluster: usize, headerOffset: i32, laneOffset: i32, lanes: u64, stamp: i32): void {
  const recent = cluster + pointer(headerOffset);
  if (get<i32>(recent, Recent.latestAt) !== stamp) displace(cluster, recent, laneOffset, lanes, stamp);
  put<u64>(recent, Recent.lanesLow, get<u64>(recent, Recent.lanesLow) | lanes);
}

export function stampLanes(cluster: i32, headerOffset: i32, laneOffset: i32, low: u32, high: u32, stamp: i32): void {
  markLanes(pointer(cluster), headerOffset, laneOffset, joinLanes(low, high), stamp);
}

/** Gives an entity's new lane the stamp of its last change. `now` is the present stamp. */
export function carryChangeStamp(from: usize, fromLane: i32, to: usize, toLane: i32, now: i32): void {
  const source = from + pointer(Cluster.changes);
  const stamp =
    get<u64>(source, Recent.lanesLow) & laneBit(fromLane)
      ? get<i32>(source, Recent.latestAt)
      : get<i32>(column(from, Lane.changedAt), fromLane);
  if (stamp === now) {
    markLanes(to, Cluster.changes, Lane.changedAt, laneBit(toLane), now);
    return;
  }
  const target = to + pointer(Cluster.changes);
  put<i32>(column(to, Lane.changedAt), toLane, stamp);
  put<u64>(target, Recent.lanesLow, get<u64>(target, Recent.lanesLow) & ~laneBit(toLane));
  put<i32>(target, Recent.olderAt, max(get<i32>(target, Recent.olderAt), stamp));
}
