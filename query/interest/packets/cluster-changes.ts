// What changed in one cluster since some time, encoded once for all the observers that polled then.
// A lane that only moved has a fixed-size move. Any other change, and a move that does not fit, has a change record.

import { lowestBit, nextLane } from '../../../storage/layout/lanes.js';
import { Limit } from '../../../storage/layout/clusters.js';
import type { Store } from '../../../storage/store.js';
import { WORD_BYTES } from '../wire/format.js';
import { Moves } from './moves.js';
import type { WireTable } from './wire-table.js';
import type { Writer } from './writer.js';

export class ClusterChanges {
  table!: WireTable;
  readonly moves = new Moves();
  /** The lanes that have a change record. */
  recordedLow = 0;
  recordedHigh = 0;
  /** A word for each lane, and one more, says where its record starts. The next word says where it ends. */
  private bounds = 0;

  /** `since` is a stamp. */
  encode({ arena }: Store, table: WireTable, cluster: number, since: number, out: Writer): void {
    const { moves } = this;
    this.table = table;
    table.findChanges(cluster, since);
    moves.low = table.movedLow & ~table.otherLow;
    moves.high = table.movedHigh & ~table.otherHigh;
    if ((moves.low | moves.high) !== 0) moves.encode(arena, table, cluster, out);
    this.recordedLow = (table.movedLow | table.otherLow) & ~moves.low;
    this.recordedHigh = (table.movedHigh | table.otherHigh) & ~moves.high;
    if ((this.recordedLow | this.recordedHigh) !== 0) this.encodeRecords(table, cluster, out);
  }

  /** Appends the records of some of the lanes that have one, from one word of lanes. Neighbours are copied together. */
  copyRecords(out: Writer, lanes: number, firstLane: number): void {
    const bounds = this.bounds + firstLane * WORD_BYTES;
    for (let rest = lanes; rest !== 0; ) {
      // Adding the lowest bit carries through its neighbours, into the lane after them.
      const carried = (rest + (rest & -rest)) | 0;
      const start = out.view.getUint32(bounds + lowestBit(rest) * WORD_BYTES, true);
      out.repeat(start, out.view.getUint32(bounds + (carried === 0 ? 32 : lowestBit(carried)) * WORD_BYTES, true));
      rest &= carried;
    }
  }

  private encodeRecords(table: WireTable, cluster: number, out: Writer): void {
    const { recordedLow: low, recordedHigh: high } = this;
    this.bounds = out.claim((Limit.lanes + 1) * WORD_BYTES);
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      out.view.setUint32(this.bounds + lane * WORD_BYTES, out.length, true);
      table.writeChange(out, cluster, lane);
      out.view.setUint32(this.bounds + (lane + 1) * WORD_BYTES, out.length, true);
    }
  }
}
