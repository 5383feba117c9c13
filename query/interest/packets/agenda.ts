// What is due in the packet in hand, apart from leaves and events: changes, enters and private values.

import { grown } from '../../../storage/base/arrays.js';
import type { View } from '../view.js';
import { Motion } from '../wire/format.js';
import { findDrift, hasNewFields, noteUnchanged } from './catch-up.js';
import { distanceTo } from './distance.js';
import type { PrivateValues } from './private-values.js';
import { Entry, NOT_HELD, type Roster, Timing } from './roster.js';
import type { SectionWriter, Sent } from './section-writer.js';
import type { Stream } from './stream.js';
import { Head } from './tracks.js';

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

  /** Adds the entries of one roster that have changed and that `rates` does not hold back. */
  addChanges(rosterIndex: number, view: View): void {
    const { time, elapsed, rosters, delivery } = this.stream;
    const { rates } = delivery;
    const roster = rosters[rosterIndex];
    const { entries, timings, tracks, length } = roster;
    const { heads } = tracks;
    const drifts = tracks.table.tolerance > 0;
    const longestWait = rates.length > 0 ? rates[0].every : 0;
    roster.mayDiffer = drifts;
    for (let index = 0, entry = 0; index < length; index++, entry += Entry.words) {
      const slot = entries[entry + Entry.slot];
      const isBehind = ((heads[slot * Head.words + Head.version] - entries[entry + Entry.version]) | 0) > 0;
      if (drifts ? !this.needsCorrection(roster, index, isBehind, time, elapsed) : !isBehind) continue;
      const waited = timings === undefined ? longestWait : time - timings[index * Timing.words + Timing.sentAt];
      if (waited < longestWait) {
        // The rates that it has not waited for come first. It is held if it lies beyond any of them.
        let nearest = Infinity;
        for (let at = 0; at < rates.length && waited < rates[at].every; at++) nearest = Math.min(nearest, rates[at].beyond);
        if (distanceTo(view, tracks, slot) > nearest) {
          this.hold(roster, index);
          continue;
        }
      }
      this.add(Kind.change, rosterIndex, index);
    }
  }

  addEnters(rosterIndex: number): void {
    const { newcomers } = this.stream.rosters[rosterIndex];
    for (let index = 0; index < newcomers.length; index++) this.add(Kind.enter, rosterIndex, index);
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
    const { newcomers, timings } = this.rosterOf(item);
    if (kind === Kind.enter) return stream.packetsSince(newcomers[index].heldSince);
    const heldSince = timings?.[index * Timing.words + Timing.heldSince] ?? NOT_HELD;
    return heldSince === NOT_HELD ? 0 : stream.packetsSince(heldSince);
  }

  isWritten(item: number): boolean {
    return this.items[item * Item.words + Item.sent] !== UNWRITTEN;
  }

  write(item: number): void {
    const { writer, items } = this;
    const kind = this.kindOf(item);
    const index = items[item * Item.words + Item.index];
    items[item * Item.words + Item.sent] = kind === Kind.change ? writer.change(this.rosterOf(item), index) : Motion.none;
    if (kind === Kind.enter) writer.enter(this.rosterOf(item), this.rosterOf(item).newcomers[index]);
    else if (kind === Kind.privateValues) writer.privateValues(this.privateValues[index]);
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
      if (kind === Kind.change) writer.commitChange(this.rosterOf(item), index, sent);
      else if (kind === Kind.enter) writer.commitEnter(this.rosterOf(item), this.rosterOf(item).newcomers[index]);
      else this.privateValues[index].sent = this.privateValues[index].due;
    }
    for (let item = 0; written !== undefined && item < length; item++) {
      if (this.kindOf(item) !== Kind.change || this.isWritten(item)) continue;
      this.hold(this.rosterOf(item), items[item * Item.words + Item.index]);
    }
    for (const roster of this.stream.rosters) {
      if (roster.newcomers.length > 0) roster.newcomers = roster.newcomers.filter(({ isSent }) => !isSent);
    }
  }

  /** For a table with a tolerance. An entry that needs nothing counts as up to date. */
  private needsCorrection(roster: Roster, index: number, isBehind: boolean, time: number, elapsed: number): boolean {
    const entry = index * Entry.words;
    if (findDrift(roster, entry, time, elapsed) !== Motion.none || (isBehind && hasNewFields(roster, entry))) return true;
    noteUnchanged(roster, entry);
    if (roster.timings !== undefined) roster.timings[index * Timing.words + Timing.heldSince] = NOT_HELD;
    return false;
  }

  private hold(roster: Roster, index: number): void {
    const { timings } = roster;
    const { stream } = this;
    roster.mayDiffer = true;
    if (timings === undefined || timings[index * Timing.words + Timing.heldSince] !== NOT_HELD) return;
    timings[index * Timing.words + Timing.heldSince] = stream.number;
    timings[index * Timing.words + Timing.correctAt] = stream.time - stream.elapsed;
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
    const { entries, newcomers } = this.rosterOf(item);
    const index = this.items[item * Item.words + Item.index];
    return this.kindOf(item) === Kind.enter ? newcomers[index].slot : entries[index * Entry.words + Entry.slot];
  }
}
