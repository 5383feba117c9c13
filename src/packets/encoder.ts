// Turns a poll into a packet. Changes are copied from the cache; only enters and leaves are written for one observer.
// It only reads the arena, so each thread can have its own.

import { type Delta, DeltaRow } from '../../query/delta.js';
import type { Poller } from '../../query/poller.js';
import type { Archetype } from '../../storage/archetype.js';
import { nextLane } from '../../storage/lanes.js';
import { Limit } from '../../storage/layout.js';
import type { Store } from '../../storage/store.js';
import { checksum } from '../replica/checksum.js';
import { Header, MAGIC, Tag, VERSION } from '../replica/format.js';
import { ChangeCache } from './change-cache.js';
import { copyMoves, copyRecords } from './copy.js';
import { KnownTable, type Stream } from './stream.js';
import { WireTable } from './wire-table.js';
import { Writer } from './writer.js';

const encoders = new WeakMap<Poller, Encoder>();

export class Encoder {
  private readonly store: Store;
  private readonly cache: ChangeCache;
  private readonly out = new Writer();
  private readonly tables = new WeakMap<Archetype, WireTable>();

  private constructor(store: Store) {
    this.store = store;
    this.cache = new ChangeCache(store);
  }

  /** The one that a poller's observers share. */
  static of(poller: Poller): Encoder {
    const encoder = encoders.get(poller) ?? new Encoder(poller.store);
    encoders.set(poller, encoder);
    return encoder;
  }

  /** If `isWhole`, everything in the delta enters. */
  encode(stream: Stream, delta: Delta, isWhole: boolean): Uint8Array<ArrayBuffer> {
    const { out } = this;
    this.store.stampsParts = true;
    this.begin(stream, isWhole);
    if (!isWhole && !delta.isAfterRestore) this.writeChanges(stream, delta);
    for (let index = 0; index < delta.left.length; index++) {
      out.u8(Tag.leave);
      out.unsigned(delta.left.ids[index]);
    }
    this.writeWhole(stream, delta, DeltaRow.entered, Tag.enter);
    // Stamps say nothing of what differs from before a restore.
    if (delta.isAfterRestore) this.writeWhole(stream, delta, DeltaRow.changed, Tag.replace);
    return this.finish(stream, isWhole);
  }

  private begin(stream: Stream, isWhole: boolean): void {
    const { out } = this;
    out.clear();
    out.claim(Header.bytes);
    out.view.setUint16(Header.magic, MAGIC, true);
    out.view.setUint8(Header.version, VERSION);
    out.view.setUint8(Header.isWhole, isWhole ? 1 : 0);
    out.view.setUint32(Header.number, stream.number, true);
    if (!isWhole) return;
    stream.tables = [];
    if (stream.firstChecksum === undefined) return;
    out.u8(Tag.source);
    out.i32(stream.firstChecksum);
  }

  private finish(stream: Stream, isWhole: boolean): Uint8Array<ArrayBuffer> {
    const { out } = this;
    out.padToWord();
    const sum = checksum(out.view, out.length, isWhole ? 0 : stream.lastChecksum);
    out.i32(sum);
    const packet = out.bytes.slice(0, out.length);
    stream.number++;
    stream.lastChecksum = sum;
    stream.firstChecksum ??= sum;
    return packet;
  }

  private writeChanges(stream: Stream, { rows, length, since }: Delta): void {
    const { cache, out } = this;
    cache.lookBackTo(since);
    for (let row = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + DeltaRow.changed];
      const high = rows[row + DeltaRow.changed + 1];
      if ((low | high) === 0) continue;
      const cluster = rows[row + DeltaRow.cluster];
      const known = this.introduce(stream, cluster);
      const changes = cache.get(known.table, cluster);
      copyMoves(out, known, cache.encoded, changes, low & changes.movedLow, high & changes.movedHigh);
      if ((changes.recordedLow | changes.recordedHigh) === 0) continue;
      copyRecords(out, cache.encoded, changes, low & changes.recordedLow, high & changes.recordedHigh);
    }
  }

  private writeWhole(stream: Stream, { rows, length }: Delta, lanes: DeltaRow, tag: Tag.enter | Tag.replace): void {
    for (let row = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + lanes];
      const high = rows[row + lanes + 1];
      if ((low | high) === 0) continue;
      const cluster = rows[row + DeltaRow.cluster];
      const { table } = this.introduce(stream, cluster);
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        table.writeWhole(this.out, tag, cluster, lane);
      }
    }
  }

  /** A replica hears of a table when it first sees one of its entities. */
  private introduce(stream: Stream, cluster: number): KnownTable {
    const archetype = this.store.tableOf(cluster);
    const known = stream.tables[archetype.ordinal];
    return known?.table.archetype === archetype ? known : this.describe(stream, archetype);
  }

  private describe(stream: Stream, archetype: Archetype): KnownTable {
    const table = this.tables.get(archetype) ?? new WireTable(this.store, archetype);
    const known = new KnownTable(table);
    this.tables.set(archetype, table);
    stream.tables[archetype.ordinal] = known;
    table.writeDescription(this.out);
    return known;
  }
}
