// Visits the occupied cells under an aim. It holds coordinates, never addresses, so writes cannot invalidate it.
//
// A frame is a window of up to 4 x 4 nodes of one level of the grid's pyramid, with a bit for each that is still to
// come. A large aim starts high up and descends only where there are cells. A small one needs no frame.

import { lowestBit } from '../../storage/layout/lanes.js';
import { Global } from '../../storage/layout/globals.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Need } from '../../storage/pager.js';
import { TOP_LEVEL } from '../../storage/space/grid.js';
import type { Store } from '../../storage/store.js';
import type { RoundedBox } from '../shapes/rounded-box.js';

/** Outweighs the f64 rounding of a centre less a vast radius. */
const RADIUS_MARGIN = 1 + 2 ** -40;

/** Scanning several cells in one kernel call lets their cache misses overlap. */
const CELLS_PER_STEP = 24;
/** As a level: the whole window is one step's cells, and is still to come. */
const SMALL_WINDOW = -1;
/** Up to this many cells are looked up sooner than the pyramid could rule any out. */
const SMALL_WINDOW_CELLS = 36;

const enum Frame {
  x = 0,
  y = 1,
  bits = 2,
  words = 3,
}

export class CellWalk {
  private readonly store: Store;
  private minX = 0;
  private minY = 0;
  private maxX = 0;
  private maxY = 0;
  private topLevel = 0;
  private level = 0;
  private x = 0;
  private y = 0;
  private bits = 0;
  /** The frames above the current one, by level. */
  private frames: Int32Array | undefined = undefined;

  constructor(store: Store) {
    this.store = store;
  }

  start(box: RoundedBox): void {
    const { i32, cellsPerUnit } = this.store.arena;
    const margin = box.radius * cellsPerUnit * RADIUS_MARGIN + this.store.grid.reachCells;
    const minX = Math.floor(box.minX * cellsPerUnit - margin);
    const minY = Math.floor(box.minY * cellsPerUnit - margin);
    const maxX = Math.floor(box.maxX * cellsPerUnit + margin);
    const maxY = Math.floor(box.maxY * cellsPerUnit + margin);
    const worldMinX = i32[Global.minCell];
    const worldMinY = i32[Global.minCell + 1];
    const worldMaxX = i32[Global.maxCell];
    const worldMaxY = i32[Global.maxCell + 1];
    this.stop();
    if (minX > worldMaxX || minY > worldMaxY || maxX < worldMinX || maxY < worldMinY || minX > maxX || minY > maxY)
      return;
    // An infinite centre less an infinite radius is NaN, which takes the world's bound.
    this.minX = minX > worldMinX ? minX | 0 : worldMinX;
    this.minY = minY > worldMinY ? minY | 0 : worldMinY;
    this.maxX = maxX < worldMaxX ? maxX | 0 : worldMaxX;
    this.maxY = maxY < worldMaxY ? maxY | 0 : worldMaxY;

    if ((this.maxX - this.minX + 1) * (this.maxY - this.minY + 1) <= SMALL_WINDOW_CELLS) {
      this.level = SMALL_WINDOW;
      return;
    }
    let shift = 0;
    while ((this.maxX >> shift) - (this.minX >> shift) > 3 || (this.maxY >> shift) - (this.minY >> shift) > 3)
      shift += 2;
    this.topLevel = shift >> 1;
    this.enter(this.topLevel, this.minX >> shift, this.minY >> shift, 0xffff);
  }

  stop(): void {
    this.bits = this.level = this.topLevel = 0;
  }

  get isDone(): boolean {
    return this.bits === 0 && this.level === this.topLevel;
  }

  /** Writes the root blocks of the next few cells to `Scratch.pendingBlocks`, and returns how many. */
  queue(scratch: Int32Array, need: Need): number {
    if (this.level !== SMALL_WINDOW) return this.queueFromPyramid(scratch, need);
    const { store, minX, maxX, maxY } = this;
    let count = 0;
    for (let y = this.minY; y <= maxY; y++) {
      for (let x = minX; x <= maxX; x++) {
        const root = store.nodeAt(x, y, 0, need);
        if (root !== 0) scratch[Scratch.pendingBlocks + count++] = root;
      }
    }
    this.level = 0;
    return count;
  }

  private queueFromPyramid(scratch: Int32Array, need: Need): number {
    const { store } = this;
    let count = 0;
    while (count < CELLS_PER_STEP && !this.isDone) {
      const { bits, level, x, y } = this;
      if (bits === 0) this.ascend();
      else if (level > 0) this.descend(lowestBit(bits), need);
      else {
        for (let rest = bits; rest !== 0; rest &= rest - 1) {
          const bit = lowestBit(rest);
          const root = store.nodeAt(x + (bit & 3), y + (bit >> 2), 0, need);
          if (root !== 0) scratch[Scratch.pendingBlocks + count++] = root;
        }
        this.bits = 0;
      }
    }
    return count;
  }

  private descend(bit: number, need: Need): void {
    const x = this.x + (bit & 3);
    const y = this.y + (bit >> 2);
    this.bits ^= 1 << bit;
    const children = this.store.nodeAt(x, y, this.level, need);
    if (children === 0) return;
    this.frames ??= new Int32Array((TOP_LEVEL + 1) * Frame.words);
    const frame = this.level * Frame.words;
    this.frames[frame + Frame.x] = this.x;
    this.frames[frame + Frame.y] = this.y;
    this.frames[frame + Frame.bits] = this.bits;
    this.enter(this.level - 1, x << 2, y << 2, children);
  }

  private ascend(): void {
    const frames = this.frames as Int32Array;
    const frame = ++this.level * Frame.words;
    this.x = frames[frame + Frame.x];
    this.y = frames[frame + Frame.y];
    this.bits = frames[frame + Frame.bits];
  }

  private enter(level: number, x: number, y: number, bits: number): void {
    const shift = level * 2;
    const columns = span((this.minX >> shift) - x, (this.maxX >> shift) - x, 1);
    const rows = span((this.minY >> shift) - y, (this.maxY >> shift) - y, 4);
    this.level = level;
    this.x = x;
    this.y = y;
    this.bits = bits & (columns * 0x1111) & rows;
  }
}

/** The bits of positions `first` to `last` among four, at `width` bits a position. */
function span(first: number, last: number, width: number): number {
  return ((1 << ((Math.min(last, 3) + 1) * width)) - 1) & (-1 << (Math.max(first, 0) * width));
}
