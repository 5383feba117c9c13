// What a neighbour has of some entities of one table. It is one array, since with an object for each entity a feed
// would spend most of its time on cache misses.

import { grown } from '../../../storage/base/arrays.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { SentTrails } from './move-coding.js';

/** An entity's record. */
export const enum Sent {
  /** 0 in a free record. */
  id = 0,
  /** The record that was asked for after this one last time. Polls keep their order, so it saves most searches. */
  next = 1,
  jumpMark = 2,
  /** Its place among the `SentTrails`. */
  trail = 3,
  columns = 4,
}

export class SentValues {
  numbers = new Float64Array(256);
  /** By record. */
  readonly blobs = new Map<number, Blob[]>();
  private readonly trails: SentTrails;
  private readonly stride: number;
  private readonly byId = new Map<number, number>();
  private readonly free: number[] = [];
  private last = 0;

  constructor(columnCount: number, trails: SentTrails) {
    this.trails = trails;
    this.stride = Sent.columns + columnCount;
  }

  get size(): number {
    return this.byId.size;
  }

  /** For an id that it does not have. Returns where its record starts in `numbers`. */
  add(id: number): number {
    const record = this.free.pop() ?? this.size * this.stride;
    if (record + this.stride > this.numbers.length) this.numbers = grown(this.numbers, record + this.stride);
    this.numbers[record + Sent.id] = id;
    this.numbers[record + Sent.trail] = this.trails.open();
    this.byId.set(id, record);
    return record;
  }

  /** For an id that it has. */
  find(id: number): number {
    const { numbers, last } = this;
    let record = numbers[last + Sent.next] | 0;
    if (numbers[record + Sent.id] !== id) {
      record = this.byId.get(id) as number;
      numbers[last + Sent.next] = record;
    }
    this.last = record;
    return record;
  }

  remove(id: number): void {
    const record = this.find(id);
    this.numbers[record + Sent.id] = 0;
    this.trails.close(this.numbers[record + Sent.trail]);
    this.byId.delete(id);
    this.blobs.delete(record);
    this.free.push(record);
  }
}
