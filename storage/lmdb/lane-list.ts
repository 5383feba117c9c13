import type { Arena } from '../arena.js';
import { lowestBit } from '../lanes.js';
import { Cluster, Limit } from '../layout.js';
import type { Bytes } from './bytes.js';

/** A set of lanes as a list, to copy columns between a page and a record, where they have no gaps. Offsets are bytes. */
export class LaneList {
  readonly lanes = new Int32Array(Limit.lanes);
  count = 0;

  read(i32: Int32Array, cluster: number): void {
    this.set(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh]);
  }

  set(low: number, high: number): void {
    const { lanes } = this;
    let count = 0;
    for (let rest = low; rest !== 0; rest &= rest - 1) lanes[count++] = lowestBit(rest);
    for (let rest = high; rest !== 0; rest &= rest - 1) lanes[count++] = 32 + lowestBit(rest);
    this.count = count;
  }

  // Each width has a loop of its own, so that V8 sees one kind of array in each.
  scatter(record: Bytes, offset: number, arena: Arena, column: number, width: number): void {
    const { lanes, count } = this;
    const from = (offset / width) | 0;
    const to = (column / width) >>> 0;
    if (width === 8) for (let row = 0; row < count; row++) arena.f64[to + lanes[row]] = record.f64[from + row];
    else if (width === 4) for (let row = 0; row < count; row++) arena.i32[to + lanes[row]] = record.i32[from + row];
    else if (width === 2) for (let row = 0; row < count; row++) arena.u16[to + lanes[row]] = record.u16[from + row];
    else for (let row = 0; row < count; row++) arena.u8[to + lanes[row]] = record.u8[from + row];
  }
}
