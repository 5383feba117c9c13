// What an observer saw at its last poll: an entry for each cluster in range, with the lanes that were visible.
//
// The lanes say who is still there. The ids are for naming those who are not, whose lanes may have been reused. An
// entry that has had a visible lane has a chunk with an id for each lane, so an enter writes one id and a leave reads one.

import { NO_WORDS, pooledWords } from '../../storage/base/arrays.js';
import { Limit, ScanRow } from '../../storage/layout/clusters.js';
import { lowestBit, nextLane } from '../../storage/layout/lanes.js';
import type { IdList } from '../results/id-list.js';
import { ClusterMap } from '../scan/cluster-map.js';
import type { Births } from './births.js';
import type { Delta } from './delta.js';
import { firstLaneOfHalf, type HalfRows } from './half-rows.js';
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
function entryOfRow(row: number): number {
  return Math.imul((row / ScanRow.words) | 0, Entry.words);
}

/** Where an entry has the lanes of a half row. */
function seenWordOf(half: number): number {
  return (entryOfRow(half) + Entry.low + (half & 1)) | 0;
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
   * Gives it an entry for each of the delta's rows, in the same order, and lists the half rows in which a lane entered,
   * left or was refilled. The entities that it saw in any other cluster have left.
   */
  compareWith(delta: Delta, differing: HalfRows): void {
    while (!this.listDifferences(delta, differing)) this.rearrange(delta);
  }

  /** The lanes of a half row that it sees. */
  lanesOf(half: number): number {
    return this.entries[seenWordOf(half)];
  }

  /** Forgets some lanes of a half row. */
  forgetLanes(half: number, lanes: number): void {
    this.entries[seenWordOf(half)] &= ~lanes;
  }

  /** Adds the ids that it saw in some lanes of a half row to `left`. */
  listLeavers(half: number, lanes: number, left: IdList): void {
    this.listFrom(this.entries[entryOfRow(half) + Entry.firstId] + firstLaneOfHalf(half), lanes, left);
  }

  /** Records that it sees an entity in the lane of a half row that has this bit. */
  remember(half: number, bit: number, id: number): void {
    const { entries, ids } = this;
    const firstId = (entryOfRow(half) + Entry.firstId) | 0;
    if (entries[firstId] === NO_CHUNK) entries[firstId] = ids.takeChunk();
    entries[seenWordOf(half)] |= 1 << bit;
    const lane = firstLaneOfHalf(half) | bit;
    const index = (entries[firstId] + lane) | 0;
    ids.set(index, id);
    this.births?.record(index, entries[entryOfRow(half) + Entry.cluster], lane);
  }

  /** Gives back memory if it sees far fewer clusters than it did. True if that has moved its ids. */
  compact(): boolean {
    const { entries, ids } = this;
    if (!ids.isMostlyFree) return false;
    this.ids = new SeenIds();
    for (let entry = 0; entry < this.entriesLength; entry += Entry.words) {
      const old = entries[entry + Entry.firstId];
      entries[entry + Entry.firstId] = this.hasLanes(entry) ? this.ids.takeChunk() : NO_CHUNK;
      for (let lane = 0; lane < Limit.lanes && this.hasLanes(entry); lane++)
        this.ids.set(entries[entry + Entry.firstId] + lane, ids.get(old + lane));
    }
    return true;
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

  /**
   * It also takes out of the rows the lanes that are too far to enter. False if entries and rows do not align. It avoids
   * branches that would be mispredicted.
   */
  private listDifferences({ rows, length }: Delta, differing: HalfRows): boolean {
    const { entries } = this;
    if (entryOfRow(length) !== this.entriesLength) return false;
    const halves = differing.reset(length);
    let count = 0;
    for (let row = 0, entry = 0; row < length; row = (row + ScanRow.words) | 0, entry = (entry + Entry.words) | 0) {
      if (entries[entry] !== rows[row]) return false;
      const seenLow = entries[(entry + Entry.low) | 0];
      const seenHigh = entries[(entry + Entry.high) | 0];
      const refilledLow = rows[(row + ScanRow.entered) | 0];
      const refilledHigh = rows[(row + ScanRow.entered + 1) | 0];
      let low = rows[(row + ScanRow.visible) | 0];
      let high = rows[(row + ScanRow.visible + 1) | 0];
      // An entity that is not near is visible only if it was, perhaps in another lane.
      const farLow = low & ~(seenLow | refilledLow | rows[(row + ScanRow.near) | 0]);
      const farHigh = high & ~(seenHigh | refilledHigh | rows[(row + ScanRow.near + 1) | 0]);
      if ((farLow | farHigh) !== 0) {
        rows[(row + ScanRow.visible) | 0] = low ^= farLow;
        rows[(row + ScanRow.visible + 1) | 0] = high ^= farHigh;
        rows[(row + ScanRow.changed) | 0] &= low;
        rows[(row + ScanRow.changed + 1) | 0] &= high;
      }
      halves[count] = row;
      count = (count + +(((low ^ seenLow) | refilledLow) !== 0)) | 0;
      halves[count] = row | 1;
      count = (count + +(((high ^ seenHigh) | refilledHigh) !== 0)) | 0;
    }
    differing.length = count;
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
      this.listFrom(before[old + Entry.firstId], before[old + Entry.low], left);
      this.listFrom(before[old + Entry.firstId] + 32, before[old + Entry.high], left);
      this.ids.freeChunk(before[old + Entry.firstId]);
    }
  }

  private listFrom(firstId: number, bits: number, left: IdList): void {
    for (let rest = bits; rest !== 0; rest &= (rest - 1) | 0) {
      const index = firstId + lowestBit(rest);
      left.push(this.ids.get(index));
      this.births?.noteLeaver(this.ids.get(index), index);
    }
  }
}
