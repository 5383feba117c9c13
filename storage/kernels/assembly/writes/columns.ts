// Whole-column loops over one page.

import { Recent } from '../../../layout/clusters';
import { answer, column, firstLane, get, joinLanes, laneEnd, occupancy, pointer, put } from '../common/memory';
import { bitsOf } from '../common/vectors';

function isAfter(stamps: usize, stamp: v128): v128 {
  return i32x4.gt_s(v128.load(stamps), stamp);
}

/** Answers with the lanes of a stamp column that are later than `stamp`. */
export function lanesAfter(cluster: i32, laneOffset: i32, stamp: i32): void {
  const stamps = column(pointer(cluster), laneOffset);
  const limit = i32x4.splat(stamp);
  let lanes: u64 = 0;
  for (let lane = 0; lane < laneEnd(occupancy(pointer(cluster))); lane += 16) {
    const at = stamps + <usize>lane * 4;
    const bits = bitsOf(isAfter(at, limit), isAfter(at + 16, limit), isAfter(at + 32, limit), isAfter(at + 48, limit));
    lanes |= bits << (<u64>lane);
  }
  answer(lanes);
}

export function fillColumn(cluster: usize, laneOffset: i32, lanes: u64, value: i32): void {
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

/** Starts a new stamp in a header. The old one goes to the page, for the lanes that are not about to get the new. */
function displace(cluster: usize, recent: usize, laneOffset: i32, kept: u64, stamp: i32): void {
  const lanes = get<u64>(recent, Recent.lanesLow) & ~kept & occupancy(cluster);
  if (lanes) {
    const latest = get<i32>(recent, Recent.latestAt);
    fillColumn(cluster, laneOffset, lanes, latest);
    put<i32>(recent, Recent.olderAt, max(get<i32>(recent, Recent.olderAt), latest));
  }
  put<i32>(recent, Recent.latestAt, stamp);
  put<u64>(recent, Recent.lanesLow, 0);
}

export function displaceStamp(cluster: i32, headerOffset: i32, laneOffset: i32, low: u32, high: u32, stamp: i32): void {
  displace(pointer(cluster), pointer(cluster + headerOffset), laneOffset, joinLanes(low, high), stamp);
}

/** `Stamps.mark`, but the caller must touch the cluster. */
export function markLanes(cluster: usize, headerOffset: i32, laneOffset: i32, lanes: u64, stamp: i32): void {
  const recent = cluster + pointer(headerOffset);
  if (get<i32>(recent, Recent.latestAt) !== stamp) displace(cluster, recent, laneOffset, lanes, stamp);
  put<u64>(recent, Recent.lanesLow, get<u64>(recent, Recent.lanesLow) | lanes);
}
