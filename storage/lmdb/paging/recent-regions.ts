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

/** A set of regions that may forget some. Asking a `Region` or the atlas costs a query several cache misses. */
export class RecentRegions {
  private readonly entries = new Int32Array(SIDE * SIDE * Entry.words);
  private era = 1;

  has(space: number, x: number, y: number): boolean {
    return (this.around(space, x, y) & childBit(x, y)) !== 0;
  }

  /** A bit for each of its regions among the 4 x 4 that hold this one. */
  around(space: number, x: number, y: number): number {
    const at = entryOf(space, x, y);
    return this.covers(at, space, x, y) ? this.entries[at + Entry.regions] : 0;
  }

  add(space: number, x: number, y: number): void {
    const { entries } = this;
    const at = entryOf(space, x, y);
    const others = this.around(space, x, y);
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

/** A bit for each of 4 x 4 regions that lies in a range, which is counted from the first of them. */
export function childrenBetween(minX: number, minY: number, maxX: number, maxY: number): number {
  const inRow = (2 << Math.min(maxX, 3)) - (1 << Math.max(minX, 0));
  const rows = (16 << (Math.min(maxY, 3) * 4)) - (1 << (Math.max(minY, 0) * 4));
  return (inRow * 0x1111) & rows;
}

function entryOf(space: number, x: number, y: number): number {
  return squareSlot(space, x >> 2, y >> 2, SIDE) * Entry.words;
}
