// Copies the ids of matching lanes out of their pages.

import { Admitted, Lane, Scratch } from '../../layout';
import { admittedAt, column, copyLine, get, pointer, put, scratch } from './memory';
import { touchColumns } from './prefetch';

/** About as many as fill `Scratch.ids`. */
const PREFETCHED_CLUSTERS: i32 = 24;
/** With this many lanes, a cluster's hits lie in most lines of its id column. */
const MANY_LANES: u64 = 8;
/** From this many lanes with no gap, whole vectors are faster. */
const LONG_STRETCH: i32 = 24;

function touchIds(first: i32, end: i32): void {
  let touched = 0;
  for (let index = first; index < end; index++) {
    const record = admittedAt(index);
    if (popcnt(get<u64>(record, Admitted.lanesLow)) < MANY_LANES) continue;
    touched += touchColumns(pointer(get<i32>(record, Admitted.cluster)), Lane.id);
  }
  put<i32>(scratch, Scratch.touched, touched);
}

/** Returns the other lanes. */
function copyFirstLane(ids: usize, lanes: u64, target: usize): u64 {
  store<u64>(target, load<u64>(ids + <usize>ctz(lanes) * 8));
  return lanes & (lanes - 1);
}

/** Both loops overshoot, into ids that are written next or are spare. */
function copyLanes(ids: usize, lanes: u64, start: usize): void {
  const unbroken = <i32>ctz(~lanes);
  let target = start;
  let rest = lanes;
  if (unbroken >= LONG_STRETCH) {
    for (let at: usize = 0; at < <usize>unbroken * 8; at += 64) copyLine(ids + at, target + at);
    target += <usize>unbroken * 8;
    rest &= lanes + 1;
  }
  for (; rest; target += 32) {
    rest = copyFirstLane(ids, copyFirstLane(ids, rest, target), target + 8);
    rest = copyFirstLane(ids, copyFirstLane(ids, rest, target + 16), target + 24);
  }
}

/**
 * Copies the ids of the admitted clusters' lanes to `Scratch.ids`, from the `first` cluster on, for as long as whole
 * clusters fit in `room`. Returns how many ids it copied, and leaves where it stopped in `Scratch.copiedUpTo`.
 */
export function copyAdmittedIds(first: i32, count: i32, room: i32): i32 {
  if (count - first > 1) touchIds(first, min(count, first + PREFETCHED_CLUSTERS));
  let copied = 0;
  let index = first;
  for (; index < count; index++) {
    const record = admittedAt(index);
    const lanes = get<u64>(record, Admitted.lanesLow);
    const size = <i32>popcnt(lanes);
    if (copied + size > room) break;
    const ids = column(pointer(get<i32>(record, Admitted.cluster)), Lane.id);
    copyLanes(ids, lanes, scratch + pointer(Scratch.ids + copied * 2));
    copied += size;
  }
  put<i32>(scratch, Scratch.copiedUpTo, index);
  return copied;
}
