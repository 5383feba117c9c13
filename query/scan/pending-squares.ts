// The squares of the grid that a paused scan has yet to look in. They are coordinates, never addresses, so no write or
// eviction can invalidate them. In a persistent world, a square's regions are loaded just before the kernel gets it.

import { grown, NO_WORDS } from '../../storage/base/arrays.js';
import { GridNode, Level } from '../../storage/layout/grid.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Need } from '../../storage/space/cold-land.js';
import type { Store } from '../../storage/store.js';
import type { Filter } from '../shapes/filter.js';

const enum Square {
  x = 0,
  y = 1,
  level = 2,
  words = 3,
}

/** The kernel gets cold land a square of this level at a time. */
const COLD_STEP_LEVEL = Level.region + 1;
/** A window of up to this many regions along each side is loaded all at once. */
const SMALL_WINDOW_REGIONS = 3;

export class PendingSquares {
  /** In words. The last square comes next. */
  length = 0;
  private words = NO_WORDS;
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** Takes over the kernel's pending nodes. */
  pause(): void {
    const { i32, scratchI32 } = this.store.arena;
    for (let index = 0; index < scratchI32[Scratch.pendingNodeCount]; index++) {
      const node = scratchI32[Scratch.pendingNodes + index];
      this.push(i32[node + GridNode.x], i32[node + GridNode.y], i32[node + GridNode.level]);
    }
  }

  /** Hands the next square to the kernel, whose aim is loaded. */
  resume(filter: Filter, need: Need, mayLoad: boolean): void {
    const { arena } = this.store;
    const { grid } = filter.space;
    const { scratchI32 } = arena;
    if (arena.kernels.findWindow() === 0) this.length = 0;
    let node = 0;
    while (node === 0 && this.length > 0) {
      this.length -= Square.words;
      const x = this.words[this.length + Square.x];
      const y = this.words[this.length + Square.y];
      const level = this.words[this.length + Square.level];
      if (!mayLoad || this.load(x, y, level, filter, need)) node = grid.nodeAt(x, y, level);
    }
    scratchI32[Scratch.pendingNodes] = node;
    scratchI32[Scratch.pendingNodeCount] = node === 0 ? 0 : 1;
    scratchI32[Scratch.pendingBlockCount] = 0;
  }

  /** True if the aim's window was in memory, or is small and now is. Otherwise it adds the squares that cover it. */
  startInColdLand(filter: Filter, need: Need): boolean {
    const { arena, coldLand } = this.store;
    const { scratchI32 } = arena;
    if (arena.kernels.findWindow() === 0) return true;
    const minX = scratchI32[Scratch.window];
    const minY = scratchI32[Scratch.window + 1];
    const maxX = scratchI32[Scratch.window + 2];
    const maxY = scratchI32[Scratch.window + 3];
    if (coldLand?.isResident?.(filter.space.id, minX >> 2, minY >> 2, maxX >> 2, maxY >> 2) === true) return true;
    const isSmall = Math.max((maxX >> 2) - (minX >> 2), (maxY >> 2) - (minY >> 2)) < SMALL_WINDOW_REGIONS;
    const level = isSmall ? Level.region : arena.kernels.findStartNodes(COLD_STEP_LEVEL);
    for (let y = maxY >> (level * 2); y >= minY >> (level * 2); y--) {
      for (let x = maxX >> (level * 2); x >= minX >> (level * 2); x--) {
        if (isSmall) coldLand?.load(x, y, need, filter);
        else this.push(x, y, level);
      }
    }
    return isSmall;
  }

  /** Loads a square's regions and returns true, or if it is too large, replaces it with its children. */
  private load(x: number, y: number, level: number, filter: Filter, need: Need): boolean {
    const { store } = this;
    if (level === Level.region) {
      store.coldLand?.load(x, y, need, filter);
      return true;
    }
    const children =
      childrenWithMatches(store, x, y, level, filter) & store.arena.kernels.childrenInWindow(x, y, level);
    for (let index = 15; index >= 0; index--) {
      if (!((children >> index) & 1)) continue;
      if (level === COLD_STEP_LEVEL) store.coldLand?.load(x * 4 + (index & 3), y * 4 + (index >> 2), need, filter);
      else this.push(x * 4 + (index & 3), y * 4 + (index >> 2), level - 1);
    }
    return level === COLD_STEP_LEVEL;
  }

  private push(x: number, y: number, level: number): void {
    if (this.length === this.words.length) this.words = grown(this.words, 16 * Square.words);
    this.words[this.length + Square.x] = x;
    this.words[this.length + Square.y] = y;
    this.words[this.length + Square.level] = level;
    this.length += Square.words;
  }
}

/** A bit for each child of a square that may hold a match, in memory or on disk. The kernels must have the filter. */
export function childrenWithMatches(
  { arena, coldLand }: Store,
  x: number,
  y: number,
  level: number,
  filter: Filter,
): number {
  const node = filter.space.grid.nodeAt(x, y, level);
  const inMemory = node === 0 ? 0 : arena.kernels.childrenPassing(node);
  const mayLoad = coldLand !== undefined && level > Level.region && !filter.resident && !coldLand.isEmpty;
  return mayLoad ? inMemory | coldLand.savedChildren(x, y, level, filter) : inMemory;
}
