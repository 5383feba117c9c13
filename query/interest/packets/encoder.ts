// Turns a poll into a packet. Changes are copied from the cache; only enters and leaves are written for one observer.
//
// The cache and the packet share one buffer, since copying within a buffer needs no new view. The packet is written
// after the cache's end, and the caller gets a copy. The arena is only read, so each thread can have its own encoder.

import { countLanes, nextLane } from '../../../storage/layout/lanes.js';
import { Limit } from '../../../storage/layout/clusters.js';
import type { Store } from '../../../storage/store.js';
import { type Delta, DeltaRow } from '../delta.js';
import type { Poller } from '../poller.js';
import { Tag } from '../wire/format.js';
import { ChangeCache } from './change-cache.js';
import type { ClusterChanges } from './cluster-changes.js';
import { Stream } from './stream.js';
import { WireTables } from './wire-table.js';
import { Writer } from './writer.js';

const encoders = new WeakMap<Poller, Encoder>();

function changeAllThatStay({ rows, length }: Delta): void {
  for (let row = 0; row < length; row += DeltaRow.words) {
    for (const word of [row, row + 1]) {
      rows[word + DeltaRow.changed] = rows[word + DeltaRow.visible] & ~rows[word + DeltaRow.entered];
    }
  }
}

export class Encoder {
  private readonly store: Store;
  private readonly tables: WireTables;
  private readonly out = new Writer();
  private readonly cache: ChangeCache;
  /** One for each row of the delta that has changed lanes. */
  private readonly changes: ClusterChanges[] = [];
  /** Each worker starts it elsewhere, so that no two streams of a world have one serial. */
  streamCount = 0;

  private constructor(store: Store) {
    this.store = store;
    this.tables = new WireTables(store);
    this.cache = new ChangeCache(store, this.tables, this.out);
  }

  /** The one that a poller's observers share. */
  static of(poller: Poller): Encoder {
    const encoder = encoders.get(poller) ?? new Encoder(poller.store);
    encoders.set(poller, encoder);
    return encoder;
  }

  openStream(): Stream {
    return new Stream(this.streamCount++);
  }

  /** If `isWhole`, everything in the delta enters. The packet is written to `target` if there is one and it fits. */
  encode(stream: Stream, delta: Delta, isWhole: boolean, target: Uint8Array | undefined): Uint8Array {
    const { out } = this;
    // After a restore, stamps say nothing of what differs, and after an upgrade, the replica's entities have the wrong
    // columns. Either way, those that stay are sent whole.
    const isAfterUpgrade = stream.forgetOutdated(this.store.tables);
    if (isAfterUpgrade) changeAllThatStay(delta);
    const usesStamps = !isWhole && !delta.isAfterRestore && !isAfterUpgrade;
    this.store.stampsParts = true;
    if (usesStamps) this.findChanges(delta);

    const start = out.length;
    stream.beginPacket(out, isWhole);
    if (usesStamps) this.copyChanges(stream, delta);
    else this.writeWhole(stream, delta, DeltaRow.changed, Tag.replace);
    for (let index = 0; index < delta.left.length; index++) {
      out.u8(Tag.leave);
      out.unsigned(delta.left.ids[index]);
    }
    this.writeWhole(stream, delta, DeltaRow.entered, Tag.enter);
    stream.endPacket(out, start);
    return out.cut(start, target);
  }

  private findChanges({ rows, length, since }: Delta): void {
    const { cache, out } = this;
    cache.lookBackTo(since);
    for (let row = 0, found = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + DeltaRow.changed];
      const high = rows[row + DeltaRow.changed + 1];
      if ((low | high) === 0) continue;
      const changes = cache.get(rows[row + DeltaRow.cluster]);
      const { moves } = changes;
      if (moves.isWorthPacking && ((moves.low & ~low) | (moves.high & ~high)) === 0) moves.pack(out);
      this.changes[found++] = changes;
    }
  }

  private copyChanges(stream: Stream, { rows, length }: Delta): void {
    const { out } = this;
    for (let row = 0, found = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + DeltaRow.changed];
      const high = rows[row + DeltaRow.changed + 1];
      if ((low | high) === 0) continue;
      const changes = this.changes[found++];
      const { table, moves, recordedLow, recordedHigh } = changes;
      const count = countLanes(low & moves.low, high & moves.high);
      if (count > 0) {
        stream.beginMoves(out, table, moves, count);
        moves.copy(out, low & moves.low, high & moves.high, count);
      }
      if (recordedLow !== 0) changes.copyRecords(out, low & recordedLow, 0);
      if (recordedHigh !== 0) changes.copyRecords(out, high & recordedHigh, 32);
    }
  }

  private writeWhole(stream: Stream, { rows, length }: Delta, lanes: DeltaRow, tag: Tag.enter | Tag.replace): void {
    for (let row = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + lanes];
      const high = rows[row + lanes + 1];
      if ((low | high) === 0) continue;
      const cluster = rows[row + DeltaRow.cluster];
      const { table } = stream.introduce(this.out, this.tables.of(cluster));
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        table.writeWhole(this.out, tag, cluster, lane);
      }
    }
  }
}
