// A whole query in one call: from the grid's nodes to index blocks, to the clusters that the aim admits, to their
// matching lanes and ids. Each stage is a pass of its own over all the clusters, so that their cache misses overlap.

import { Cluster, Flag, HotLane, Lane, Limit, RunFlag, ScanRow, Shape } from '../../../layout/clusters';
import { Global } from '../../../layout/globals';
import { Block, BlockColumn } from '../../../layout/grid';
import { AimFlag, ScanMode, Scratch } from '../../../layout/scratch';
import { blockColumn, get, occupancy, pointer, put, ROW_BYTES, rowAt, scratch } from '../common/memory';
import { isWorthTouching, LINE_BYTES, touchHot } from '../common/prefetch';
import { isYes, No, Yes } from '../common/vectors';
import { stampedAfter } from '../writes/columns';
import { containedInXY, scanBlock, squaredRadii } from './block-scan';
import { copyIds } from './copy-lanes';
import { findStartNodes, findWindow, walkNodes } from './grid-walk';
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
function addRows(start: usize, clusters: v128, admitted: u32): usize {
  let row = start;
  put<i32>(row, ScanRow.cluster, i32x4.extract_lane(clusters, 0));
  row += ROW_BYTES * (admitted & 1);
  put<i32>(row, ScanRow.cluster, i32x4.extract_lane(clusters, 1));
  row += ROW_BYTES * ((admitted >> 1) & 1);
  put<i32>(row, ScanRow.cluster, i32x4.extract_lane(clusters, 2));
  row += ROW_BYTES * ((admitted >> 2) & 1);
  put<i32>(row, ScanRow.cluster, i32x4.extract_lane(clusters, 3));
  return row + ROW_BYTES * ((admitted >> 3) & 1);
}

/** Leaves `RunFlag` bits in the address of each cluster. Returns where the rows end. */
function listClusters(aimFlags: i32): usize {
  const radii = squaredRadii();
  const full = rowAt(Limit.scratchRuns - Limit.indexFanOut - 1);
  let pending = get<i32>(scratch, Scratch.pendingBlockCount);
  let row = rowAt(0);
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
      row = addRows(row, clusters, rest >> entry);
      rest &= ~((<u32>15) << entry);
    } while (rest);
  } while (pending > 0 && row <= full);
  put<i32>(scratch, Scratch.pendingBlockCount, pending);
  return row;
}

function flaggedCluster(row: usize): usize {
  return pointer(get<i32>(row, ScanRow.cluster) & ~RunFlag.all);
}

function touchClusters(end: usize, mode: i32): void {
  const secondLine = mode & ScanMode.polls ? LINE_BYTES : 0;
  let touched = 0;
  for (let row = rowAt(0); row < end; row += ROW_BYTES) {
    touched += load<u8>(flaggedCluster(row)) + load<u8>(flaggedCluster(row) + secondLine);
  }
  for (let row = rowAt(0); row < end && !(mode & ScanMode.skipsUnwritten); row += ROW_BYTES) {
    if (!(get<i32>(row, ScanRow.cluster) & RunFlag.contained)) touched += touchHot(flaggedCluster(row), HotLane.filter);
  }
  put<i32>(scratch, Scratch.touched, touched);
}

/** Completes the rows. */
function testClusters<Polls>(end: usize, mode: i32, aimFlags: i32): void {
  const polledAt = get<i32>(scratch, Scratch.polledAt);
  let counts = i16x8.splat(0);
  let row = rowAt(0);
  do {
    const cluster = flaggedCluster(row);
    const clusterFlags = get<i32>(cluster, Cluster.flags);
    const found = get<i32>(row, ScanRow.cluster);
    const isFlatAndInside = (found & RunFlag.containedInXY) !== 0 && !(clusterFlags & Shape.is3D);
    let flags = (found & RunFlag.contained) | <i32>isFlatAndInside;
    let lanes = occupancy(cluster);
    const changed = isYes<Polls>() ? stampedAfter(cluster, Cluster.changes, Lane.changedAt, polledAt) : 0;
    const arrived = isYes<Polls>() ? stampedAfter(cluster, Cluster.arrivals, Lane.arrivedAt, polledAt) : 0;
    if (isYes<Polls>() ? mode & ScanMode.skipsUnwritten && !(changed | arrived) : !(mode & ScanMode.tests)) {
      flags |= RunFlag.untested;
    } else if (clusterFlags & Flag.unloaded) lanes = 0;
    else {
      const hits = inline.always(matchLanes(cluster, lanes, flags !== 0, aimFlags));
      counts = i16x8.add(counts, countPair(lanes, hits));
      lanes = hits;
    }
    put<i32>(row, ScanRow.cluster, found & ~RunFlag.all);
    put<i32>(row, ScanRow.flags, flags);
    put<u64>(row, ScanRow.visible, lanes);
    if (isYes<Polls>()) {
      put<u64>(row, ScanRow.changed, changed & lanes);
      put<u64>(row, ScanRow.entered, arrived & lanes);
    }
    row += ROW_BYTES;
  } while (row < end);
  put<i32>(scratch, Scratch.admittedHits, tally(counts));
}

/**
 * Scans pending nodes and blocks until none is left or `Scratch.rows` is full, and returns how many rows that made.
 * It takes more nodes only once no block is pending. `mode` has `ScanMode` bits, and `room` limits the ids copied.
 */
export function scan(mode: i32, room: i32): i32 {
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  if (mode & ScanMode.starts) {
    put<i32>(scratch, Scratch.pendingBlockCount, 0);
    put<i32>(scratch, Scratch.pendingNodeCount, 0);
    if (inline.always(findWindow())) inline.always(findStartNodes(1));
  }
  if (!get<i32>(scratch, Scratch.pendingBlockCount)) inline.always(walkNodes(aimFlags));
  let blocks = get<i32>(scratch, Scratch.pendingBlockCount);
  const oversized = load<i32>(pointer(Global.oversizedRoot));
  if (oversized && mode & ScanMode.oversized) {
    put<i32>(scratch, Scratch.pendingBlocks + blocks++, oversized);
    put<i32>(scratch, Scratch.pendingBlockCount, blocks);
  }
  const end = blocks ? listClusters(aimFlags) : rowAt(0);
  const count = <i32>((end - rowAt(0)) / ROW_BYTES);
  if (count === 0) return 0;
  if (mode & ScanMode.tests && isWorthTouching(count)) touchClusters(end, mode);
  if (mode & ScanMode.polls) testClusters<Yes>(end, mode, aimFlags);
  else testClusters<No>(end, mode, aimFlags);
  if (mode & ScanMode.copies)
    put<i32>(scratch, Scratch.copiedCount, copyIds(0, count, ScanRow.visible, Scratch.ids, room));
  return count;
}
