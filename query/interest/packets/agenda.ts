// What is due in the packet in hand, apart from leaves and events: changes, enters and private values.

import { grown } from '../../../storage/base/arrays.js';
import type { View } from '../view.js';
import { Motion } from '../wire/format.js';
import { distanceTo } from './distance.js';
import type { PrivateValues } from './private-values.js';
import { type Roster, Timing } from './roster.js';
import type { SectionWriter, Sent } from './section-writer.js';
import type { Stream } from './stream.js';

const enum Item {
  kind = 0,
  /** Its place in the stream's rosters. */
  roster = 1,
  /** Its place in the roster's entries or newcomers, or in `privateValues`. */
  index = 2,
  /** What was written for a change, or `UNWRITTEN`. */
  sent = 3,
  words = 4,
}

const enum Kind {
  change,
  enter,
  privateValues,
}

const UNWRITTEN = -3;

export class Agenda {
  /** In items. */
  length = 0;
  private items = new Int32Array(64 * Item.words);
  private readonly privateValues: PrivateValues[] = [];
  private stream!: Stream;
  private readonly writer: SectionWriter;

  constructor(writer: SectionWriter) {
    this.writer = writer;
  }

  begin(stream: Stream): void {
    this.stream = stream;
    this.length = 0;
    if (this.privateValues.length > 0) this.privateValues.length = 0;
  }

  addChange(rosterIndex: number, index: number): void {
    this.add(Kind.change, rosterIndex, index);
  }

  addEnters(rosterIndex: number): void {
    const roster = this.stream.rosters[rosterIndex];
    // In the order of the ids, a packet says nothing of how the world is laid out.
    if (roster.newcomers.length > 1) roster.newcomers = roster.newcomers.toSorted((a, b) => a.id - b.id);
    for (let index = 0; index < roster.newcomers.length; index++) this.add(Kind.enter, rosterIndex, index);
  }

  /** Those of a newcomer are left out, since they go with its enter. */
  addPrivateValues(): void {
    const { rosters, privateValues } = this.stream;
    let newcomers: Set<number> | undefined;
    for (const values of privateValues.values()) {
      if (!values.isDue) continue;
      newcomers ??= new Set(rosters.flatMap((roster) => roster.newcomers.map(({ id }) => id)));
      if (!newcomers.has(values.id)) this.add(Kind.privateValues, 0, this.privateValues.push(values) - 1);
    }
  }

  /** The id of an item's entity, or 0 for private values. */
  idOf(item: number): number {
    return this.kindOf(item) === Kind.privateValues ? 0 : this.rosterOf(item).tracks.idOf(this.slotOf(item));
  }

  /** For an item that has an id. */
  distanceOf(item: number, view: View): number {
    return distanceTo(view, this.rosterOf(item).tracks, this.slotOf(item));
  }

  /** How many packets have left the item out. */
  waitOf(item: number): number {
    const { stream } = this;
    const kind = this.kindOf(item);
    const index = this.items[item * Item.words + Item.index];
    if (kind === Kind.privateValues) return stream.packetsSince(this.privateValues[index].heldSince);
    const roster = this.rosterOf(item);
    if (kind === Kind.enter) return stream.packetsSince(roster.newcomers[index].heldSince);
    return roster.isHeld(index) ? stream.packetsSince(roster.timings[index * Timing.length + Timing.heldSince]) : 0;
  }

  isWritten(item: number): boolean {
    return this.items[item * Item.words + Item.sent] !== UNWRITTEN;
  }

  write(item: number): void {
    const { writer, items } = this;
    const kind = this.kindOf(item);
    const index = items[item * Item.words + Item.index];
    items[item * Item.words + Item.sent] =
      kind === Kind.change ? writer.change(this.rosterOf(item), index) : Motion.none;
    if (kind === Kind.enter) writer.enter(this.rosterOf(item), this.rosterOf(item).newcomers[index]);
    else if (kind === Kind.privateValues) writer.privateValues(this.privateValues[index]);
  }

  /** For an item that the writer has taken back. */
  unwrite(item: number): void {
    this.items[item * Item.words + Item.sent] = UNWRITTEN;
  }

  /** Records what the replica will have. Newcomers join their roster in the order of `written`. */
  commit(written: readonly number[] | undefined): void {
    const { items, writer, length, stream } = this;
    for (let at = 0, count = written?.length ?? length; at < count; at++) {
      const item = written === undefined ? at : written[at];
      const kind = this.kindOf(item);
      const index = items[item * Item.words + Item.index];
      const sent: Motion | Sent = items[item * Item.words + Item.sent];
      if (kind === Kind.change) writer.commitChange(this.rosterOf(item), index, sent);
      else if (kind === Kind.enter) writer.commitEnter(this.rosterOf(item), this.rosterOf(item).newcomers[index]);
      else this.privateValues[index].sent = this.privateValues[index].due;
    }
    for (let item = 0; written !== undefined && item < length; item++) {
      if (this.kindOf(item) !== Kind.change || this.isWritten(item)) continue;
      this.rosterOf(item).hold(items[item * Item.words + Item.index], stream.number, stream.time - stream.elapsed);
    }
    for (const roster of this.stream.rosters) {
      if (roster.newcomers.length > 0) roster.keepNewcomers(({ isSent }) => !isSent);
    }
  }

  private add(kind: Kind, rosterIndex: number, index: number): void {
    const at = this.length++ * Item.words;
    if (at === this.items.length) this.items = grown(this.items, 0);
    const { items } = this;
    items[at + Item.kind] = kind;
    items[at + Item.roster] = rosterIndex;
    items[at + Item.index] = index;
    items[at + Item.sent] = UNWRITTEN;
  }

  private kindOf(item: number): Kind {
    return this.items[item * Item.words + Item.kind];
  }

  private rosterOf(item: number): Roster {
    return this.stream.rosters[this.items[item * Item.words + Item.roster]];
  }

  private slotOf(item: number): number {
    const roster = this.rosterOf(item);
    const index = this.items[item * Item.words + Item.index];
    return this.kindOf(item) === Kind.enter ? roster.newcomers[index].slot : roster.slotOf(index);
  }
}
