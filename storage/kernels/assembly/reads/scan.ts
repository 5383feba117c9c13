// A whole query in one call: from the grid's nodes to index blocks, to the clusters that the aim admits, to their
// matching lanes and ids. Each of these is a pass of its own over all the clusters, so that their cache misses overlap.

import { Cluster, Flag, Lane, RunFlag, ScanRow, Shape } from '../../../layout/clusters';
import { SpaceRecord } from '../../../layout/globals';
import { AimFlag, ScanMode, Scratch } from '../../../layout/scratch';
import { aimedSpace, clusterIn, get, occupancy, pointer, put, ROW_BYTES, rowAt, scratch } from '../common/memory';
import { touchHotPage, touchRows } from '../common/prefetch';
import { isYes, No, Yes } from '../common/vectors';
import { stampedAfter } from '../writes/columns';
import { scanBlocks } from './block-scan';
import { copyIds } from './copy-lanes';
import { findStartNodes, findWindow, walkNodes } from './grid-walk';
import { countPair, matchCategories, tally } from './match';
import { testRows } from './overlap';
import { insidePlanes } from './planes';

/** Completes the rows but for the narrowphase, and lists those that need it. Returns where that list ends. */
function readHeaders<Polls, IsPlain>(end: usize, mode: i32, aimFlags: i32): usize {
  const polledAt = get<i32>(scratch, Scratch.polledAt);
  const testsAll = <i32>((mode & (ScanMode.tests | ScanMode.skipsUnwritten)) === ScanMode.tests);
  let toTest = scratch + pointer(Scratch.rowsToTest);
  let row = rowAt(0);
  // Unless the aim is plain, a turn of the loop is too long to let the cache misses of several rows overlap.
  let touched = !isYes<IsPlain>() && testsAll ? touchRows(end) : 0;
  do {
    const found = get<i32>(row, ScanRow.cluster);
    const cluster = pointer(found & ~RunFlag.all);
    const clusterFlags = get<i32>(cluster, Cluster.flags);
    let contained = found & RunFlag.contained;
    if (!isYes<IsPlain>() && found & RunFlag.containedInXY && !(clusterFlags & Shape.is3D))
      contained = RunFlag.contained;
    let lanes = occupancy(cluster);
    let isTested = testsAll;
    if (isYes<Polls>()) {
      const changed = inline.always(stampedAfter(cluster, Cluster.changes, Lane.changedAt, polledAt));
      const arrived = inline.always(stampedAfter(cluster, Cluster.arrivals, Lane.arrivedAt, polledAt));
      put<u64>(row, ScanRow.changed, changed);
      put<u64>(row, ScanRow.entered, arrived);
      isTested |= <i32>((changed | arrived) !== 0);
    }
    if (isYes<Polls>() && isYes<IsPlain>() && testsAll) touched += touchHotPage(cluster);
    let isUndecided = isTested & ~contained;
    if (clusterFlags & Flag.unloaded && isTested) lanes = isUndecided = 0;
    else if (!isYes<IsPlain>() && isTested) {
      if (aimFlags & AimFlag.usesCategories) lanes = matchCategories(cluster, lanes);
      if (aimFlags & AimFlag.convex) {
        if (isUndecided && lanes) lanes = insidePlanes(cluster, lanes);
        isUndecided = 0;
      }
    }
    // The next row overwrites a decided one in the list. A branch here would often be mispredicted.
    store<usize>(toTest, row);
    toTest += <usize>isUndecided * sizeof<usize>();
    put<i32>(row, ScanRow.cluster, found & ~RunFlag.all);
    put<i32>(row, ScanRow.flags, contained | ((isTested ^ 1) * RunFlag.untested));
    put<u64>(row, ScanRow.visible, lanes);
    row += ROW_BYTES;
  } while (row < end);
  put<i32>(scratch, Scratch.touched, touched);
  return toTest;
}

function readHeadersOf<Polls>(end: usize, mode: i32, aimFlags: i32): usize {
  const isPlain = !(aimFlags & (AimFlag.is3D | AimFlag.usesCategories | AimFlag.convex));
  return isPlain ? readHeaders<Polls, Yes>(end, mode, aimFlags) : readHeaders<Polls, No>(end, mode, aimFlags);
}

/** Counts the candidates and hits of the tested rows. In a poll, it also keeps their other sets to the visible lanes. */
function finishRows<Polls>(end: usize): void {
  let counts = i16x8.splat(0);
  let row = rowAt(0);
  do {
    const lanes = get<u64>(row, ScanRow.visible);
    const pair = countPair(occupancy(clusterIn(row)), lanes);
    if (isYes<Polls>()) {
      put<v128>(row, ScanRow.changed, v128.and(get<v128>(row, ScanRow.changed), i64x2.splat(lanes)));
      const isTested = !(get<i32>(row, ScanRow.flags) & RunFlag.untested);
      put<u64>(row, ScanRow.near, lanes & -(<u64>isTested));
      counts = i16x8.add(counts, v128.and(pair, i32x4.splat(-(<i32>isTested))));
    } else counts = i16x8.add(counts, pair);
    row += ROW_BYTES;
  } while (row < end);
  put<i32>(scratch, Scratch.admittedHits, tally(counts));
}

/** Tests the near lanes again, with `Scratch.enterRadius` as the aim's radius. */
function keepNear(end: usize, aimFlags: i32): void {
  const list = scratch + pointer(Scratch.rowsToTest);
  let listEnd = list;
  for (let row = rowAt(0); row < end; row += ROW_BYTES) {
    store<usize>(listEnd, row);
    listEnd += <usize>(get<u64>(row, ScanRow.near) !== 0) * sizeof<usize>();
  }
  const radius = get<f64>(scratch, Scratch.aimRadius);
  put<f64>(scratch, Scratch.aimRadius, get<f64>(scratch, Scratch.enterRadius));
  testRows(list, listEnd, ScanRow.near, aimFlags);
  put<f64>(scratch, Scratch.aimRadius, radius);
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
  const oversized = get<i32>(aimedSpace(), SpaceRecord.oversizedRoot);
  if (oversized && mode & ScanMode.oversized) {
    put<i32>(scratch, Scratch.pendingBlocks + blocks++, oversized);
    put<i32>(scratch, Scratch.pendingBlockCount, blocks);
  }
  const end = blocks ? scanBlocks(aimFlags) : rowAt(0);
  const count = <i32>((end - rowAt(0)) / ROW_BYTES);
  if (count === 0) return 0;
  const listEnd =
    mode & ScanMode.polls ? readHeadersOf<Yes>(end, mode, aimFlags) : readHeadersOf<No>(end, mode, aimFlags);
  if (!(mode & ScanMode.tests)) return count;
  inline.always(testRows(scratch + pointer(Scratch.rowsToTest), listEnd, ScanRow.visible, aimFlags));
  if (mode & ScanMode.polls) finishRows<Yes>(end);
  else finishRows<No>(end);
  if (mode & ScanMode.hasMargin) keepNear(end, aimFlags);
  if (mode & ScanMode.copies)
    put<i32>(scratch, Scratch.copiedCount, copyIds(0, count, ScanRow.visible, Scratch.ids, room));
  return count;
}
