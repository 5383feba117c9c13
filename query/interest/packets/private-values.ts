// The fields that only an owner or a group gets. They never pass through the tracks, which all observers share: each
// stream reads them from the page for the ids that it is entitled to, and keeps its own copy of what it sent.

import { readNumber } from '../../../storage/entities/page.js';
import { clusterAt, laneAt } from '../../../storage/layout/lanes.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { Audience } from '../../../storage/schema/replication.js';
import type { Store } from '../../../storage/store.js';
import { Order, WireType } from '../wire/format.js';
import { toSteps } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import type { Delivery } from './stream.js';
import type { TrackBook } from './track-book.js';
import type { Tracks } from './tracks.js';
import { type WireColumn, writeValue } from './wire-table.js';

type Value = number | Blob;

/** What one replica has of one entity's private fields. */
export class PrivateValues {
  readonly id: number;
  readonly tracks: Tracks;
  /** A value for each of the first private columns. */
  sent: readonly Value[] = [];
  /** What the replica should have. A value that has not changed is the same object as in `sent`. */
  due: readonly Value[] = this.sent;
  /** The number of the first packet that could have held `due`. */
  heldSince = 0;

  constructor(id: number, tracks: Tracks) {
    this.id = id;
    this.tracks = tracks;
  }

  get isDue(): boolean {
    return this.due !== this.sent;
  }

  write(out: BitWriter): void {
    out.unsigned(this.id, Order.id);
    out.unsigned(this.due.length, Order.small);
    this.due.forEach((value, index) => {
      const differs = !Object.is(value, this.sent[index]);
      out.flag(differs);
      if (differs) writeValue(out, this.tracks.table.privateColumns[index], value);
    });
  }

  /** Works out `due` for the first `count` private columns of the entity at `location`. */
  compare(store: Store, location: number, count: number, packetNumber: number): void {
    const { sent } = this;
    const { privateColumns } = this.tracks.table;
    let due = count === sent.length ? undefined : sent.slice(0, count);
    for (let index = 0; index < count; index++) {
      const column = privateColumns[index];
      const value = readPrivate(store, this.tracks, location, index, sent[index]);
      if (index < sent.length && isSame(store, column, value, sent[index])) continue;
      due ??= [...sent];
      if (column.type < WireType.string) due[index] = value;
      else due[index] = column.type === WireType.string ? store.blobs.readString(value) : store.blobs.readBytes(value);
    }
    if (!this.isDue) this.heldSince = packetNumber;
    this.due = due ?? sent;
  }
}

/** One of the private columns, for a replica that has `sent` in it. */
function readPrivate({ arena }: Store, tracks: Tracks, location: number, index: number, sent?: Value): number {
  const { source, isReference } = tracks.table.privateColumns[index];
  const value = readNumber(arena, clusterAt(location), laneAt(location), source);
  return isReference ? tracks.concealment.filter(value, Number(sent)) : value;
}

function columnCountFor({ table }: Tracks, audience: Audience): number {
  return audience === 'owner' ? table.privateColumns.length : table.groupCount;
}

function isSame({ blobs }: Store, { type, stepsPerUnit }: WireColumn, value: number, sent: Value): boolean {
  if (typeof sent !== 'number') return blobs.equals(value, sent);
  return (
    Object.is(value, sent) ||
    (type === WireType.stepped && toSteps(value, stepsPerUnit) === toSteps(sent, stepsPerUnit))
  );
}

/** The private values of one stream. */
export class Secrets {
  readonly byId = new Map<number, PrivateValues>();
  /** False only if none of them is due. */
  mayBeDue = false;
  /**
   * While none is due, all that `compare` read, in one list: for each id, the id, its plan's address or 0, how many
   * values follow, and those. Checking it spares most packets a dozen cache misses.
   */
  private lastRead: number[] | undefined = undefined;
  private lastReadFor: Delivery | undefined = undefined;

  /** As `Observer.prefetch`. */
  prefetch(): number {
    const { lastRead } = this;
    return lastRead === undefined || lastRead.length === 0 ? 0 : lastRead[0] ^ lastRead[lastRead.length - 1];
  }

  dueOf(id: number): PrivateValues | undefined {
    const values = this.mayBeDue ? this.byId.get(id) : undefined;
    return values?.isDue ? values : undefined;
  }

  /** For an entity that has left the view. */
  forget(id: number): void {
    if (this.byId.delete(id)) this.lastRead = undefined;
  }

  /** Brings them in line with `owns` and `group`. Whatever is alive and listed there is in view. */
  compare(store: Store, book: TrackBook, delivery: Delivery, packetNumber: number): void {
    if (this.lastReadFor === delivery && this.isAsLastRead(store, book)) return;
    const { byId } = this;
    const { audiences } = delivery;
    for (const values of byId.values()) {
      if (audiences.has(values.id)) continue;
      if (values.sent.length === 0) byId.delete(values.id);
      else values.compare(store, 0, 0, packetNumber);
    }
    for (const [id, audience] of audiences) {
      const location = store.findUnparked(id);
      if (location === 0) continue;
      const tracks = book.of(store.tableOf(clusterAt(location)));
      const count = columnCountFor(tracks, audience);
      if (count > 0 && !byId.has(id)) byId.set(id, new PrivateValues(id, tracks));
      byId.get(id)?.compare(store, location, count, packetNumber);
    }
    this.mayBeDue = false;
    for (const values of byId.values()) this.mayBeDue ||= values.isDue;
    this.lastRead = this.mayBeDue ? undefined : this.readAll(store, book, delivery);
    this.lastReadFor = delivery;
  }

  /** Undefined if a string or bytes are among the values, since a blob's address says nothing of its contents. */
  private readAll(store: Store, book: TrackBook, { audiences }: Delivery): number[] | undefined {
    const list: number[] = [];
    for (const [id, audience] of audiences) {
      const location = store.findUnparked(id);
      if (location === 0) {
        list.push(id, 0, 0);
        continue;
      }
      const tracks = book.of(store.tableOf(clusterAt(location)));
      const count = columnCountFor(tracks, audience);
      list.push(id, tracks.plan.address, count);
      for (let index = 0; index < count; index++) {
        if (tracks.table.privateColumns[index].type >= WireType.string) return undefined;
        list.push(readPrivate(store, tracks, location, index, this.byId.get(id)?.sent[index]));
      }
    }
    return list;
  }

  private isAsLastRead(store: Store, book: TrackBook): boolean {
    const { lastRead } = this;
    if (lastRead === undefined) return false;
    for (let at = 0; at < lastRead.length; ) {
      const location = store.findUnparked(lastRead[at++]);
      const tracks = location === 0 ? undefined : book.of(store.tableOf(clusterAt(location)));
      if (lastRead[at++] !== (tracks?.plan.address ?? 0)) return false;
      for (let index = 0, count = lastRead[at++]; tracks !== undefined && index < count; index++) {
        const value = lastRead[at++];
        if (!Object.is(readPrivate(store, tracks, location, index, value), value)) return false;
      }
    }
    return true;
  }
}
