// What follows from a change to a cluster's box: the boxes above it in its index, and the world's reach.

import { Cluster, ClusterByte, Flag, Limit, LOOSE_WRITES_PER_LANE } from '../../../layout/clusters';
import { Global } from '../../../layout/globals';
import { Block, BlockColumn, EntryGroup, IndexEntry, REACH_CLASS_CELLS } from '../../../layout/grid';
import { addressOf, blockAt, entryWord, get, getByte, pointer, putByte } from '../common/memory';

/** An overhang of this class widens every query noticeably, so the cluster's next write queues it for a refit. */
const NOTABLE_REACH_CLASS: i32 = 8;

/** Where an entry has its value of the first column. The others follow, as `readColumn` reads them. */
function valuesOf(entry: i32): usize {
  return entryWord(blockAt(entry), entry & IndexEntry.positionMask, 0);
}

function readColumn<T>(values: usize, column: i32): T {
  return get<T>(values, column * EntryGroup.entries);
}

function parentOf(entry: i32): i32 {
  return get<i32>(blockAt(entry), Block.parentEntry);
}

/** Widens one entry to hold another. True if it grew. */
function absorb(outer: usize, inner: usize): bool {
  let grew = 0;
  for (let column: i32 = BlockColumn.min; column < BlockColumn.count; column++) {
    const before = readColumn<i32>(outer, column);
    let after = before | readColumn<i32>(inner, column);
    if (column < BlockColumn.categories) {
      const side = readColumn<f32>(inner, column);
      const old = reinterpret<f32>(before);
      after = reinterpret<i32>(column < BlockColumn.max ? min(old, side) : max(old, side));
    }
    store<i32>(outer + pointer(column * EntryGroup.entries), after);
    grew |= before ^ after;
  }
  return grew !== 0;
}

export function widenAncestors(start: i32): void {
  for (let entry = start; parentOf(entry); entry = parentOf(entry)) {
    if (!absorb(valuesOf(parentOf(entry)), valuesOf(entry))) return;
  }
}

/** Makes the entry above a block exactly the union of the block's entries. */
export function enclose(blockAddress: i32): void {
  const block = pointer(blockAddress);
  const parent = valuesOf(get<i32>(block, Block.parentEntry));
  for (let column: i32 = BlockColumn.min; column < BlockColumn.count; column++) {
    store<i32>(parent + pointer(column * EntryGroup.entries), load<i32>(entryWord(block, 0, column)));
  }
  for (let position = 1; position < get<i32>(block, Block.count); position++) {
    absorb(parent, entryWord(block, position, 0));
  }
}

/** Shrinks the boxes above a cluster in a pass over many: each block is shrunk once, by its first entry. */
export function tightenInTurn(cluster: usize): void {
  let entry = get<i32>(cluster, Cluster.indexEntry);
  while (parentOf(entry) && !(entry & IndexEntry.positionMask)) {
    enclose(addressOf(blockAt(entry)));
    entry = parentOf(entry);
  }
}

function countAt(reachClass: i32): usize {
  return pointer(Global.reachCounts + reachClass);
}

/** Counts a cluster under its new overhang in place of its old class, and returns the new one. Class 0 has no count. */
export function reclassifyReach(oldClass: i32, overhangCells: f64): i32 {
  const newClass = <i32>ceil(max(overhangCells, 0) / REACH_CLASS_CELLS);
  store<i32>(countAt(oldClass), load<i32>(countAt(oldClass)) - <i32>(oldClass > 0));
  store<i32>(countAt(newClass), load<i32>(countAt(newClass)) + <i32>(newClass > 0));
  let top = max(load<i32>(pointer(Global.reachClass)), newClass);
  while (top > 0 && !load<i32>(countAt(top))) top--;
  store<i32>(pointer(Global.reachClass), top);
  return newClass;
}

function overhangOf(entry: i32): f64 {
  const values = valuesOf(entry);
  const width = <f64>((<i32>1) << (get<i32>(blockAt(entry), Block.level) * 2));
  const low = min(readColumn<f32>(values, BlockColumn.min), readColumn<f32>(values, BlockColumn.min + 1));
  const high = max(readColumn<f32>(values, BlockColumn.max), readColumn<f32>(values, BlockColumn.max + 1));
  return max(-(<f64>low), <f64>high - width);
}

/** Widens the boxes above a cluster whose own has changed, and updates the world's reach. */
export function boxChanged(clusterAddress: i32): void {
  const cluster = pointer(clusterAddress);
  const entry = get<i32>(cluster, Cluster.indexEntry);
  if (parentOf(entry)) widenAncestors(entry);
  let reachClass = NOTABLE_REACH_CLASS;
  if (!(get<i32>(cluster, Cluster.flags) & Flag.oversized)) {
    reachClass = reclassifyReach(getByte(cluster, ClusterByte.reachClass), overhangOf(entry));
    putByte(cluster, ClusterByte.reachClass, reachClass);
  }
  if (reachClass >= NOTABLE_REACH_CLASS) putByte(cluster, ClusterByte.looseWrites, Limit.lanes * LOOSE_WRITES_PER_LANE);
}
