// What an observer saw at its last poll: an entry for each cluster in range, with the lanes that were visible.
//
// The lanes say who is still there. The ids are for naming those who are not, whose lanes may have been reused. An
// entry that has had a visible lane has a chunk with an id for each lane, so an enter writes one id and a leave reads one.

import { NO_WORDS, pooledWords } from '../../storage/base/arrays.js';
import { idAt } from '../../storage/entities/page.js';
import { Limit, RunFlag, ScanRow } from '../../storage/layout/clusters.js';
import { lowestBit, nextLane } from '../../storage/layout/lanes.js';
import type { Arena } from '../../storage/memory/arena.js';
import type { IdList } from '../results/id-list.js';
import { ClusterMap } from '../scan/cluster-map.js';
import type { Births } from './births.js';
import type { Delta } from './delta.js';
import { NO_CHUNK, SeenIds } from './seen-ids.js';

export const enum Entry {
  cluster = 0,
  low = 1,
  high = 2,
  /** Where its chunk of ids starts, or `NO_CHUNK`. */
  firstId = 3,
  words = 4,
}

const SPARE_ENTRIES = 4;
/** No cluster has this address. */
const NO_CLUSTER = 1;

const entryOf = new ClusterMap();
let earlier = NO_WORDS;

/** Where the entry of a row starts, once they are aligned. */
export function entryOfRow(row: number): number {
  return (row / (ScanRow.words / Entry.words)) | 0;
}

export class Seen {
  entries = NO_WORDS;
  /** In words. */
  entriesLength = 0;
  ids = new SeenIds();
  /** Kept only in a world that has a snapshot. */
  births: Births | undefined = undefined;

  forEachCluster(visit: (cluster: number) => void): void {
    for (let entry = 0; entry < this.entriesLength; entry += Entry.words) {
      if (this.hasLanes(entry)) visit(this.entries[entry + Entry.cluster]);
    }
  }

  /** Visits each entity, with its place in `ids`. */
  forEachSeen(visit: (index: number, cluster: number, lane: number) => void): void {
    const { entries } = this;
    for (let entry = 0; entry < this.entriesLength; entry += Entry.words) {
      const low = entries[entry + Entry.low];
      const high = entries[entry + Entry.high];
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        visit(entries[entry + Entry.firstId] + lane, entries[entry + Entry.cluster], lane);
      }
    }
  }

  listIds(): number[] {
    const list: number[] = [];
    this.forEachSeen((index) => list.push(this.ids.get(index)));
    return list;
  }

  /**
   * Gives it an entry for each of the delta's rows, in the same order, and lists the rows that differ from their entry.
   * With `allDiffer` as -1 that is every row. The entities that it saw in any other cluster have left.
   */
  compareWith(delta: Delta, allDiffer: number): void {
    while (!this.listDifferences(delta, allDiffer)) this.rearrange(delta);
  }

  /** Keeps only some of an entry's lanes. The others are added to `left` as places in `ids`, for `nameLeavers`. */
  keepLanes(entries: Int32Array, entry: number, keptLow: number, keptHigh: number, left: IdList): void {
    const first = entries[entry + Entry.firstId];
    for (let rest = entries[entry + Entry.low] & ~keptLow; rest !== 0; rest &= (rest - 1) | 0) {
      left.push(first + lowestBit(rest));
    }
    for (let rest = entries[entry + Entry.high] & ~keptHigh; rest !== 0; rest &= (rest - 1) | 0) {
      left.push(first + 32 + lowestBit(rest));
    }
    entries[entry + Entry.low] = keptLow;
    entries[entry + Entry.high] = keptHigh;
  }

  /** Turns the places in `left`, from `start` on, into ids. Each is a cache miss, and in this loop they overlap. */
  nameLeavers(left: IdList, start: number): void {
    const { ids, births } = this;
    const leavers = left.ids;
    for (let at = start; at < left.length; at++) {
      const index = leavers[at] | 0;
      leavers[at] = ids.get(index);
      births?.noteLeaver(leavers[at], index);
    }
  }

  /** Adds the lanes that have become visible in the rows that differ. */
  remember(arena: Arena, { rows, differing, differingCount }: Delta): void {
    const { entries, ids } = this;
    if (ids.length === 0) ids.reserve(differingCount);
    for (let position = 0; position < differingCount; position++) {
      const row = differing[position];
      const entry = entryOfRow(row);
      const low = rows[row + ScanRow.visible] & ~entries[entry + Entry.low];
      const high = rows[row + ScanRow.visible + 1] & ~entries[entry + Entry.high];
      if ((low | high) === 0) continue;
      entries[entry + Entry.low] |= low;
      entries[entry + Entry.high] |= high;
      this.copyIds(arena, entry, low, high);
    }
    if (ids.isMostlyFree) this.compact(arena);
  }

  /** Replaces what it saw with some ids, of which it does not know the lanes. Each keeps its index. */
  protected keepOnly(ids: readonly number[]): void {
    const entries: number[] = [];
    this.ids = new SeenIds();
    for (const [index, id] of ids.entries()) {
      const lane = index % Limit.lanes;
      if (lane === 0) entries.push(NO_CLUSTER, 0, 0, this.ids.takeChunk());
      entries[entries.length - Entry.words + Entry.low + (lane >> 5)] |= 1 << lane;
      this.ids.set(index, id);
    }
    this.entries = Int32Array.from(entries);
    this.entriesLength = entries.length;
  }

  private hasLanes(entry: number): boolean {
    return (this.entries[entry + Entry.low] | this.entries[entry + Entry.high]) !== 0;
  }

  /** Fills `delta.differing`, avoiding branches that would be mispredicted. False if entries and rows do not align. */
  private listDifferences(delta: Delta, allDiffer: number): boolean {
    const { entries } = this;
    const { rows, length, differing } = delta;
    if (entryOfRow(length) !== this.entriesLength) return false;
    let count = 0;
    for (let row = 0, entry = 0; row < length; row = (row + ScanRow.words) | 0, entry = (entry + Entry.words) | 0) {
      if (entries[entry] !== rows[row]) return false;
      const seenLow = entries[(entry + Entry.low) | 0];
      const seenHigh = entries[(entry + Entry.high) | 0];
      // Nobody can have come into range in an untested cluster. This is 0 for those, and -1 for the others.
      const tested = (((rows[(row + ScanRow.flags) | 0] & RunFlag.untested) >> 1) - 1) | 0;
      const low = rows[(row + ScanRow.visible) | 0] & (seenLow | tested);
      const high = rows[(row + ScanRow.visible + 1) | 0] & (seenHigh | tested);
      rows[(row + ScanRow.visible) | 0] = low;
      rows[(row + ScanRow.visible + 1) | 0] = high;
      const arrived = rows[(row + ScanRow.entered) | 0] | rows[(row + ScanRow.entered + 1) | 0];
      differing[count] = row;
      count = (count + +(((low ^ seenLow) | (high ^ seenHigh) | arrived | allDiffer) !== 0)) | 0;
    }
    delta.differingCount = count;
    return true;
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

    const needed = entryOfRow(length);
    // A view's size wanders, so its array shrinks only when far too large.
    const spare = SPARE_ENTRIES * Entry.words;
    if (needed > this.entries.length || this.entries.length > (needed + spare) * 4)
      this.entries = pooledWords(needed + spare);
    this.entriesLength = needed;
    const { entries } = this;
    for (let row = 0, entry = 0; row < length; row += ScanRow.words, entry += Entry.words) {
      const cluster = rows[row + ScanRow.cluster];
      const old = entryOf.get(cluster);
      entries[entry + Entry.cluster] = cluster;
      entries[entry + Entry.low] = old < 0 ? 0 : before[old + Entry.low];
      entries[entry + Entry.high] = old < 0 ? 0 : before[old + Entry.high];
      entries[entry + Entry.firstId] = old < 0 ? NO_CHUNK : before[old + Entry.firstId];
      if (old >= 0) before[old + Entry.firstId] = NO_CHUNK;
    }
    for (let old = 0; old < earlierLength; old += Entry.words) {
      if (before[old + Entry.firstId] === NO_CHUNK) continue;
      const start = left.length;
      this.keepLanes(before, old, 0, 0, left);
      this.nameLeavers(left, start);
      this.ids.freeChunk(before[old + Entry.firstId]);
    }
  }

  private copyIds(arena: Arena, entry: number, low: number, high: number): void {
    const { entries, ids } = this;
    if (entries[entry + Entry.firstId] === NO_CHUNK) entries[entry + Entry.firstId] = ids.takeChunk();
    const cluster = entries[entry + Entry.cluster];
    const first = entries[entry + Entry.firstId];
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      ids.set(first + lane, idAt(arena, cluster, lane));
    }
  }

  private compact(arena: Arena): void {
    const { entries } = this;
    this.ids = new SeenIds();
    for (let entry = 0; entry < this.entriesLength; entry += Entry.words) {
      entries[entry + Entry.firstId] = NO_CHUNK;
      if (this.hasLanes(entry)) this.copyIds(arena, entry, entries[entry + Entry.low], entries[entry + Entry.high]);
    }
  }
}
