// What is due in the packet in hand, apart from leaves, moves and events: other changes, enters and private values.

import { grown } from '../../../storage/base/arrays.js';
import type { View } from '../view.js';
import { Motion } from '../wire/format.js';
import { distanceTo } from './distance.js';
import { Baseline } from './layout.js';
import type { PrivateValues, Secrets } from './private-values.js';
import type { Ranking } from './ranking.js';
import type { Roster } from './roster.js';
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

export const enum ItemKind {
  change,
  enter,
  privateValues,
}

/** Names an item in a way that lasts from one packet to the next. */
export interface ItemName {
  readonly kind: ItemKind;
  readonly id: number;
}

const UNWRITTEN = -2;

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
    this.add(ItemKind.change, rosterIndex, index);
  }

  addEnters(rosterIndex: number): void {
    const roster = this.stream.rosters[rosterIndex];
    // In the order of the ids, a packet says nothing of how the world is laid out.
    if (roster.newcomers.length > 1) roster.newcomers = roster.newcomers.toSorted((a, b) => a.id - b.id);
    for (let index = 0; index < roster.newcomers.length; index++) this.add(ItemKind.enter, rosterIndex, index);
  }

  /** Those of a newcomer are left out, since they go with its enter. */
  addPrivateValues({ byId }: Secrets): void {
    const newcomers = new Set<number>();
    for (const roster of this.stream.rosters)
      for (const { id } of roster.newcomers) if (byId.has(id)) newcomers.add(id);
    for (const values of byId.values()) {
      if (values.isDue && !newcomers.has(values.id))
        this.add(ItemKind.privateValues, 0, this.privateValues.push(values) - 1);
    }
  }

  /** Adds an item of an earlier packet, if it is still due. Its entity is not among the leavers, so it may overtake them. */
  addAgain({ kind, id }: ItemName): void {
    const { rosters, secrets } = this.stream;
    rosters.forEach((roster, rosterIndex) => {
      const index =
        kind === ItemKind.enter ? roster.newcomers.findIndex((newcomer) => newcomer.id === id) : roster.indexOf(id);
      if (index < 0 || !roster.isPaced) return;
      const values = secrets?.dueOf(id);
      if (kind !== ItemKind.privateValues) this.add(kind, rosterIndex, index);
      else if (values !== undefined) this.add(kind, 0, this.privateValues.push(values) - 1);
    });
  }

  nameOf(item: number): ItemName {
    const kind = this.kindOf(item);
    const index = this.items[item * Item.words + Item.index];
    if (kind === ItemKind.privateValues) return { kind, id: this.privateValues[index].id };
    const roster = this.rosterOf(item);
    return {
      kind,
      id: kind === ItemKind.enter ? roster.newcomers[index].id : roster.tracks.idOf(roster.trackOf(index)),
    };
  }

  /** Ranks each item as `first` plus its number. */
  rank(view: View, ranking: Ranking, first: number): void {
    const { items, stream } = this;
    for (let item = 0, at = 0; item < this.length; item++, at += Item.words) {
      const index = items[at + Item.index];
      if (items[at + Item.kind] === ItemKind.privateValues) {
        const { id, heldSince } = this.privateValues[index];
        ranking.addOwn(first + item, id, stream.packetsSince(heldSince));
        continue;
      }
      const roster = stream.rosters[items[at + Item.roster]];
      const { tracks, newcomers } = roster;
      const isEnter = items[at + Item.kind] === ItemKind.enter;
      const track = isEnter ? newcomers[index].track : roster.trackOf(index);
      const wait = stream.packetsSince(
        isEnter ? newcomers[index].heldSince : roster.timingOf(index, Baseline.heldSince),
      );
      if (!isEnter && roster.isUrgent(index)) ranking.addOwn(first + item, tracks.idOf(track), wait);
      else ranking.add(first + item, tracks.idOf(track), wait, distanceTo(view, tracks, track));
    }
  }

  isWritten(item: number): boolean {
    return this.items[item * Item.words + Item.sent] !== UNWRITTEN;
  }

  write(item: number): void {
    const { writer, items } = this;
    const kind = this.kindOf(item);
    const index = items[item * Item.words + Item.index];
    items[item * Item.words + Item.sent] =
      kind === ItemKind.change ? writer.change(this.rosterOf(item), index) : Motion.none;
    if (kind === ItemKind.enter) writer.enter(this.rosterOf(item), this.rosterOf(item).newcomers[index]);
    else if (kind === ItemKind.privateValues) writer.privateValues(this.privateValues[index]);
  }

  /** For an item that the writer has taken back. */
  unwrite(item: number): void {
    this.items[item * Item.words + Item.sent] = UNWRITTEN;
  }

  /** Records what the replica will have. Newcomers join their roster in the order of `written`. */
  commit(written: readonly number[] | undefined): void {
    const { items, writer, length } = this;
    for (let at = 0, count = written?.length ?? length; at < count; at++) {
      const item = written === undefined ? at : written[at];
      const kind = this.kindOf(item);
      const index = items[item * Item.words + Item.index];
      const sent: Motion | Sent = items[item * Item.words + Item.sent];
      if (kind === ItemKind.change) writer.commitChange(this.rosterOf(item), index, sent);
      else if (kind === ItemKind.enter) writer.commitEnter(this.rosterOf(item), this.rosterOf(item).newcomers[index]);
      else this.privateValues[index].sent = this.privateValues[index].due;
    }
    for (let item = 0; written !== undefined && item < length; item++) {
      if (this.kindOf(item) === ItemKind.change && !this.isWritten(item)) this.rosterOf(item).hasHeld = true;
    }
    for (const roster of this.stream.rosters) {
      if (roster.newcomers.length > 0) roster.keepNewcomers(({ isSent }) => !isSent);
    }
  }

  private add(kind: ItemKind, rosterIndex: number, index: number): void {
    const at = this.length++ * Item.words;
    if (at === this.items.length) this.items = grown(this.items, 0);
    const { items } = this;
    items[at + Item.kind] = kind;
    items[at + Item.roster] = rosterIndex;
    items[at + Item.index] = index;
    items[at + Item.sent] = UNWRITTEN;
  }

  private kindOf(item: number): ItemKind {
    return this.items[item * Item.words + Item.kind];
  }

  private rosterOf(item: number): Roster {
    return this.stream.rosters[this.items[item * Item.words + Item.roster]];
  }
}
