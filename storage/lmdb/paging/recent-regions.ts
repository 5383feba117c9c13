import { childBit } from '../../space/grid.js';
import { squareSlot } from '../format/plane-map.js';

/** It can hold all of an area that has this many entries a side. */
const SIDE = 64;
const MAX_ERA = 2 ** 30;

/** Stands for 4 x 4 regions. */
const enum Entry {
  space = 0,
  x = 1,
  y = 2,
  /** The entry counts only while this is the current `era`. */
  era = 3,
  /** A bit for each region. */
  regions = 4,
  words = 5,
}

/** A cache of regions that are known to be loaded. Asking a `Region` itself costs a query several cache misses. */
export class RecentRegions {
  private readonly entries = new Int32Array(SIDE * SIDE * Entry.words);
  private era = 1;

  has(space: number, x: number, y: number): boolean {
    const at = entryOf(space, x, y);
    return this.covers(at, space, x, y) && (this.entries[at + Entry.regions] & childBit(x, y)) !== 0;
  }

  add(space: number, x: number, y: number): void {
    const { entries } = this;
    const at = entryOf(space, x, y);
    const others = this.covers(at, space, x, y) ? entries[at + Entry.regions] : 0;
    entries[at + Entry.space] = space;
    entries[at + Entry.x] = x >> 2;
    entries[at + Entry.y] = y >> 2;
    entries[at + Entry.era] = this.era;
    entries[at + Entry.regions] = others | childBit(x, y);
  }

  clear(): void {
    if (++this.era < MAX_ERA) return;
    this.entries.fill(0);
    this.era = 1;
  }

  private covers(at: number, space: number, x: number, y: number): boolean {
    const { entries } = this;
    const isHere = entries[at + Entry.x] === x >> 2 && entries[at + Entry.y] === y >> 2;
    return isHere && entries[at + Entry.space] === space && entries[at + Entry.era] === this.era;
  }
}

function entryOf(space: number, x: number, y: number): number {
  return squareSlot(space, x >> 2, y >> 2, SIDE) * Entry.words;
}
