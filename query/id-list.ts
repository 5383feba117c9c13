// Ids in a reusable buffer: copying them out of pages, and sorting them.

import type { Arena } from '../storage/arena.js';
import { grown, lowestBit } from '../storage/lanes.js';
import { Lane, Limit } from '../storage/layout.js';
import { doubleColumn } from '../storage/page.js';

/** Copies some lanes of an f64 column, in order, and returns where they end in `target`. */
export function copyLanes(
  f64: Float64Array,
  column: number,
  low: number,
  high: number,
  target: Float64Array,
  start: number,
): number {
  let at = start;
  for (let rest = low; rest !== 0; rest &= (rest - 1) | 0) target[at++] = f64[column + lowestBit(rest)];
  for (let rest = high; rest !== 0; rest &= (rest - 1) | 0) target[at++] = f64[column + 32 + lowestBit(rest)];
  return at;
}

export class IdList {
  ids = new Float64Array(Limit.lanes);
  length = 0;

  push(id: number): void {
    if (this.length === this.ids.length) this.ids = grown(this.ids, 0);
    this.ids[this.length++] = id;
  }

  pushLanes({ i32, f64 }: Arena, cluster: number, low: number, high: number): void {
    this.reserve(this.length + Limit.lanes);
    this.length = copyLanes(f64, doubleColumn(i32, cluster, Lane.id), low, high, this.ids, this.length);
  }

  reserve(length: number): void {
    if (length > this.ids.length) this.ids = grown(this.ids, length);
  }

  sort(): void {
    sortByKey(this.ids, undefined, this.length);
  }

  toArray(): number[] {
    const { ids, length } = this;
    const array: number[] = new Array(length);
    for (let index = 0; index < length; index++) array[index] = ids[index];
    return array;
  }
}

const INSERTION_LENGTH = 24;
const MAX_DIGIT_BITS = 11;
/** Longer lists get temporary buffers, so that one huge sort leaves nothing behind. */
const SHARED_LENGTH = 4096;
const starts = new Int32Array(2 ** MAX_DIGIT_BITS + 1);
const sharedKeys = new Float64Array(SHARED_LENGTH);
const sharedPayload = new Float64Array(SHARED_LENGTH);

/** A stable radix sort of whole-number keys, several times faster than `Float64Array.sort`, that takes a payload along. */
export function sortByKey(keys: Float64Array, payload: Float64Array | undefined, length: number): void {
  if (length <= INSERTION_LENGTH) {
    insertionSort(keys, payload, length);
    return;
  }
  let min = Infinity;
  let max = 0;
  for (let index = 0; index < length; index++) {
    if (keys[index] < min) min = keys[index];
    if (keys[index] > max) max = keys[index];
  }
  // An even number of passes ends in the caller's arrays.
  const keyBits = Math.ceil(Math.log2(max - min + 2)) + 1;
  const passPairs = Math.ceil(keyBits / 2 / Math.min(33 - Math.clz32(length), MAX_DIGIT_BITS));
  const digitBits = Math.ceil(keyBits / 2 / passPairs);
  const spareKeys = length <= SHARED_LENGTH ? sharedKeys : new Float64Array(length);
  const sparePayload = payload && (length <= SHARED_LENGTH ? sharedPayload : new Float64Array(length));
  for (let pass = 0; pass < passPairs * 2; pass += 2) {
    radixPass(keys, payload, spareKeys, sparePayload, length, min, pass * digitBits, digitBits);
    radixPass(spareKeys, sparePayload, keys, payload, length, min, (pass + 1) * digitBits, digitBits);
  }
}

function radixPass(
  keys: Float64Array,
  payload: Float64Array | undefined,
  sortedKeys: Float64Array,
  sortedPayload: Float64Array | undefined,
  length: number,
  min: number,
  shift: number,
  digitBits: number,
): void {
  const scale = 2 ** -shift;
  const mask = (1 << digitBits) - 1;
  starts.fill(0, 0, mask + 2);
  for (let index = 0; index < length; index++) starts[(((keys[index] - min) * scale) & mask) + 1]++;
  for (let digit = 1; digit <= mask; digit++) starts[digit] += starts[digit - 1];
  for (let index = 0; index < length; index++) {
    const to = starts[((keys[index] - min) * scale) & mask]++;
    sortedKeys[to] = keys[index];
    if (payload !== undefined && sortedPayload !== undefined) sortedPayload[to] = payload[index];
  }
}

function insertionSort(keys: Float64Array, payload: Float64Array | undefined, length: number): void {
  for (let index = 1; index < length; index++) {
    const key = keys[index];
    const carried = payload === undefined ? 0 : payload[index];
    let to = index;
    for (; to > 0 && keys[to - 1] > key; to--) {
      keys[to] = keys[to - 1];
      if (payload !== undefined) payload[to] = payload[to - 1];
    }
    keys[to] = key;
    if (payload !== undefined) payload[to] = carried;
  }
}
