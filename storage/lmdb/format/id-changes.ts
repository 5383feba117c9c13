// Where ids have gone since the last checkpoint, by block. A changed block has a word for each of its ids, so a note is
// one store, and the last note of an id wins.

import type { Arena } from '../../arena.js';
import { grown, listLanes } from '../../lanes.js';
import { Limit } from '../../layout.js';
import { idAt } from '../../page.js';

/** A full block fills one 4 KiB page. */
export const BLOCK_IDS = 400;
/** In the place of an id that has had no note. */
export const UNCHANGED = 0;
/** The place of an id that has no entry. */
export const NOWHERE = 1;
const FIRST_PLACE = 2;
/** A power of two. */
const RECENT_BLOCKS = 4096;

export function blockOf(id: number): number {
  return Math.floor(id / BLOCK_IDS);
}

export class IdChanges {
  /** Where each changed block starts in `places`. */
  readonly starts = new Map<number, number>();
  places = new Int32Array(BLOCK_IDS);
  /** The coordinates of each place's region. */
  xs = new Int32Array(FIRST_PLACE);
  ys = new Int32Array(FIRST_PLACE);
  private placeCount = FIRST_PLACE;
  private readonly words = new Int32Array(Limit.lanes);
  /** These spare most ids a look in `starts`. */
  private readonly recentBlocks = new Float64Array(RECENT_BLOCKS).fill(-1);
  private readonly recentStarts = new Int32Array(RECENT_BLOCKS);

  /** Names a region, until `clear`. */
  addPlace(x: number, y: number): number {
    const place = this.placeCount++;
    if (place === this.xs.length) [this.xs, this.ys] = [grown(this.xs, place), grown(this.ys, place)];
    this.xs[place] = x;
    this.ys[place] = y;
    return place;
  }

  note(id: number, place: number): void {
    const word = this.wordOf(id);
    this.places[word] = place;
  }

  /** The stores have a loop of their own, so that their cache misses overlap. */
  noteLanes(arena: Arena, cluster: number, low: number, high: number, place: number): void {
    const { words } = this;
    const count = listLanes(low, high, words);
    for (let row = 0; row < count; row++) words[row] = this.wordOf(idAt(arena, cluster, words[row]));
    const { places } = this;
    for (let row = 0; row < count; row++) places[words[row]] = place;
  }

  /** The memory is kept for as long as checkpoints use a good part of it. */
  clear(): void {
    const used = this.starts.size * BLOCK_IDS;
    if (used * 4 < this.places.length) this.places = new Int32Array(used * 2);
    else this.places.fill(UNCHANGED, 0, used);
    if (used > 0) this.recentBlocks.fill(-1);
    this.starts.clear();
    this.placeCount = FIRST_PLACE;
  }

  /** Where an id lies in `places`, which this may replace. */
  private wordOf(id: number): number {
    const block = blockOf(id);
    const recent = block & (RECENT_BLOCKS - 1);
    if (this.recentBlocks[recent] !== block) this.recall(block, recent);
    return this.recentStarts[recent] + ((id - block * BLOCK_IDS) | 0);
  }

  private recall(block: number, recent: number): void {
    const start = this.starts.get(block) ?? this.starts.size * BLOCK_IDS;
    if (start + BLOCK_IDS > this.places.length) this.places = grown(this.places, start + BLOCK_IDS);
    this.starts.set(block, start);
    this.recentBlocks[recent] = block;
    this.recentStarts[recent] = start;
  }
}
