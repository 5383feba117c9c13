// What a neighbour has of some entities of one table. It is one array, since with an object for each entity a feed
// would spend most of its time on cache misses.

import { ClusterMap } from '../../../query/scan/cluster-map.js';
import { grown } from '../../../storage/base/arrays.js';
import { Limit } from '../../../storage/layout/clusters.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import { NO_PLACE } from './move-coding.js';

/** An entity's record. */
export const enum SentRecord {
  /** 0 in a free record. */
  id = 0,
  jumpMark = 1,
  /** The place of its last move in a `MoveWriter`'s list. */
  lastMove = 2,
  columns = 3,
}

/** The share of the records that may be out of order. */
const MAX_DISORDER = 1 / 2;

export class SentValues {
  numbers = new Float64Array(256);
  /** The same memory as `numbers`. */
  bits = new BigInt64Array(this.numbers.buffer);
  /** By record. */
  blobs = new Map<number, Blob[]>();
  private readonly stride: number;
  private readonly byId = new Map<number, number>();
  private readonly free: number[] = [];
  /** For each lane of the clusters in `hintsOf`, the record that its entity had last time. It spares most searches. */
  private hints = new Int32Array(Limit.lanes);
  private hintsEnd = 0;
  private wrongHints = 0;
  private readonly hintsOf = new ClusterMap();

  constructor(columnCount: number) {
    this.stride = SentRecord.columns + columnCount;
    this.hintsOf.reset(0);
  }

  get size(): number {
    return this.byId.size;
  }

  /** For an id that it does not have. Returns where its record starts in `numbers`. */
  add(id: number): number {
    const record = this.free.pop() ?? this.size * this.stride;
    if (record + this.stride > this.numbers.length) this.replaceNumbers(grown(this.numbers, record + this.stride));
    this.numbers[record + SentRecord.id] = id;
    this.numbers[record + SentRecord.lastMove] = NO_PLACE;
    this.byId.set(id, record);
    return record;
  }

  /** Lists the records of some entities that it has, which lie in `lanes`. */
  findAll(cluster: number, lanes: Int32Array, ids: Float64Array, into: Int32Array): void {
    const first = this.findHints(cluster);
    const { numbers, hints } = this;
    for (let n = 0; n < ids.length; n++) {
      const hint = first + lanes[n];
      if (numbers[hints[hint] + SentRecord.id] !== ids[n]) {
        hints[hint] = this.byId.get(ids[n]) as number;
        this.wrongHints++;
      }
      into[n] = hints[hint];
    }
  }

  remove(id: number): void {
    const record = this.byId.get(id) as number;
    this.numbers[record + SentRecord.id] = 0;
    this.byId.delete(id);
    this.blobs.delete(record);
    this.free.push(record);
  }

  /** Once many entities have changed lanes, puts the records back in the order in which polls ask for them. */
  tidy(): void {
    if (this.wrongHints <= this.size * MAX_DISORDER) return;
    const { numbers: old, blobs, hints, stride, byId } = this;
    const numbers = new Float64Array(old.length);
    let end = 0;
    const carry = (record: number): number => {
      if (old[record + SentRecord.id] === 0) return 0;
      for (let at = 0; at < stride; at++) numbers[end + at] = old[record + at];
      byId.set(old[record + SentRecord.id], end);
      if (blobs.has(record)) this.blobs.set(end, blobs.get(record) as Blob[]);
      old[record + SentRecord.id] = 0;
      end += stride;
      return end - stride;
    };
    this.blobs = new Map();
    for (let at = 0; at < this.hintsEnd; at++) hints[at] = carry(hints[at]);
    for (let record = 0; record + stride <= old.length; record += stride) carry(record);
    this.replaceNumbers(numbers);
    this.free.length = this.wrongHints = 0;
  }

  private replaceNumbers(numbers: Float64Array<ArrayBuffer>): void {
    this.numbers = numbers;
    this.bits = new BigInt64Array(numbers.buffer);
  }

  /** Where a cluster's hints start. Any record will do as a hint, so those of another cluster need no clearing. */
  private findHints(cluster: number): number {
    const known = this.hintsOf.get(cluster);
    if (known >= 0) return known;
    // With more clusters than entities, some of the clusters are gone.
    if (this.hintsEnd > this.size * Limit.lanes) {
      this.hintsOf.reset(0);
      this.hintsEnd = 0;
    }
    const first = this.hintsEnd;
    this.hintsEnd += Limit.lanes;
    if (this.hintsEnd > this.hints.length) this.hints = grown(this.hints, this.hintsEnd);
    this.hintsOf.add(cluster, first);
    return first;
  }
}
