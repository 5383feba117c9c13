// The last recorded body of each entity of a table, found by id. A write overwrites the page, so this is where a step
// gets its `before` body. It is plain data, so that it can be posted to a worker.

import { copyInto, withRoom } from './shared-arrays.js';

/** The numbers of one entity's row. */
export const enum Last {
  id = 0,
  /** The first tick at whose end it was alive. */
  bornAt = 1,
  /** The tick in which it got this body. */
  movedAt = 2,
  /** Where its step lies in that tick's frame. `NO_STEP` if it was born in that tick, and lower if it has teleported. */
  step = 3,
  body = 4,
}

export const NO_STEP = -1;

/** Turns a `Last.step` into that of an entity which has teleported, and back. */
export function flipJump(step: number): number {
  return -2 - step;
}

export interface LastBodies {
  /** How many numbers a row takes. */
  readonly stride: number;
  rows: Float64Array;
  /** Rows of dead entities count too, until `keepRows` drops them. */
  count: number;
  /** A hash table with linear probing. Each bucket holds a row's number plus 1, or 0 if it is free. */
  buckets: Int32Array;
  /** The base-two logarithm of how many buckets are in use. */
  bucketBits: number;
}

const MIN_BUCKET_BITS = 4;

export function createLastBodies(width: number): LastBodies {
  const buckets = withRoom(new Int32Array(0), 2 ** MIN_BUCKET_BITS);
  return { stride: Last.body + width, rows: new Float64Array(0), count: 0, buckets, bucketBits: MIN_BUCKET_BITS };
}

/** Fibonacci hashing, which spreads consecutive ids evenly. */
function firstBucket(id: number, bucketBits: number): number {
  return Math.imul((id | 0) ^ Math.imul(id / 2 ** 32, 0x85ebca6b), 0x9e3779b1) >>> (32 - bucketBits);
}

/** Where an id's row starts in `rows`, or -1. */
export function findRow({ rows, buckets, bucketBits, stride }: LastBodies, id: number): number {
  const mask = (1 << bucketBits) - 1;
  for (let bucket = firstBucket(id, bucketBits); buckets[bucket] !== 0; bucket = (bucket + 1) & mask) {
    const row = (buckets[bucket] - 1) * stride;
    if (rows[row + Last.id] === id) return row;
  }
  return -1;
}

/** Adds a row for an id that has none, and returns where it starts. */
export function addRow(bodies: LastBodies, id: number): number {
  const row = bodies.count++ * bodies.stride;
  bodies.rows = withRoom(bodies.rows, row + bodies.stride);
  bodies.rows[row + Last.id] = id;
  if (bodies.count * 2 > 1 << bodies.bucketBits) rehash(bodies);
  else fillBucket(bodies, bodies.count - 1);
  return row;
}

/** Keeps the rows whose number has a 1 in `isKept`. */
export function keepRows(bodies: LastBodies, isKept: Uint8Array): void {
  const { rows, stride, count } = bodies;
  bodies.count = 0;
  for (let index = 0; index < count; index++) {
    if (isKept[index]) rows.copyWithin(bodies.count++ * stride, index * stride, (index + 1) * stride);
  }
  rehash(bodies);
}

/** A copy in ordinary memory, for a snapshot. */
export function copyLastBodies(bodies: LastBodies): LastBodies {
  const { rows, count, stride, buckets, bucketBits } = bodies;
  return { ...bodies, rows: rows.slice(0, count * stride), buckets: buckets.slice(0, 1 << bucketBits) };
}

export function restoreLastBodies(bodies: LastBodies, saved: LastBodies): void {
  const rows = copyInto(bodies.rows, saved.rows, saved.count * saved.stride);
  const buckets = copyInto(bodies.buckets, saved.buckets, 1 << saved.bucketBits);
  Object.assign(bodies, saved, { rows, buckets });
}

function rehash(bodies: LastBodies): void {
  bodies.bucketBits = Math.max(32 - Math.clz32(bodies.count * 2), MIN_BUCKET_BITS);
  bodies.buckets = withRoom(bodies.buckets, 1 << bodies.bucketBits).fill(0, 0, 1 << bodies.bucketBits);
  for (let index = 0; index < bodies.count; index++) fillBucket(bodies, index);
}

function fillBucket({ rows, buckets, bucketBits, stride }: LastBodies, index: number): void {
  let bucket = firstBucket(rows[index * stride + Last.id], bucketBits);
  while (buckets[bucket] !== 0) bucket = (bucket + 1) & ((1 << bucketBits) - 1);
  buckets[bucket] = index + 1;
}
