// What an observer saw at its last poll: an entry for each cluster in range, with the lanes that were visible.
//
// The lanes say who is still there. The ids are for naming those who are not, whose lanes may have been reused. Each
// entry has a slot of ids with a little to spare, so that a poll rewrites only the clusters where something happened.

import { NO_WORDS } from '../../storage/base/arrays.js';
import { copyLaneIds } from '../../storage/entities/page.js';
import { Limit, RunFlag, ScanRow } from '../../storage/layout/clusters.js';
import { countLanes, highBit, lowBit, nextLane } from '../../storage/layout/lanes.js';
import type { Arena } from '../../storage/memory/arena.js';
import { type IdList, NO_IDS } from '../results/id-list.js';
import { ClusterMap } from '../scan/cluster-map.js';
import type { Births } from './births.js';
import type { Delta } from './delta.js';

export const enum Entry {
  cluster = 0,
  low = 1,
  high = 2,
  /** Where its slot of ids starts and ends. */
  firstId = 3,
  endId = 4,
  words = 5,
}

const SPARE_IDS = 2;
/** Past the slots there is room for this share of them to outgrow their place and move. */
const HEADROOM = 1.08;
const SPARE_ENTRIES = 4;
/** No cluster has this address. */
const NO_CLUSTER = 1;

const entryOf = new ClusterMap();
let earlier = NO_WORDS;

/** A view's size wanders, so its arrays shrink only when far too large. */
function fits(length: number, needed: number): boolean {
  return needed <= length && length <= needed * 2 + 64;
}

export class Seen {
  entries = NO_WORDS;
  /** In words. */
  entriesLength = 0;
  ids = NO_IDS;
  /** Kept only in a world that has a snapshot. */
  births: Births | undefined = undefined;
  private slotsEnd = 0;

  forEachCluster(visit: (cluster: number) => void): void {
    for (let entry = 0; entry < this.entriesLength; entry += Entry.words) {
      if (this.sizeOf(entry) > 0) visit(this.entries[entry + Entry.cluster]);
    }
  }

  /** Visits the index of each id. */
  forEachSlot(visit: (index: number) => void): void {
    for (let entry = 0; entry < this.entriesLength; entry += Entry.words) {
      const first = this.entries[entry + Entry.firstId];
      for (let index = first; index < first + this.sizeOf(entry); index++) visit(index);
    }
  }

  listIds(): number[] {
    const list: number[] = [];
    this.forEachSlot((index) => list.push(this.ids[index]));
    return list;
  }

  /** The usual outcome of a poll: the same lanes of the same clusters, and none of them refilled. */
  seesTheSame({ rows, length }: Delta): boolean {
    const { entries } = this;
    if (length / ScanRow.words !== this.entriesLength / Entry.words) return false;
    let differences = 0;
    for (let row = 0, entry = 0; row < length; row = (row + ScanRow.words) | 0, entry = (entry + Entry.words) | 0) {
      if (entries[entry + Entry.cluster] !== rows[row + ScanRow.cluster]) return false;
      const seenLow = entries[entry + Entry.low];
      const seenHigh = entries[entry + Entry.high];
      if (rows[row + ScanRow.flags] & RunFlag.untested) {
        rows[row + ScanRow.visible] &= seenLow;
        rows[row + ScanRow.visible + 1] &= seenHigh;
      }
      differences |= (rows[row + ScanRow.visible] ^ seenLow) | (rows[row + ScanRow.visible + 1] ^ seenHigh);
      differences |= rows[row + ScanRow.entered] | rows[row + ScanRow.entered + 1];
    }
    return differences === 0;
  }

  /** Gives it an entry for each row, in the same order. The entities that it saw in any other cluster have left. */
  alignWith(delta: Delta): void {
    const { entries, entriesLength } = this;
    const { rows, length } = delta;
    let entry = 0;
    let row = 0;
    while (row < length && entry < entriesLength && entries[entry + Entry.cluster] === rows[row + ScanRow.cluster]) {
      entry += Entry.words;
      row += ScanRow.words;
    }
    if (row < length || entry < entriesLength) this.rearrange(delta);
  }

  /** Adds the ids of some of an entry's lanes to those that left. */
  addLeavers(entries: Int32Array, entry: number, low: number, high: number, left: IdList): void {
    const seenLow = entries[entry + Entry.low];
    const seenHigh = entries[entry + Entry.high];
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      // An id's place in the slot is the number of visible lanes below its own.
      const rank = countLanes(seenLow & ((lowBit(lane) - 1) | 0), lane < 32 ? 0 : seenHigh & ((highBit(lane) - 1) | 0));
      const index = entries[entry + Entry.firstId] + rank;
      left.push(this.ids[index]);
      this.births?.noteLeaver(this.ids[index], index);
    }
  }

  /** Records what is visible now. The delta has a row for each entry. */
  remember(arena: Arena, { rows, length }: Delta): void {
    const { entries } = this;
    let isPlaced = true;
    for (let row = 0, entry = 0; row < length; row += ScanRow.words, entry += Entry.words) {
      const low = rows[row + ScanRow.visible];
      const high = rows[row + ScanRow.visible + 1];
      const refilled = rows[row + ScanRow.flags] & RunFlag.refilled;
      if (refilled === 0 && low === entries[entry + Entry.low] && high === entries[entry + Entry.high]) continue;
      entries[entry + Entry.low] = low;
      entries[entry + Entry.high] = high;
      isPlaced &&= this.copyIds(arena, entry);
    }
    if (!isPlaced || length === 0) this.layOut(arena);
  }

  /** Replaces what it saw with some ids, of which it does not know the lanes. */
  protected keepOnly(ids: readonly number[]): void {
    const entries: number[] = [];
    for (let first = 0; first < ids.length; first += 32) {
      entries.push(NO_CLUSTER, -1 >>> Math.max(first + 32 - ids.length, 0), 0, first, first);
    }
    this.entries = Int32Array.from(entries);
    this.entriesLength = entries.length;
    this.ids = Float64Array.from(ids);
    this.slotsEnd = ids.length;
  }

  private sizeOf(entry: number): number {
    return countLanes(this.entries[entry + Entry.low], this.entries[entry + Entry.high]);
  }

  private rearrange({ rows, length, left }: Delta): void {
    const earlierLength = this.entriesLength;
    if (earlierLength > earlier.length || earlier.length > 2 ** 16) earlier = new Int32Array(earlierLength * 2);
    const before = earlier;
    entryOf.reset(earlierLength / Entry.words);
    for (let word = 0; word < earlierLength; word++) before[word] = this.entries[word];
    for (let entry = 0; entry < earlierLength; entry += Entry.words) {
      if (before[entry + Entry.cluster] !== NO_CLUSTER) entryOf.add(before[entry + Entry.cluster], entry);
    }

    const needed = (length / ScanRow.words) * Entry.words;
    if (!fits(this.entries.length, needed)) this.entries = new Int32Array(needed + SPARE_ENTRIES * Entry.words);
    this.entriesLength = needed;
    const { entries } = this;
    for (let row = 0, entry = 0; row < length; row += ScanRow.words, entry += Entry.words) {
      const cluster = rows[row + ScanRow.cluster];
      const old = entryOf.get(cluster);
      entries[entry + Entry.cluster] = cluster;
      for (let word = Entry.low; word < Entry.words; word++) entries[entry + word] = old < 0 ? 0 : before[old + word];
      if (old >= 0) before[old + Entry.low] = before[old + Entry.high] = 0;
    }
    for (let old = 0; old < earlierLength; old += Entry.words) {
      this.addLeavers(before, old, before[old + Entry.low], before[old + Entry.high], left);
    }
  }

  /** False if there is no room. */
  private copyIds(arena: Arena, entry: number): boolean {
    const { entries } = this;
    const size = this.sizeOf(entry);
    if (size > entries[entry + Entry.endId] - entries[entry + Entry.firstId]) {
      if (this.slotsEnd + size + SPARE_IDS > this.ids.length) return false;
      entries[entry + Entry.firstId] = this.slotsEnd;
      this.slotsEnd += size + SPARE_IDS;
      entries[entry + Entry.endId] = this.slotsEnd;
    }
    copyLaneIds(
      arena,
      entries[entry + Entry.cluster],
      entries[entry + Entry.low],
      entries[entry + Entry.high],
      this.ids,
      entries[entry + Entry.firstId],
    );
    return true;
  }

  private layOut(arena: Arena): void {
    const { entries, entriesLength } = this;
    let end = 0;
    for (let entry = 0; entry < entriesLength; entry += Entry.words) {
      entries[entry + Entry.firstId] = end;
      end += this.sizeOf(entry) + SPARE_IDS;
      entries[entry + Entry.endId] = end;
    }
    this.slotsEnd = end;
    if (!fits(this.ids.length, end)) this.ids = new Float64Array(Math.ceil(end * HEADROOM) + 16);
    for (let entry = 0; entry < entriesLength; entry += Entry.words) this.copyIds(arena, entry);
  }
}
