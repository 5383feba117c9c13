// Copies the ids of matching lanes out of their pages.

import { Lane, Run, Scratch } from '../../layout';
import { clusterIn, column, copyLine, get, pointer, put, RUN_BYTES, runAt, scratch } from './memory';
import { touchColumns } from './prefetch';

/** About as many as fill `Scratch.ids`. */
const PREFETCHED_RUNS: i32 = 24;
/** From this many lanes with no gap, whole vectors are faster. */
const LONG_STRETCH: i32 = 24;

/** Whether there are four lanes or more, which then lie in several lines of the id column. */
function areMany(lanes: u64): bool {
  let rest = lanes & (lanes - 1);
  rest &= rest - 1;
  return (rest & (rest - 1)) !== 0 && lanes >> 16 !== 0;
}

function touchIds(first: usize, end: usize): void {
  let touched = 0;
  let run = first;
  do {
    if (areMany(get<u64>(run, Run.low))) touched += touchColumns(clusterIn(run), Lane.id);
    run += RUN_BYTES;
  } while (run < end);
  put<i32>(scratch, Scratch.touched, touched);
}

/** Returns the other lanes. */
function copyFirstLane(ids: usize, lanes: u64, target: usize): u64 {
  store<u64>(target, load<u64>(ids + <usize>(ctz(lanes) & 63) * 8));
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
  do {
    rest = copyFirstLane(ids, copyFirstLane(ids, rest, target), target + 8);
    rest = copyFirstLane(ids, copyFirstLane(ids, rest, target + 16), target + 24);
    target += 32;
  } while (rest);
}

/**
 * Copies the ids of some of `Scratch.runs` to `Scratch.ids`, from the `first` on, for as long as whole runs fit in
 * `room`. Returns how many ids it copied, and leaves where it stopped in `Scratch.copiedUpTo`.
 */
export function copyRunIds(first: i32, count: i32, room: i32): i32 {
  if (count - first > 1) touchIds(runAt(first), runAt(min(count, first + PREFETCHED_RUNS)));
  const target = scratch + pointer(Scratch.ids);
  let copied = 0;
  let index = first;
  let run = runAt(first);
  do {
    const lanes = get<u64>(run, Run.low);
    const size = <i32>popcnt(lanes);
    if (copied + size > room) break;
    copyLanes(column(clusterIn(run), Lane.id), lanes, target + <usize>copied * 8);
    copied += size;
    run += RUN_BYTES;
  } while (++index < count);
  put<i32>(scratch, Scratch.copiedUpTo, index);
  return copied;
}
