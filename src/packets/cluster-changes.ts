// What changed in one cluster since some time, encoded once for all the observers that polled then.
// A lane that only moved has a fixed-size move. Any other change, and a move that does not fit, has a change record.

import { nextLane } from '../../storage/lanes.js';
import { Cluster, Lane, Limit, Scratch } from '../../storage/layout.js';
import type { Store } from '../../storage/store.js';
import { WORD_BYTES } from '../replica/format.js';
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
    const { kernels, scratchI32, i32 } = arena;
    const { moves } = this;
    this.table = table;
    let otherLow = 0;
    let otherHigh = 0;
    for (let index = 0; index < table.otherStamps.length; index++) {
      kernels.lanesAfter(cluster, table.otherStamps[index], since);
      otherLow |= scratchI32[Scratch.lanes];
      otherHigh |= scratchI32[Scratch.lanes + 1];
    }
    kernels.lanesAfter(cluster, Lane.movedAt, since);
    const low = (scratchI32[Scratch.lanes] | otherLow) & i32[cluster + Cluster.occupancyLow];
    const high = (scratchI32[Scratch.lanes + 1] | otherHigh) & i32[cluster + Cluster.occupancyHigh];

    moves.low = low & ~otherLow;
    moves.high = high & ~otherHigh;
    if ((moves.low | moves.high) !== 0) moves.encode(arena, table, cluster, out);
    this.recordedLow = low & ~moves.low;
    this.recordedHigh = high & ~moves.high;
    if ((this.recordedLow | this.recordedHigh) !== 0) this.encodeRecords(table, cluster, since, out);
  }

  /** Appends the records of some of the lanes that have one. Neighbours are copied together. */
  copyRecords(out: Writer, low: number, high: number): void {
    let start = 0;
    let end = 0;
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      const next = out.view.getUint32(this.bounds + lane * WORD_BYTES, true);
      if (next !== end) {
        out.repeat(start, end);
        start = next;
      }
      end = out.view.getUint32(this.bounds + (lane + 1) * WORD_BYTES, true);
    }
    out.repeat(start, end);
  }

  private encodeRecords(table: WireTable, cluster: number, since: number, out: Writer): void {
    const { recordedLow: low, recordedHigh: high } = this;
    this.bounds = out.claim((Limit.lanes + 1) * WORD_BYTES);
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      out.view.setUint32(this.bounds + lane * WORD_BYTES, out.length, true);
      table.writeChange(out, cluster, lane, since);
      out.view.setUint32(this.bounds + (lane + 1) * WORD_BYTES, out.length, true);
    }
  }
}
