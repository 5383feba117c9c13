// From index blocks to the clusters that an aim admits, and their matching lanes. Each stage is a pass of its own over
// all the clusters, so that their cache misses overlap.

import { Block, BlockColumn, Cluster, Limit, Recent, Run, RunFlag, Shape } from '../../../layout/clusters';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { blockColumn, clusterIn, get, occupancy, pointer, put, RUN_BYTES, runAt, scratch } from '../common/memory';
import { isWorthTouching, LINE_BYTES, touchFilter } from '../common/prefetch';
import { containedInXY, scanBlock, squaredRadii } from './block-scan';
import { countPair, match, matchLanes, tally } from './match';

function touchPending(count: i32): void {
  let touched = 0;
  let index = 0;
  do {
    const block = pointer(get<i32>(scratch, Scratch.pendingBlocks + index));
    touched += load<u8>(block) + load<u8>(block + LINE_BYTES);
  } while (++index < count);
  put<i32>(scratch, Scratch.touched, touched);
}

/** `bit` in each of four i32 whose entry is in the low four bits of `entries`. */
function flagsOf(entries: u32, bit: i32): v128 {
  const own = i32x4(1, 2, 4, 8);
  return v128.and(i32x4.eq(v128.and(i32x4.splat(entries), own), own), i32x4.splat(bit));
}

/** Writes each of four clusters, and steps past those that are admitted. A branch here would often be mispredicted. */
function addRuns(start: usize, clusters: v128, admitted: u32): usize {
  let run = start;
  put<i32>(run, Run.cluster, i32x4.extract_lane(clusters, 0));
  run += RUN_BYTES * (admitted & 1);
  put<i32>(run, Run.cluster, i32x4.extract_lane(clusters, 1));
  run += RUN_BYTES * ((admitted >> 1) & 1);
  put<i32>(run, Run.cluster, i32x4.extract_lane(clusters, 2));
  run += RUN_BYTES * ((admitted >> 2) & 1);
  put<i32>(run, Run.cluster, i32x4.extract_lane(clusters, 3));
  return run + RUN_BYTES * ((admitted >> 3) & 1);
}

/** Returns where the runs end. */
function listClusters(aimFlags: i32): usize {
  const radii = squaredRadii();
  const full = runAt(Limit.scratchRuns - Limit.indexFanOut - 1);
  let pending = get<i32>(scratch, Scratch.pendingBlockCount);
  let run = runAt(0);
  if (pending > 1 && isWorthTouching(pending)) touchPending(pending);
  do {
    const block = pointer(get<i32>(scratch, Scratch.pendingBlocks + --pending));
    const found = scanBlock(block, aimFlags, radii);
    const children = blockColumn(block, BlockColumn.child);
    let rest = <u32>found;
    if (get<i32>(block, Block.height) > 0) {
      for (; rest; rest &= rest - 1)
        put<i32>(scratch, Scratch.pendingBlocks + pending++, get<i32>(children, ctz(rest)));
      continue;
    }
    do {
      const entry = ctz(rest) & 28;
      let clusters = v128.or(get<v128>(children, entry), flagsOf(<u32>(found >> 32) >> entry, RunFlag.contained));
      if (aimFlags & AimFlag.is3D) clusters = v128.or(clusters, flagsOf(containedInXY >> entry, RunFlag.containedInXY));
      run = addRuns(run, clusters, rest >> entry);
      rest &= ~((<u32>15) << entry);
    } while (rest);
  } while (pending > 0 && run <= full);
  put<i32>(scratch, Scratch.pendingBlockCount, pending);
  return run;
}

function lastWritten(recent: usize): i32 {
  return max(get<i32>(recent, Recent.latestAt), get<i32>(recent, Recent.olderAt));
}

function readHeaders(end: usize, aimFlags: i32): void {
  let run = runAt(0);
  do {
    const cluster = clusterIn(run);
    let word = get<i32>(run, Run.cluster);
    if (word & RunFlag.containedInXY) {
      word ^= RunFlag.containedInXY;
      if (!(get<i32>(cluster, Cluster.flags) & Shape.is3D)) word |= RunFlag.contained;
    }
    if (aimFlags & AimFlag.polls) {
      const written = max(
        lastWritten(cluster + pointer(Cluster.arrivals)),
        lastWritten(cluster + pointer(Cluster.changes)),
      );
      word |= <i32>(written <= get<i32>(scratch, Scratch.writtenSince)) * RunFlag.untested;
    }
    put<i32>(run, Run.cluster, word);
    put<u64>(run, Run.low, occupancy(cluster));
    run += RUN_BYTES;
  } while (run < end);
}

function touchFilters(end: usize): void {
  let touched = 0;
  let run = runAt(0);
  do {
    if (!(get<i32>(run, Run.cluster) & RunFlag.all)) touched += touchFilter(clusterIn(run));
    run += RUN_BYTES;
  } while (run < end);
  put<i32>(scratch, Scratch.touched, touched);
}

function testClusters(end: usize, aimFlags: i32): void {
  let counts = i16x8.splat(0);
  let run = runAt(0);
  do {
    const flags = get<i32>(run, Run.cluster) & RunFlag.all;
    if (!(flags & RunFlag.untested)) {
      const lanes = occupancy(clusterIn(run));
      const hits = matchLanes(clusterIn(run), lanes, flags === RunFlag.contained, aimFlags);
      put<u64>(run, Run.low, hits);
      counts = i16x8.add(counts, countPair(lanes, hits));
    }
    run += RUN_BYTES;
  } while (run < end);
  put<i32>(scratch, Scratch.admittedHits, tally(counts));
}

/**
 * Scans the pending blocks, of which there is at least one, and those below them, until none is left or
 * `Scratch.runs` is full, and returns how many runs that made. With `testLanes` it also runs the narrowphase on them.
 */
export function admit(testLanes: bool): i32 {
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const end = listClusters(aimFlags);
  const count = <i32>((end - runAt(0)) / RUN_BYTES);
  if (count === 0) return 0;
  const touches = isWorthTouching(count);
  if (!testLanes || touches || aimFlags & (AimFlag.polls | AimFlag.is3D)) readHeaders(end, aimFlags);
  if (!testLanes) return count;
  if (touches) touchFilters(end);
  testClusters(end, aimFlags);
  return count;
}
