// Keeps the `wanted` nearest of the entities that it is given, by distance and then by id. It also maintains the bound:
// the distance beyond which no entity can be among them.
//
// A short list is kept sorted. A long one is counted into bins as it grows, which gives a close bound without moving
// anything, and at the end nearly sorts it in one pass. The bins are of equal width in squared distance, which in a
// plane spreads entities evenly.

import { grown } from '../../storage/base/arrays.js';

/** Rows share one array, since V8 checks each array anew in every turn of a loop. */
export const enum Ranked {
  distance = 0,
  id = 1,
  numbers = 2,
}

const SHORT_LENGTH = 16;
const BINS_PER_ROW = 3;
/** Past this many rows to a bin, a comparison sort is faster than insertion. */
const CROWDED_BIN = 200;
/** When the bound has left this many wanted rows to a bin, the bins are laid out anew. */
const COARSE_BIN = 3;
/** At this many times the wanted length the bound has stopped helping, as it does among equal distances. */
const OVERGROWN = 4;
/** Outweighs the rounding of a bin's edge. */
const EDGE_MARGIN = 1 + 2 ** -40;

function binOf(distance: number, leastSquare: number, binsPerSquare: number, endBin: number): number {
  return Math.min(Math.max((distance * distance - leastSquare) * binsPerSquare, 0), endBin) | 0;
}

export class Ranking {
  rows = new Float64Array(0);
  /** Where the rows end. */
  end = 0;
  wanted = 0;
  /** Nothing further than this is ranked. */
  bound = 0.5;
  /** Where the rows end that have been sorted or counted. */
  private reviewed = 0;
  private counts = new Int32Array(0);
  /** The bins below this one hold the `wanted` nearest rows, plus `surplus` others. 0 while there are no bins. */
  private endBin = 0;
  private surplus = 0;
  /** Bins are not laid out again below this length, which keeps the work linear. */
  private layOutAt = 0;
  private leastSquare = 0.5;
  private binsPerSquare = 0.5;

  get length(): number {
    return this.end >> 1;
  }

  idAt(index: number): number {
    return this.rows[index * Ranked.numbers + Ranked.id];
  }

  distanceAt(index: number): number {
    return this.rows[index * Ranked.numbers + Ranked.distance];
  }

  start(wanted: number, bound: number): void {
    this.wanted = this.layOutAt = wanted;
    this.bound = bound;
    this.end = this.reviewed = this.endBin = 0;
  }

  reserve(extra: number): void {
    const end = this.end + extra * Ranked.numbers;
    if (end > this.rows.length) this.rows = grown(this.rows, end);
  }

  /** Room must have been reserved. */
  push(id: number, distance: number): void {
    const { rows, end } = this;
    rows[end + Ranked.distance] = distance;
    rows[end + Ranked.id] = id;
    this.end = end + Ranked.numbers;
  }

  /** Of the rows from `start` on, keeps those within the bound that rank after this distance and id. */
  keepAfter(start: number, afterDistance: number, afterId: number): void {
    const { rows, end, bound } = this;
    this.end = start;
    for (let row = start; row < end; row += Ranked.numbers) {
      const distance = rows[row + Ranked.distance];
      const id = rows[row + Ranked.id];
      if (distance <= bound && (distance > afterDistance || (distance === afterDistance && id > afterId)))
        this.push(id, distance);
    }
  }

  /** Brings the bound up to date. */
  tighten(): void {
    const { length, wanted } = this;
    if (wanted <= SHORT_LENGTH) this.insert(this.reviewed, this.end);
    else if (length >= wanted * OVERGROWN) this.finish();
    else if (length >= this.layOutAt && this.endBin * COARSE_BIN < wanted) this.layOutBins();
    else if (this.endBin > 0 && this.surplus >= 0) this.countIntoBins();
  }

  /** Leaves the wanted rows, in order. */
  finish(): void {
    if (this.wanted <= SHORT_LENGTH) {
      if (this.reviewed < this.end) this.insert(this.reviewed, this.end);
      return;
    }
    if (this.endBin * COARSE_BIN >= this.wanted && this.surplus >= 0) this.countIntoBins();
    else this.layOutBins();
    // The rows are copied behind themselves, nearly in order, and come back in order.
    this.reserve(this.length);
    const count = this.copyByBin() || this.copyByComparing();
    this.endBin = this.reviewed = 0;
    this.insert(this.end, this.end + count * Ranked.numbers);
  }

  /** Inserts some later rows among the reviewed ones, which are in order, and ends the list with those. */
  private insert(start: number, end: number): void {
    const { rows, bound } = this;
    const wantedEnd = this.wanted * Ranked.numbers;
    let kept = this.reviewed;
    for (let row = start; row < end; row += Ranked.numbers) {
      const distance = rows[row + Ranked.distance];
      const id = rows[row + Ranked.id];
      if (distance > bound) continue;
      let to = kept;
      for (; to > 0; to -= Ranked.numbers) {
        const distanceBefore = rows[to - Ranked.numbers + Ranked.distance];
        const idBefore = rows[to - Ranked.numbers + Ranked.id];
        if (distanceBefore < distance || (distanceBefore === distance && idBefore < id)) break;
        rows[to + Ranked.distance] = distanceBefore;
        rows[to + Ranked.id] = idBefore;
      }
      rows[to + Ranked.distance] = distance;
      rows[to + Ranked.id] = id;
      if (kept < wantedEnd) kept += Ranked.numbers;
    }
    this.end = this.reviewed = kept;
    if (kept === wantedEnd && kept > 0) this.bound = rows[kept - Ranked.numbers + Ranked.distance];
  }

  /** Drops the rows beyond the bound and counts the rest, unless they are too much alike or too far to square. */
  private layOutBins(): void {
    if (this.bound < Infinity) this.keepAfter(0, -1, 0);
    const { rows, end, length, wanted } = this;
    let least = Infinity;
    let greatest = 0;
    for (let row = 0; row < end; row += Ranked.numbers) {
      least = Math.min(least, rows[row + Ranked.distance]);
      greatest = Math.max(greatest, rows[row + Ranked.distance]);
    }
    const binCount = length * BINS_PER_ROW;
    this.endBin = this.reviewed = 0;
    this.layOutAt = Math.max(wanted, length + (length >> 2));
    this.leastSquare = least * least;
    this.binsPerSquare = (binCount - 1) / (greatest * greatest - least * least);
    if (length >= wanted) this.bound = greatest;
    if (!(length > 0 && this.binsPerSquare > 0 && this.binsPerSquare < Infinity)) return;
    if (this.counts.length <= binCount) this.counts = new Int32Array(binCount * 2);
    this.counts.fill(0, 0, binCount);
    this.endBin = binCount;
    this.surplus = -wanted;
    this.countIntoBins();
  }

  private countIntoBins(): void {
    const { rows, end, counts, reviewed, leastSquare, binsPerSquare } = this;
    let { endBin } = this;
    counts[endBin] = 0;
    for (let row = reviewed; row < end; row += Ranked.numbers)
      counts[binOf(rows[row + Ranked.distance], leastSquare, binsPerSquare, endBin)]++;
    let surplus = this.surplus + (end - reviewed) / Ranked.numbers - counts[endBin];
    while (surplus >= counts[endBin - 1]) surplus -= counts[--endBin];
    this.reviewed = end;
    this.surplus = surplus;
    this.endBin = endBin;
    if (surplus >= 0) this.bound = Math.min(this.bound, Math.sqrt(endBin / binsPerSquare + leastSquare) * EDGE_MARGIN);
  }

  /** Returns how many rows lie in the bins, or 0 if the bins are of no help. */
  private copyByBin(): number {
    const { rows, end, counts, endBin, leastSquare, binsPerSquare } = this;
    if (endBin === 0) return 0;
    let place = end;
    for (let bin = 0; bin < endBin; bin++) {
      const count = counts[bin];
      if (count > CROWDED_BIN) return 0;
      counts[bin] = place;
      place += count * Ranked.numbers;
    }
    counts[endBin] = place;
    for (let row = 0; row < end; row += Ranked.numbers) {
      const distance = rows[row + Ranked.distance];
      const bin = binOf(distance, leastSquare, binsPerSquare, endBin);
      const to = counts[bin];
      counts[bin] = to + Ranked.numbers;
      rows[to + Ranked.distance] = distance;
      rows[to + Ranked.id] = rows[row + Ranked.id];
    }
    return (place - end) / Ranked.numbers;
  }

  private copyByComparing(): number {
    const { rows, end, length } = this;
    if (length <= CROWDED_BIN) {
      rows.copyWithin(end, 0, end);
      return length;
    }
    const order = Array.from({ length }, (_, index) => index);
    order.sort((a, b) => this.distanceAt(a) - this.distanceAt(b) || this.idAt(a) - this.idAt(b));
    for (const index of order) this.push(this.idAt(index), this.distanceAt(index));
    this.end = end;
    return length;
  }
}
