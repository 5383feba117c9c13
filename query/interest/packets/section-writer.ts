// Writes the sections of one packet. Items of one kind and table that follow each other share a section.

import type { Clock } from '../../../storage/entities/clock.js';
import type { Spaces } from '../../../storage/space/spaces.js';
import { Motion, Order, SECTION_BITS, Section } from '../wire/format.js';
import type { BitWriter } from './bit-writer.js';
import { findChange, noteChange, noteEnter, writeChange } from './catch-up.js';
import { Baseline, Desk, ITEM_WORDS, Move, Track } from './layout.js';
import { type PacketMemory, Room } from './memory.js';
import type { PrivateValues } from './private-values.js';
import { readReferences } from './references.js';
import type { Newcomer, Roster } from './roster.js';
import type { Stream } from './stream.js';
import { writeColumns } from './wire-table.js';

/** A zero bit and a skip of 0, which no item has. */
const END_OF_LIST = 0b10;
export const END_OF_LIST_BITS = 2;

/** The most that one column takes in an absolute change. */
const COLUMN_WORDS = 3;

/** What was written for a change, if it is not a `Motion`. */
export const enum Sent {
  nothing = -1,
}

export class SectionWriter {
  readonly out: BitWriter;
  private readonly clock: Clock;
  private readonly spaces: Spaces;
  private stream!: Stream;
  private isInList = false;
  /** The list that the next item may join. */
  private section = Section.end;
  private roster: Roster | undefined = undefined;
  /** The index after that of the list's last item. */
  private next = 0;
  private lastId = 0;
  private readonly memory: PacketMemory;
  /** Where the kernels write their items. */
  private readonly items: Room;
  /** What `rewind` goes back to. */
  private markedPosition = 0;
  private wasInList = false;
  private markedSpace = 0;
  private readonly describedSinceMark: { roster: Roster; columnsBefore: number }[] = [];

  constructor(out: BitWriter, clock: Clock, spaces: Spaces, memory: PacketMemory) {
    this.memory = memory;
    this.items = new Room(memory);
    this.spaces = spaces;
    this.clock = clock;
    this.out = out;
  }

  begin(stream: Stream): void {
    const { i32 } = this.memory;
    i32[Desk.timing + Baseline.sentAt] = i32[Desk.timing + Baseline.correctAt] = stream.time;
    i32[Desk.timing + Baseline.heldSince] = stream.number + 1;
    i32[Desk.timing + Baseline.syncedAt] = this.clock.now;
    this.stream = stream;
    this.isInList = false;
    this.roster = undefined;
    this.mark();
  }

  mark(): void {
    this.markedPosition = this.out.position;
    this.wasInList = this.isInList;
    this.markedSpace = this.stream.space;
    if (this.describedSinceMark.length > 0) this.describedSinceMark.length = 0;
  }

  /** Takes back what was written since `mark`. */
  rewind(): void {
    this.out.seek(this.markedPosition);
    this.isInList = this.wasInList;
    this.stream.space = this.markedSpace;
    this.roster = undefined;
    for (const { roster, columnsBefore } of this.describedSinceMark.splice(0).reverse()) {
      roster.describedColumns = columnsBefore;
    }
  }

  endList(): void {
    if (this.isInList) this.out.bits(END_OF_LIST, END_OF_LIST_BITS);
    this.isInList = false;
    this.roster = undefined;
  }

  /** Writes and removes a roster's leavers, as long as the packet stays within `limit` bits. */
  leaves(roster: Roster, limit: number): void {
    let count = 0;
    for (const { index, wasDespawned } of roster.leavers) {
      this.mark();
      this.beginItem(Section.leaves, roster, index);
      this.out.flag(wasDespawned);
      if (this.out.position > limit) {
        this.rewind();
        break;
      }
      count++;
    }
    this.endList();
    roster.removeLeavers(count);
  }

  /** Writes and commits every change of a roster with no baselines. The `unshared` entries have stale references. */
  allChanges(roster: Roster, unshared: readonly number[]): void {
    let start = 0;
    for (let at = 0; at < unshared.length; start = unshared[at++] + 1) {
      this.changesBetween(roster, start, unshared[at]);
      this.unsharedChange(roster, unshared[at]);
    }
    this.changesBetween(roster, start, roster.length);
  }

  private changesBetween(roster: Roster, start: number, end: number): void {
    const { entries, tracks } = roster;
    const synced = this.clock.stampOf(roster.syncedAt);
    const items = this.items.reserve((end + 1) * ITEM_WORDS + tracks.table.columns.length * COLUMN_WORDS);
    const { kernels } = this.memory;
    for (let from = start; from < end; ) {
      const found = kernels.findShared(tracks.plan.address, entries, from, end, synced);
      if (found === end) return;
      if (found >= 0) {
        this.beginChange(roster, found);
        from = kernels.writeShared(tracks.plan.address, entries, found, end, synced, items, this.out.bitsInWord);
        this.copyItems(items);
        roster.laggingCount += this.memory.i32[Desk.laggingCount];
        continue;
      }
      this.unsharedChange(roster, ~found);
      from = ~found + 1;
    }
  }

  private unsharedChange(roster: Roster, index: number): void {
    const changedBefore = roster.tracks.stampOf(roster.trackOf(index), Track.changedBefore);
    if (changedBefore > this.clock.stampOf(roster.syncedAt)) roster.laggingCount++;
    this.commitChange(roster, index, this.change(roster, index));
  }

  /** Writes an entry's change, and leaves the roster as it is until `commitChange`. */
  change(roster: Roster, index: number): Motion | Sent {
    const { out, stream } = this;
    const { change, whereabouts } = roster.tracks;
    findChange(roster, index, roster.knownStamp(index, this.clock), stream.time, stream.elapsed);
    if (change.isEmpty) return Sent.nothing;
    if (change.motion === Motion.teleport) this.nameSpace(whereabouts.spaceOf(roster.trackOf(index)));
    this.beginChange(roster, index);
    if (roster.isPaced) out.unsigned(roster.delayOf(index, stream.time - stream.elapsed), Order.small);
    writeChange(out, roster);
    return change.motion;
  }

  /** Writes and commits `count` `Move`s. */
  moves(roster: Roster, moves: number, count: number): void {
    const items = this.items.reserve((count + 1) * ITEM_WORDS);
    // Their bits were reserved for a list of their own.
    this.endList();
    this.beginChange(roster, this.memory.i32[moves + Move.index]);
    this.memory.kernels.sendMoves(
      roster.tracks.plan.address,
      roster.baselines,
      moves,
      count,
      items,
      this.out.bitsInWord,
    );
    this.copyItems(items);
  }

  commitChange(roster: Roster, index: number, sent: Motion | Sent): void {
    if (sent !== Sent.nothing) noteChange(roster, index, roster.knownStamp(index, this.clock), sent, this.stream.time);
    roster.noteCorrect(index, sent !== Sent.nothing);
  }

  /** Writes a newcomer with its private values, and leaves the roster as it is until `commitEnter`. */
  enter(roster: Roster, { id, track }: Newcomer): void {
    const { out } = this;
    const { change, table } = roster.tracks;
    if (roster.describedColumns < 0) {
      this.beginDescription(Section.table, roster, 0);
      table.writeDescription(out);
    }
    this.nameSpace(roster.tracks.whereabouts.spaceOf(track));
    if (this.roster !== roster || this.section !== Section.enters) this.beginList(Section.enters, roster);
    out.bits(id < this.lastId ? 0b11 : 0b01, 2);
    out.unsigned(Math.abs(id - this.lastId), Order.id);
    this.lastId = id;
    roster.tracks.read(track);
    readReferences(roster.tracks, track);
    change.writeWhole(out, table, this.memory);
    const secrets = this.stream.secrets?.dueOf(id);
    if (secrets !== undefined) this.privateValues(secrets);
  }

  commitEnter(roster: Roster, newcomer: Newcomer): void {
    const index = roster.admit(newcomer);
    noteEnter(roster, index, this.stream.time);
    roster.noteCorrect(index, true);
    const secrets = this.stream.secrets?.dueOf(newcomer.id);
    if (secrets !== undefined) secrets.sent = secrets.due;
  }

  /** Even the names of private fields go only to a replica that gets their values. */
  privateValues(values: PrivateValues): void {
    const roster = this.stream.rosterOf(values.tracks);
    const { length } = values.due;
    if (length > roster.describedColumns) {
      this.beginDescription(Section.privateColumns, roster, length);
      writeColumns(this.out, values.tracks.table.privateColumns.slice(0, length));
    }
    this.beginSection(Section.privateValues);
    values.write(this.out);
  }

  event(bytes: Uint8Array): void {
    this.beginSection(Section.event);
    this.out.align();
    this.out.append(bytes);
  }

  lostEvents(count: number): void {
    this.beginSection(Section.lostEvents);
    this.out.unsigned(count, Order.value);
  }

  /** Copies the changes that a kernel has just written. */
  private copyItems(items: number): void {
    const { i32 } = this.memory;
    this.out.copyBits(i32, items, i32[Desk.position]);
    this.next = i32[Desk.nextIndex];
  }

  private beginChange(roster: Roster, index: number): void {
    this.beginItem(roster.isPaced ? Section.delayedChanges : Section.changes, roster, index);
  }

  /** Makes the replica put the next enter or teleport in that space. An entity with no place has the empty name. */
  private nameSpace(id: number): void {
    if (id === this.stream.space) return;
    const space = this.spaces.withId(id);
    this.stream.space = id;
    this.beginSection(Section.space);
    this.out.string(space === undefined || space.isHidden ? '' : space.name);
  }

  /** Names an entry by how many lie between it and the last, going round the end of the roster. */
  private beginItem(section: Section, roster: Roster, index: number): void {
    if (this.roster !== roster || this.section !== section) this.beginList(section, roster);
    const skipped = index >= this.next ? index - this.next : index - this.next + roster.length;
    this.out.flag(skipped === 0);
    if (skipped > 0) this.out.unsigned(skipped, Order.small);
    this.next = index + 1;
  }

  private beginList(section: Section, roster: Roster): void {
    this.beginSection(section);
    this.out.unsigned(roster.ordinal, Order.small);
    this.isInList = true;
    this.section = section;
    this.roster = roster;
    this.next = 0;
    this.lastId = 0;
    for (let axis = 0; axis < 3; axis++) this.memory.f64[Desk.anchor / 2 + axis] = 0;
  }

  private beginDescription(section: Section, roster: Roster, privateColumns: number): void {
    this.describedSinceMark.push({ roster, columnsBefore: roster.describedColumns });
    roster.describedColumns = privateColumns;
    this.beginSection(section);
    this.out.unsigned(roster.ordinal, Order.small);
  }

  private beginSection(section: Section): void {
    this.endList();
    this.out.bits(section, SECTION_BITS);
  }
}
