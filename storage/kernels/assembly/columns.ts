// Whole-column loops over one page.

import { bitsOf } from './match';
import { answer, column, firstLane, joinLanes, laneEnd, occupancy, pointer } from './memory';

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

/** Copies one column of a cluster to a larger page. `memory.copy` leaves WebAssembly, which costs more than the copy. */
export function copyColumn(cluster: i32, laneOffset: i32, page: i32, capacity: i32, bytes: i32): void {
  const source = column(pointer(cluster), laneOffset);
  const target = pointer(page) + <usize>(laneOffset * capacity);
  let at: usize = 0;
  for (; at + 16 <= <usize>bytes; at += 16) v128.store(target + at, v128.load(source + at));
  for (; at < <usize>bytes; at++) store<u8>(target + at, load<u8>(source + at));
}
