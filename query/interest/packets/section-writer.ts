// Writes the sections of one packet. Items of one kind and table that follow each other share a section.

import { Motion, Order, SECTION_BITS, Section } from '../wire/format.js';
import { type BitWriter, CHUNK_BITS } from './bit-writer.js';
import { findChange, noteChange, noteUnchanged, writeChange } from './catch-up.js';
import type { PrivateValues } from './private-values.js';
import { Entry, LEAVING, type Newcomer, NOT_HELD, type Roster, Timing } from './roster.js';
import type { Stream } from './stream.js';
import { Code, Head, Track, VERSION_STEP } from './tracks.js';
import { writeColumns } from './wire-table.js';

/** A zero bit and a skip of 0, which no item has. */
const END_OF_LIST = 0b10;
export const END_OF_LIST_BITS = 2;
/** The most that the skip and the shared code of one entry take. */
const MOST_SHARED_BYTES = 24;

/** What was written for a change, if it is not a `Motion`. */
export const enum Sent {
  nothing = -1,
  sharedCode = -2,
}

export class SectionWriter {
  readonly out: BitWriter;
  private stream!: Stream;
  private isInList = false;
  /** The list that the next item may join. */
  private section = Section.end;
  private roster: Roster | undefined = undefined;
  /** The index after that of the list's last item. */
  private next = 0;
  private lastId = 0;
  private readonly anchor = new Float64Array(3);
  /** What `rewind` goes back to. */
  private markedPosition = 0;
  private wasInList = false;
  private readonly describedSinceMark: { roster: Roster; columnsBefore: number }[] = [];

  constructor(out: BitWriter) {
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
    if (this.describedSinceMark.length > 0) this.describedSinceMark.length = 0;
  }

  /** Takes back what was written since `mark`. */
  rewind(): void {
    this.out.seek(this.markedPosition);
    this.isInList = this.wasInList;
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
    const { entries } = roster;
    const indices: number[] = [];
    for (let index = 0; indices.length < roster.leaverCount; index++) {
      if (entries[index * Entry.words + Entry.baseline] !== LEAVING) continue;
      this.mark();
      this.beginItem(Section.leaves, roster, index);
      this.out.bits(entries[index * Entry.words + Entry.version], 1);
      if (this.out.position > limit) {
        this.rewind();
        break;
      }
      indices.push(index);
    }
    this.endList();
    roster.remove(indices);
  }

  /** Writes and commits every change in a table with no tolerance, for an observer with no rates or budget. */
  allChanges(roster: Roster): void {
    const { entries, length } = roster;
    const { heads } = roster.tracks;
    for (let index = 0; index < length; index++) {
      const entry = index * Entry.words;
      const version = heads[entries[entry + Entry.slot] * Head.words + Head.version];
      if (((version - entries[entry + Entry.version]) | 0) <= 0) continue;
      this.commitChange(roster, index, this.change(roster, index));
      if (this.roster === roster) index = this.copySharedCodes(roster, index + 1) - 1;
    }
  }

  /** Writes an entry's change, and leaves the roster as it is until `commitChange`. */
  change(roster: Roster, index: number): Motion | Sent {
    const { out, stream } = this;
    const { entries, tracks } = roster;
    const entry = index * Entry.words;
    const slot = entries[entry + Entry.slot];
    const code = tracks.heads[slot * Head.words + Head.code];
    const behind = (tracks.heads[slot * Head.words + Head.version] - entries[entry + Entry.version]) | 0;
    if (behind === VERSION_STEP && code !== 0) {
      this.beginChange(roster, index);
      if (code > 0) out.wide(code ^ (1 << (31 - Math.clz32(code))), 31 - Math.clz32(code));
      for (let at = slot * Code.longChunks, rest = -code; rest > 0; rest -= CHUNK_BITS) {
        out.bits(tracks.longCodes[at++], Math.min(rest, CHUNK_BITS));
      }
      return Sent.sharedCode;
    }
    findChange(roster, entry, stream.time, stream.elapsed);
    if (tracks.change.isEmpty) return Sent.nothing;
    this.beginChange(roster, index);
    writeChange(out, roster, entry, this.anchor);
    return tracks.change.motion;
  }

  commitChange(roster: Roster, index: number, sent: Motion | Sent): void {
    if (sent === Sent.nothing || sent === Sent.sharedCode) noteUnchanged(roster, index * Entry.words);
    else noteChange(roster, index * Entry.words, sent, this.stream.time);
    roster.noteSent(index, this.stream.time);
  }

  /** Writes a newcomer with its private values, and leaves the roster as it is until `commitEnter`. */
  enter(roster: Roster, { id, slot }: Newcomer): void {
    const { out } = this;
    const { change, table, values } = roster.tracks;
    if (roster.describedColumns < 0) {
      this.beginDescription(Section.table, roster, 0);
      table.writeDescription(out);
    }
    if (this.roster !== roster || this.section !== Section.enters) this.beginList(Section.enters, roster);
    out.bits(id < this.lastId ? 0b11 : 0b01, 2);
    out.unsigned(Math.abs(id - this.lastId), Order.id);
    this.lastId = id;
    change.take(values.numbers, slot * values.stride + Track.pairs, roster.tracks.blobsOf(slot));
    change.writeWhole(out, table, this.anchor);
    const secrets = this.stream.privateValues.get(id);
    if (secrets?.isDue) this.privateValues(secrets);
  }

  commitEnter(roster: Roster, newcomer: Newcomer): void {
    this.commitChange(roster, roster.admit(newcomer), Motion.stop);
    const secrets = this.stream.privateValues.get(newcomer.id);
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

  /** The usual case. It goes on with the open list, and returns the index of the first entry that needs more. */
  private copySharedCodes({ entries, length, tracks }: Roster, from: number): number {
    const { out } = this;
    const { heads, longCodes } = tracks;
    out.reserve((length - from) * MOST_SHARED_BYTES);
    const { words } = out;
    let at = out.length >> 2;
    let used = ((out.length & 3) << 3) | out.pendingBits;
    let word = words[at] & (((1 << used) - 1) | 0);
    let next = this.next | 0;
    let index = from | 0;
    for (let entry = (from * Entry.words) | 0; index < length; index++, entry = (entry + Entry.words) | 0) {
      const slot = entries[entry + Entry.slot];
      const head = (slot * Head.words) | 0;
      const version = heads[head + Head.version];
      const code = heads[(head + Head.code) | 0];
      const behind = (version - entries[(entry + Entry.version) | 0]) | 0;
      if (behind !== VERSION_STEP || code === 0 || index !== next) {
        if (behind <= 0) continue;
        break;
      }
      entries[(entry + Entry.version) | 0] = version;
      next = (next + 1) | 0;
      // The first part is the bit that says that nothing was skipped, with the code if that is short.
      let count = code > 0 ? 32 - Math.clz32(code) : 1;
      let bits = code > 0 ? ((code << 1) ^ (1 << count)) | 1 : 1;
      for (let rest = -code | 0, chunk = (slot * Code.longChunks) | 0; ; rest = (rest - CHUNK_BITS) | 0) {
        word |= bits << used;
        words[at] = word;
        const total = (used + count) | 0;
        // With no branch: once the word is full, go on with the bits that did not fit.
        const isFull = -(total >> 5) | 0;
        word = (word & ~isFull) | ((bits >> 1) >> (31 - used));
        at = (at - isFull) | 0;
        used = total & 31;
        if (rest <= 0) break;
        count = Math.min(rest, CHUNK_BITS);
        bits = longCodes[chunk++];
      }
    }
    words[at] = word;
    out.seek(at * 32 + used);
    this.next = next;
    return index;
  }

  private beginChange(roster: Roster, index: number): void {
    const { timings } = roster;
    this.beginItem(timings === undefined ? Section.changes : Section.delayedChanges, roster, index);
    if (timings === undefined) return;
    const { time, elapsed } = this.stream;
    const isHeld = timings[index * Timing.words + Timing.heldSince] !== NOT_HELD;
    this.out.unsigned(isHeld ? time - elapsed - timings[index * Timing.words + Timing.correctAt] : 0, Order.small);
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
