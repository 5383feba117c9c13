// A counting sort of the rows of a bulk load by partition. It works outside the arena, so it leaves no hole there.

import type { Archetype } from './archetype.js';
import type { Arena } from './arena.js';
import { Arrival, writeArrival } from './arrivals.js';
import { HinterlandError } from './errors.js';
import { checkBody, MAX_CELLS } from './geometry.js';
import { hashKey } from './key-map.js';
import { grown } from './lanes.js';
import { MAX_HALF_EXTENT_CELLS, type Place, spotWithin } from './place.js';
import type { SpawnColumns } from './spawn-columns.js';
import type { Store } from './store.js';

/** Rows are located a column at a time, in chunks that stay in the cache. */
const CHUNK_ROWS = 1024;
const NO_RADII = new Float64Array(CHUNK_ROWS);

export const enum Group {
  key = 0,
  flags = 3,
  /** A count of arrivals at first, and then where they end. */
  end = 4,
  words = 5,
}

/** Numbers the partitions that rows fall in, in order of appearance. */
class Groups {
  words = new Int32Array(16 * Group.words);
  count = 0;
  /** Open addressing over group numbers plus one. */
  private slots = new Int32Array(64);

  /** Counts one more row in a partition's group, and returns the group's offset. */
  add(x: number, y: number, z: number, flags: number): number {
    const group = this.find(x, y, z, flags);
    this.words[group + Group.end]++;
    return group;
  }

  private find(x: number, y: number, z: number, flags: number): number {
    const { words, slots } = this;
    const mask = slots.length - 1;
    for (let index = hashKey(x, y, z ^ flags) >>> Math.clz32(mask); ; index = (index + 1) & mask) {
      const group = slots[index] - 1;
      if (group < 0) return this.create(index, x, y, z, flags);
      const differs =
        (words[group + Group.key] ^ x) | (words[group + Group.key + 1] ^ y) | (words[group + Group.key + 2] ^ z);
      if ((differs | (words[group + Group.flags] ^ flags)) === 0) return group;
    }
  }

  private create(index: number, x: number, y: number, z: number, flags: number): number {
    const group = this.count++ * Group.words;
    if (group === this.words.length) this.words = grown(this.words, 0);
    const { words } = this;
    words[group + Group.key] = x;
    words[group + Group.key + 1] = y;
    words[group + Group.key + 2] = z;
    words[group + Group.flags] = flags;
    this.slots[index] = group + 1;
    if (this.count * 2 > this.slots.length) this.rehash();
    return group;
  }

  private rehash(): void {
    const { words } = this;
    const slots = new Int32Array(this.slots.length * 4);
    const mask = slots.length - 1;
    for (let group = 0; group < this.count * Group.words; group += Group.words) {
      const z = words[group + Group.key + 2] ^ words[group + Group.flags];
      let index = hashKey(words[group + Group.key], words[group + Group.key + 1], z) >>> Math.clz32(mask);
      while (slots[index] !== 0) index = (index + 1) & mask;
      slots[index] = group + 1;
    }
    this.slots = slots;
  }

  /** The groups' offsets, row by row of cells, so that neighbours get neighbouring pages. */
  inReadingOrder(): Int32Array {
    const { words } = this;
    const order = Int32Array.from({ length: this.count }, (_, index) => index * Group.words);
    return order.sort(
      (a, b) => words[a + Group.key + 1] - words[b + Group.key + 1] || words[a + Group.key] - words[b + Group.key],
    );
  }
}

export interface Sorted {
  readonly arrivals: Int32Array;
  readonly groups: Int32Array;
  readonly order: Int32Array;
  /** Three words a row that the sort is done with. Fresh memory costs a page fault for every 4 KiB. */
  readonly spare: Int32Array;
}

/** Checks every body on the way. */
export function sortByPartition(store: Store, table: Archetype, { count, numbers }: SpawnColumns): Sorted {
  const groups = new Groups();
  // Each unsorted arrival holds its group in place of its row.
  const unsorted = new Int32Array(count * Arrival.words);
  locateRows(store, table, numbers, groups, unsorted);

  const { words } = groups;
  const order = groups.inReadingOrder();
  let end = 0;
  for (const group of order) {
    const size = words[group + Group.end] * Arrival.words;
    words[group + Group.end] = end;
    end += size;
  }
  return { arrivals: distribute(unsorted, words), groups: words, order, spare: unsorted };
}

function locateRows(
  store: Store,
  table: Archetype,
  numbers: Float64Array[],
  groups: Groups,
  unsorted: Int32Array,
): void {
  const count = unsorted.length / Arrival.words;
  const chunk = new Float64Array(Math.min(count, CHUNK_ROWS) * 3);
  const columnAt = (index: number, start: number, end: number): Float64Array =>
    numbers[index].length === count
      ? numbers[index].subarray(start, end)
      : new Float64Array(end - start).fill(numbers[index][0]);
  for (let start = 0; start < count; start += CHUNK_ROWS) {
    const end = Math.min(start + CHUNK_ROWS, count);
    const radii = table.isBox ? NO_RADII : columnAt(table.axes, start, end);
    for (let axis = 0; axis < table.axes; axis++) {
      const lows = columnAt(axis, start, end);
      findCenters(store.arena, lows, table.isBox ? columnAt(table.axes + axis, start, end) : lows, radii, chunk, axis);
    }
    locateChunk(store, table, numbers, chunk, start, end, groups, unsorted);
  }
}

/** Writes each row's centre along an axis, in cells; or NaN unless its body is plainly valid and not oversized. */
function findCenters(
  arena: Arena,
  lows: Float64Array,
  highs: Float64Array,
  radii: Float64Array,
  chunk: Float64Array,
  axis: number,
): void {
  const { cellsPerUnit } = arena;
  for (let row = 0; row < lows.length; row++) {
    const cells = ((lows[row] + highs[row]) / 2) * cellsPerUnit;
    const reach = ((highs[row] - lows[row]) / 2 + radii[row]) * cellsPerUnit;
    const isPlain = reach >= 0 && reach < MAX_HALF_EXTENT_CELLS && Math.abs(cells) < MAX_CELLS - 1;
    chunk[row * 3 + axis] = isPlain ? cells : Number.NaN;
  }
}

function locateChunk(
  store: Store,
  table: Archetype,
  numbers: Float64Array[],
  chunk: Float64Array,
  start: number,
  end: number,
  groups: Groups,
  unsorted: Int32Array,
): void {
  for (let row = start, at = 0; row < end; row++, at += 3) {
    const x = chunk[at];
    const y = chunk[at + 1];
    const z = chunk[at + 2];
    const to = row * Arrival.words;
    if (Number.isNaN(x + y + z)) {
      const place = locateWithCare(store, table, numbers, row);
      const { key, spot } = place;
      writeArrival(unsorted, to, spot[0], spot[1], spot[2], groups.add(key[0], key[1], key[2], place.flags));
    } else {
      const group = groups.add(Math.floor(x) | 0, Math.floor(y) | 0, Math.floor(z) | 0, 0);
      writeArrival(unsorted, to, spotWithin(x), spotWithin(y), spotWithin(z), group);
    }
  }
}

function locateWithCare({ arena, filing }: Store, table: Archetype, numbers: Float64Array[], row: number): Place {
  for (let index = 0; index < table.geometryCount; index++)
    arena.body[index] = numbers[index][row % numbers[index].length];
  try {
    checkBody(arena, table, arena.body);
  } catch (error) {
    throw error instanceof HinterlandError ? new HinterlandError(error.code, `${error.message} (row ${row})`) : error;
  }
  filing.place.locateBody(table, arena.body);
  return filing.place;
}

function distribute(unsorted: Int32Array, groups: Int32Array): Int32Array {
  const arrivals = new Int32Array(unsorted.length);
  for (let from = 0, row = 0; from < unsorted.length; from += Arrival.words, row++) {
    const end = unsorted[from + Arrival.row] + Group.end;
    const to = groups[end];
    groups[end] = to + Arrival.words;
    arrivals[to + Arrival.spotXY] = unsorted[from + Arrival.spotXY];
    arrivals[to + Arrival.spotZ] = unsorted[from + Arrival.spotZ];
    arrivals[to + Arrival.row] = row;
  }
  return arrivals;
}
