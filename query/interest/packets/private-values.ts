// The fields that only an owner or a group gets. They never pass through the tracks, which all observers share: each
// stream reads them from the page for the ids that it is entitled to, and keeps its own copy of what it sent.

import { readNumber } from '../../../storage/entities/page.js';
import { clusterAt, laneAt } from '../../../storage/layout/lanes.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { Store } from '../../../storage/store.js';
import { Order, WireType } from '../wire/format.js';
import { toSteps } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import type { Stream } from './stream.js';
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
      const value = readNumber(store.arena, clusterAt(location), laneAt(location), column.source);
      if (index < sent.length && isSame(store, column, value, sent[index])) continue;
      due ??= [...sent];
      if (column.type < WireType.string) due[index] = value;
      else due[index] = column.type === WireType.string ? store.blobs.readString(value) : store.blobs.readBytes(value);
    }
    if (!this.isDue) this.heldSince = packetNumber;
    this.due = due ?? sent;
  }
}

function isSame({ blobs }: Store, { type, stepsPerUnit }: WireColumn, value: number, sent: Value): boolean {
  if (typeof sent !== 'number') return blobs.equals(value, sent);
  return (
    Object.is(value, sent) ||
    (type === WireType.stepped && toSteps(value, stepsPerUnit) === toSteps(sent, stepsPerUnit))
  );
}

/** Brings `stream.privateValues` in line with `owns` and `group`. Whatever is alive and listed there is in view. */
export function comparePrivateValues(store: Store, book: TrackBook, stream: Stream): void {
  const { privateValues, number } = stream;
  const { audiences } = stream.delivery;
  for (const [id, values] of privateValues) {
    if (audiences.has(id)) continue;
    if (values.sent.length === 0) privateValues.delete(id);
    else values.compare(store, 0, 0, number);
  }
  for (const [id, audience] of audiences) {
    const location = store.findUnparked(id);
    if (location === 0) continue;
    const tracks = book.of(store.tableOf(clusterAt(location)));
    const count = audience === 'owner' ? tracks.table.privateColumns.length : tracks.table.groupCount;
    if (count > 0 && !privateValues.has(id)) privateValues.set(id, new PrivateValues(id, tracks));
    privateValues.get(id)?.compare(store, location, count, number);
  }
  stream.hasPrivateValues = privateValues.size > 0;
}
