// Writes the sections of one packet. Items of one kind and table that follow each other share a section.

import type { Clock } from '../../../storage/entities/clock.js';
import type { Spaces } from '../../../storage/space/spaces.js';
import { Motion, Order, SECTION_BITS, Section } from '../wire/format.js';
import { type BitWriter, Chunk } from './bit-writer.js';
import { findChange, noteChange, writeChange } from './catch-up.js';
import type { PrivateValues } from './private-values.js';
import { Mark, type Newcomer, type Roster } from './roster.js';
import { copySharedCodes } from './shared-codes.js';
import { Code, codeOfSkip, lengthOf } from './short-code.js';
import type { Stream } from './stream.js';
import { Head, Track } from './tracks.js';
import { writeColumns } from './wire-table.js';

/** A zero bit and a skip of 0, which no item has. */
const END_OF_LIST = 0b10;
export const END_OF_LIST_BITS = 2;

/** What was written for a change, if it is not a `Motion`. */
export const enum Sent {
  nothing = -1,
  sharedCode = -2,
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
  private readonly anchor = new Float64Array(3);
  /** Scratch for `delayedChanges`. */
  private parts = new Int32Array(128);
  /** What `rewind` goes back to. */
  private markedPosition = 0;
  private wasInList = false;
  private markedSpace = 0;
  private readonly describedSinceMark: { roster: Roster; columnsBefore: number }[] = [];

  constructor(out: BitWriter, clock: Clock, spaces: Spaces) {
    this.spaces = spaces;
    this.clock = clock;
    this.out = out;
  }

  begin(stream: Stream): void {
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
    for (const index of roster.leavers) {
      this.mark();
      this.beginItem(Section.leaves, roster, index);
      this.out.flag(roster.baselines[index] === Mark.despawned);
      if (this.out.position > limit) {
        this.rewind();
        break;
      }
      count++;
    }
    this.endList();
    roster.removeLeavers(count);
  }

  /** Writes and commits every change in a table with no tolerance, for an observer with no rates or budget. */
  allChanges(roster: Roster): void {
    const { entries, length } = roster;
    const { heads } = roster.tracks;
    const synced = this.clock.stampOf(roster.syncedAt);
    for (let index = 0; index < length; index++) {
      if (heads[(entries[index] >> 1) * Head.words + Head.changedAt] <= synced) continue;
      this.commitChange(roster, index, this.change(roster, index));
      if (this.roster !== roster || this.next !== index + 1) continue;
      this.next = copySharedCodes(this.out, roster, index + 1, synced);
      index = this.next - 1;
    }
  }

  /** Writes an entry's change, and leaves the roster as it is until `commitChange`. */
  change(roster: Roster, index: number): Motion | Sent {
    const { out, stream } = this;
    const { tracks } = roster;
    const slot = roster.slotOf(index);
    const code = tracks.heads[slot * Head.words + Head.code];
    const stamp = roster.knownStamp(index, this.clock);
    const isInStep = (roster.entries[index] & 1) === 0 && tracks.heads[slot * Head.words + Head.changedBefore] <= stamp;
    if (isInStep && code !== 0) {
      this.shortChange(roster, index, Math.max(code, Code.empty));
      for (let at = slot * Code.longChunks, rest = -code; rest > 0; rest -= Chunk.bits) {
        out.bits(tracks.longCodes[at++], Math.min(rest, Chunk.bits));
      }
      return Sent.sharedCode;
    }
    findChange(roster, index, stamp, stream.time, stream.elapsed);
    if (tracks.change.isEmpty) return Sent.nothing;
    if (tracks.change.motion === Motion.teleport) this.nameSpace(tracks.whereabouts.spaceOf(slot));
    this.shortChange(roster, index, Code.empty);
    writeChange(out, roster, index, this.anchor);
    return tracks.change.motion;
  }

  /** Writes the entries from `start` to `end` whose code is positive. Their indices ascend, and each code has a delay. */
  delayedChanges(roster: Roster, indices: Int32Array, codes: Int32Array, start: number, end: number): void {
    if (2 * (end - start) > this.parts.length) this.parts = new Int32Array(4 * (end - start));
    const { parts } = this;
    let count = 0;
    let next = -1;
    // A budget has counted on a list of its own.
    this.endList();
    for (let at = start; at < end; at++) {
      if (codes[at] < 0) continue;
      const skip = next < 0 ? 0 : codeOfSkip(indices[at] - next);
      if (skip === 0) {
        this.out.codes(parts, count);
        count = 0;
        this.beginItem(Section.delayedChanges, roster, indices[at]);
      } else parts[count++] = skip;
      parts[count++] = codes[at];
      this.next = next = indices[at] + 1;
    }
    this.out.codes(parts, count);
  }

  /** Begins a change, with a short code that is all of it, or with `Code.empty`. */
  private shortChange(roster: Roster, index: number, code: number): void {
    const { out, stream } = this;
    const length = lengthOf(code);
    this.beginItem(roster.isPaced ? Section.delayedChanges : Section.changes, roster, index);
    if (roster.isPaced) out.unsigned(roster.delayOf(index, stream.time - stream.elapsed), Order.small);
    if (length <= Chunk.bits) out.bits(code ^ (1 << length), length);
    else out.wide(code ^ (1 << length), length);
  }

  commitChange(roster: Roster, index: number, sent: Motion | Sent): void {
    if (sent !== Sent.nothing && sent !== Sent.sharedCode) noteChange(roster, index, sent, this.stream.time);
    if (sent === Sent.nothing) roster.stopHolding(index);
    else roster.noteSent(index, this.stream.time);
  }

  /** Writes a newcomer with its private values, and leaves the roster as it is until `commitEnter`. */
  enter(roster: Roster, { id, slot }: Newcomer): void {
    const { out } = this;
    const { change, table, values } = roster.tracks;
    if (roster.describedColumns < 0) {
      this.beginDescription(Section.table, roster, 0);
      table.writeDescription(out);
    }
    this.nameSpace(roster.tracks.whereabouts.spaceOf(slot));
    if (this.roster !== roster || this.section !== Section.enters) this.beginList(Section.enters, roster);
    out.bits(id < this.lastId ? 0b11 : 0b01, 2);
    out.unsigned(Math.abs(id - this.lastId), Order.id);
    this.lastId = id;
    change.take(values.numbers, slot * values.stride + Track.pairs, roster.tracks.blobsOf(slot));
    change.writeWhole(out, table, this.anchor);
    const secrets = this.stream.hasPrivateValues ? this.stream.privateValues.get(id) : undefined;
    if (secrets?.isDue) this.privateValues(secrets);
  }

  commitEnter(roster: Roster, newcomer: Newcomer): void {
    this.commitChange(roster, roster.admit(newcomer), Motion.stop);
    const secrets = this.stream.hasPrivateValues ? this.stream.privateValues.get(newcomer.id) : undefined;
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
    this.lastId = this.anchor[0] = this.anchor[1] = this.anchor[2] = 0;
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
