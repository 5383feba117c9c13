// Records the new region of each id since the last checkpoint, as a "place": an index into `spaces`, `xs` and `ys`. The last
// change of an id wins. A block's first few changes are kept in a list, so that scattered ids do not cost an array
// each. After that, the block gets an array with a word for each id, and a change is one store.

import { grown } from '../../base/arrays.js';
import { Limit } from '../../layout/clusters.js';

/** A full block fills one 4 KiB page. */
export const BLOCK_IDS = 400;
/** The place of an id that has not changed. */
export const UNCHANGED = 0;
/** The place of an id that has no entry. */
export const NOWHERE = 1;
const FIRST_PLACE = 2;
const MAX_LISTED_CHANGES = 4;
/** A power of two. */
const RECENT_BLOCKS = 4096;

interface ChangedBlock {
  /** Its first changes in order, each as `word * BLOCK_IDS + slot`. */
  readonly listed: number[];
  /** Where its words start in `places`, or -1. */
  start: number;
}

export function blockOf(id: number): number {
  return Math.floor(id / BLOCK_IDS);
}

export class IdChanges {
  /** The space and coordinates of each place's region. */
  spaces = new Int32Array(FIRST_PLACE);
  xs = new Int32Array(FIRST_PLACE);
  ys = new Int32Array(FIRST_PLACE);
  private placeCount = FIRST_PLACE;
  private readonly blocks = new Map<number, ChangedBlock>();
  private places = new Int32Array(BLOCK_IDS);
  private used = 0;
  private readonly sparseBlock = new Int32Array(BLOCK_IDS);
  private readonly words = new Int32Array(Limit.lanes);
  /** A direct-mapped cache in front of `blocks`. */
  private readonly recentBlocks = new Float64Array(RECENT_BLOCKS).fill(-1);
  private readonly recentStarts = new Int32Array(RECENT_BLOCKS);

  get isEmpty(): boolean {
    return this.blocks.size === 0;
  }

  /** Returns a new place for a region. It is valid until `clear`. */
  addPlace(space: number, x: number, y: number): number {
    const place = this.placeCount++;
    if (place === this.xs.length)
      [this.spaces, this.xs, this.ys] = [this.spaces, this.xs, this.ys].map((list) => grown(list, place));
    this.spaces[place] = space;
    this.xs[place] = x;
    this.ys[place] = y;
    return place;
  }

  note(id: number, place: number): void {
    const word = this.wordOf(id);
    this.places[word] = place;
  }

  /** For up to a cluster's worth. The stores have a loop of their own, so that their cache misses overlap. */
  noteAll(ids: Float64Array, count: number, place: number): void {
    const { words } = this;
    for (let row = 0; row < count; row++) words[row] = this.wordOf(ids[row]);
    const { places } = this;
    for (let row = 0; row < count; row++) places[words[row]] = place;
  }

  /** Each changed block, with the place of each of its slots. Those last until the next block. */
  *byBlock(): Generator<[block: number, places: Int32Array]> {
    const { places, sparseBlock } = this;
    for (const [block, { listed, start }] of this.blocks) {
      const slots = start < 0 ? sparseBlock.fill(UNCHANGED) : places.subarray(start, start + BLOCK_IDS);
      for (const note of listed.toReversed()) slots[note % BLOCK_IDS] ||= places[Math.floor(note / BLOCK_IDS)];
      yield [block, slots];
    }
  }

  /** The memory is kept for as long as checkpoints use a good part of it. */
  clear(): void {
    const { used } = this;
    if (used * 4 < this.places.length) this.places = new Int32Array(used * 2);
    else this.places.fill(UNCHANGED, 0, used);
    if (used > 0) this.recentBlocks.fill(-1);
    this.blocks.clear();
    this.used = 0;
    this.placeCount = FIRST_PLACE;
  }

  /** The index of an id's word in `places`. It may reallocate `places`. */
  private wordOf(id: number): number {
    const block = blockOf(id);
    const recent = block & (RECENT_BLOCKS - 1);
    const slot = (id - block * BLOCK_IDS) | 0;
    return this.recentBlocks[recent] === block ? this.recentStarts[recent] + slot : this.search(block, recent, slot);
  }

  private search(block: number, recent: number, slot: number): number {
    const changed = this.blocks.get(block);
    if (changed === undefined || changed.listed.length < MAX_LISTED_CHANGES) {
      const word = this.take(1);
      if (changed === undefined) this.blocks.set(block, { listed: [word * BLOCK_IDS + slot], start: -1 });
      else changed.listed.push(word * BLOCK_IDS + slot);
      return word;
    }
    if (changed.start < 0) changed.start = this.take(BLOCK_IDS);
    this.recentBlocks[recent] = block;
    this.recentStarts[recent] = changed.start;
    return changed.start + slot;
  }

  private take(words: number): number {
    const start = this.used;
    if (start + words > this.places.length) this.places = grown(this.places, start + words);
    this.used += words;
    return start;
  }
}
