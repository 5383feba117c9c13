// The nearest so many of the entities that it is given, by distance and then by id, and the distance beyond which no
// more are of use.
//
// A short list is kept sorted. A long one is counted into bins as it grows, which gives a close bound without moving
// anything, and at the end nearly sorts it in one pass. The bins are of equal width in squared distance, which in a
// plane spreads entities evenly.

import { grown } from '../storage/lanes.js';

const SHORT_LENGTH = 16;
const BINS_PER_ENTRY = 3;
/** With this many entries to a bin the distances are far from even, and the bins are of no help. */
const CROWDED_BIN = 48;
/** When the bound has left this many wanted entries to a bin, the bins are laid out anew. */
const COARSE_BIN = 3;
/** At this many times the wanted length the bound has stopped helping, as it does among equal distances. */
const OVERGROWN = 4;
/** Outweighs the rounding of a bin's edge. */
const EDGE_MARGIN = 1 + 2 ** -40;

export class Ranking {
  ids = new Float64Array(0);
  distances = new Float64Array(0);
  length = 0;
  wanted = 0;
  /** Nothing further than this is ranked. */
  bound = 0.5;
  /** How many entries have been sorted or counted. */
  private reviewed = 0;
  private spareIds = new Float64Array(0);
  private spareDistances = new Float64Array(0);
  /** By entry. */
  private bins = new Int32Array(0);
  private counts = new Int32Array(0);
  /** The bins below this one hold enough entries, and `surplus` more. 0 while there are no bins. */
  private endBin = 0;
  private surplus = 0;
  /** Bins are not laid out again below this length, which keeps the work linear. */
  private layOutAt = 0;
  private leastSquare = 0.5;
  private binsPerSquare = 0.5;

  start(wanted: number, bound: number): void {
    this.wanted = wanted;
    this.bound = bound;
    this.layOutAt = wanted;
    this.length = this.reviewed = this.endBin = 0;
  }

  reserve(extra: number): void {
    if (this.length + extra > this.ids.length) this.grow(this.length + extra);
  }

  /** Room must have been reserved. A NaN distance is never ranked. */
  push(id: number, distance: number): void {
    this.ids[this.length] = id;
    this.distances[this.length++] = distance;
  }

  /** Drops the entries from `start` on that do not rank after this distance and id. */
  dropUpTo(start: number, distance: number, id: number): void {
    const { ids, distances, length } = this;
    this.length = start;
    for (let index = start; index < length; index++) {
      if (distances[index] > distance || (distances[index] === distance && ids[index] > id))
        this.push(ids[index], distances[index]);
    }
  }

  /** Brings the bound up to date. */
  tighten(): void {
    const { length, wanted } = this;
    if (wanted <= SHORT_LENGTH) this.insertFrom(this.reviewed);
    else if (length >= wanted * OVERGROWN) this.finish();
    else if (length >= this.layOutAt && this.endBin * COARSE_BIN < wanted) this.layOutBins();
    else if (this.endBin > 0 && this.surplus >= 0) this.countIntoBins();
  }

  /** Leaves the wanted entries, in order. */
  finish(): void {
    if (this.wanted > SHORT_LENGTH) {
      if (this.endBin * COARSE_BIN >= this.wanted && this.surplus >= 0) this.countIntoBins();
      else this.layOutBins();
      if (!this.sortIntoBins()) this.comparisonSort();
      this.endBin = this.reviewed = 0;
    }
    this.insertFrom(this.reviewed);
  }

  private grow(length: number): void {
    this.ids = grown(this.ids, length);
    this.distances = grown(this.distances, length);
    this.bins = grown(this.bins, length);
  }

  /** Sorts by insertion a list that is in order up to `start`, and short or nearly in order from there. */
  private insertFrom(start: number): void {
    const { ids, distances, length, wanted, bound } = this;
    let kept = start;
    for (let index = start; index < length; index++) {
      const id = ids[index];
      const distance = distances[index];
      if (!(distance <= bound)) continue;
      let to = kept;
      for (; to > 0 && distances[to - 1] >= distance && (distances[to - 1] > distance || ids[to - 1] > id); to--) {
        ids[to] = ids[to - 1];
        distances[to] = distances[to - 1];
      }
      ids[to] = id;
      distances[to] = distance;
      if (kept < wanted) kept++;
    }
    this.length = this.reviewed = kept;
    if (kept === wanted && kept > 0) this.bound = distances[kept - 1];
  }

  /** Drops what is beyond the bound and counts the rest, unless they are too much alike or too large to square. */
  private layOutBins(): void {
    const { ids, distances, length, bound } = this;
    let least = Infinity;
    let greatest = 0;
    let kept = 0;
    for (let index = 0; index < length; index++) {
      const distance = distances[index];
      if (!(distance <= bound)) continue;
      least = Math.min(least, distance);
      greatest = Math.max(greatest, distance);
      ids[kept] = ids[index];
      distances[kept++] = distance;
    }
    const binCount = kept * BINS_PER_ENTRY;
    this.length = kept;
    this.endBin = this.reviewed = 0;
    this.layOutAt = Math.max(this.wanted, kept + (kept >> 2));
    this.leastSquare = least * least;
    this.binsPerSquare = (binCount - 1) / (greatest * greatest - least * least);
    if (kept >= this.wanted) this.bound = greatest;
    if (!(this.binsPerSquare > 0 && this.binsPerSquare < Infinity)) return;
    if (this.counts.length <= binCount) this.counts = new Int32Array(binCount * 2);
    this.counts.fill(0, 0, binCount + 1);
    this.endBin = binCount;
    this.surplus = -this.wanted;
    this.countIntoBins();
  }

  private countIntoBins(): void {
    const { counts, bins, distances, length, reviewed, leastSquare, binsPerSquare } = this;
    let { endBin } = this;
    counts[endBin] = 0;
    for (let index = reviewed; index < length; index++) {
      const distance = distances[index];
      const place = Math.max((distance * distance - leastSquare) * binsPerSquare, 0);
      bins[index] = Number.isNaN(place) ? endBin : Math.min(place, endBin) | 0;
    }
    for (let index = reviewed; index < length; index++) counts[bins[index]]++;
    let surplus = this.surplus + length - reviewed - counts[endBin];
    while (surplus >= counts[endBin - 1]) surplus -= counts[--endBin];
    this.reviewed = length;
    this.surplus = surplus;
    this.endBin = endBin;
    if (surplus >= 0) this.bound = Math.min(this.bound, Math.sqrt(endBin / binsPerSquare + leastSquare) * EDGE_MARGIN);
  }

  /** False if that would leave much to do. */
  private sortIntoBins(): boolean {
    const { ids, distances, length, bins, counts, endBin } = this;
    if (endBin === 0) return length <= CROWDED_BIN;
    let end = 0;
    for (let bin = 0; bin < endBin; bin++) {
      const count = counts[bin];
      if (count > CROWDED_BIN) return false;
      counts[bin] = end;
      end += count;
    }
    if (this.spareIds.length !== ids.length) {
      this.spareIds = new Float64Array(ids.length);
      this.spareDistances = new Float64Array(ids.length);
    }
    const { spareIds, spareDistances } = this;
    counts[endBin] = end;
    for (let index = 0; index < length; index++) {
      // The lesser of the two, without a branch to mispredict.
      const past = bins[index] - endBin;
      const to = counts[endBin + (past & (past >> 31))]++;
      spareIds[to] = ids[index];
      spareDistances[to] = distances[index];
    }
    this.length = end;
    this.ids = spareIds;
    this.distances = spareDistances;
    this.spareIds = ids;
    this.spareDistances = distances;
    return true;
  }

  private comparisonSort(): void {
    const ids = this.ids.slice(0, this.length);
    const distances = this.distances.slice(0, this.length);
    const order = Array.from(ids, (_, index) => index).filter((index) => distances[index] <= this.bound);
    this.length = 0;
    for (const index of order.sort((a, b) => distances[a] - distances[b] || ids[a] - ids[b]))
      this.push(ids[index], distances[index]);
  }
}
