// Most of what is due for an observer with `rates` or `maxBytes` is a circle or a sphere that only moved. Such moves are
// coded, written and committed here in tight loops. Every other change goes on the agenda, which is several times slower.

import { grown } from '../../../storage/base/arrays.js';
import type { Clock } from '../../../storage/entities/clock.js';
import { SECTION_BITS } from '../wire/format.js';
import { Pair } from '../wire/prediction.js';
import type { Agenda } from './agenda.js';
import { BitSet } from './bit-set.js';
import type { DueEntries } from './rates.js';
import { type Roster, Timing } from './roster.js';
import { END_OF_LIST_BITS, type SectionWriter } from './section-writer.js';
import { codeOfCount, codeOfMove, join, lengthOf } from './short-code.js';
import type { Stream } from './stream.js';
import { Head, Track } from './tracks.js';

/** How many bits `BitWriter.unsigned` takes with `Order.small`. */
function bitsOfCount(count: number): number {
  return 1 + 2 * lengthOf(count + 1);
}

/** How many bits lead from one item of a list to the next. Before the first, `from` is -1. */
function bitsOfSkip(from: number, to: number): number {
  return to === from + 1 ? 1 : 1 + bitsOfCount(to - from - 1);
}

export class PacedMoves {
  /** What the moves that `tryToReserve` has accepted will take. */
  reservedBits = 0;
  /** For each move, its entry's index, and the code of its delay and its change. A negated code is not being sent. */
  private indices = new Int32Array(64);
  private codes = new Int32Array(64);
  private length = 0;
  /** For each roster of the stream, where its moves end. */
  private readonly ends: number[] = [];
  private readonly reserved = new BitSet();
  private readonly clock: Clock;
  private stream!: Stream;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  get isEmpty(): boolean {
    return this.length === 0;
  }

  begin(stream: Stream): void {
    this.stream = stream;
    this.length = 0;
  }

  /** Takes the moves among a roster's due entries, and puts the rest on the agenda. Call it for each roster in turn. */
  add(rosterIndex: number, due: DueEntries | undefined, agenda: Agenda): void {
    if (due !== undefined) {
      const roster = this.stream.rosters[rosterIndex];
      const start = this.length;
      if (start + due.length > this.codes.length) {
        this.codes = grown(this.codes, start + due.length);
        this.indices = grown(this.indices, start + due.length);
      }
      const { codes, indices } = this;
      if (roster.tracks.table.hasExactBalls) this.findCodes(roster, due, start);
      else codes.fill(0, start, start + due.length);
      let end = start;
      for (let at = 0; at < due.length; at++) {
        indices[end] = due.indices[at];
        codes[end] = codes[start + at];
        if (codes[end] === 0) agenda.addChange(rosterIndex, indices[end]);
        else end++;
      }
      this.length = end;
    }
    this.ends[rosterIndex] = this.length;
  }

  write(writer: SectionWriter): void {
    const { rosters } = this.stream;
    for (let at = 0, start = 0; start < this.length; start = this.ends[at++]) {
      writer.delayedChanges(rosters[at], this.indices, this.codes, start, this.ends[at]);
    }
  }

  /** For a packet that has no room for them all. From now on, only the moves that are reserved are written. */
  handOver(agenda: Agenda): void {
    this.reservedBits = 0;
    this.reserved.reset(this.length);
    for (let rosterIndex = 0, move = 0; move < this.length; rosterIndex++) {
      for (; move < this.ends[rosterIndex]; move++) {
        agenda.addChange(rosterIndex, this.indices[move], move);
        this.codes[move] = -this.codes[move];
      }
    }
  }

  /** False if the reserved moves would then take more than `room` bits. They are written last, in order. */
  tryToReserve(move: number, rosterIndex: number, room: number): boolean {
    const { indices, codes, reserved } = this;
    const start = rosterIndex === 0 ? 0 : this.ends[rosterIndex - 1];
    const end = this.ends[rosterIndex];
    const before = reserved.before(move, start);
    const after = reserved.from(move, end);
    const indexBefore = before < start ? -1 : indices[before];
    let bits = this.reservedBits + bitsOfSkip(indexBefore, indices[move]) + lengthOf(-codes[move]);
    if (after < end) bits += bitsOfSkip(indices[move], indices[after]) - bitsOfSkip(indexBefore, indices[after]);
    else if (before < start)
      bits += SECTION_BITS + bitsOfCount(this.stream.rosters[rosterIndex].ordinal) + END_OF_LIST_BITS;
    if (bits > room) return false;
    reserved.add(move);
    codes[move] = -codes[move];
    this.reservedBits = bits;
    return true;
  }

  /** Does what `SectionWriter.commitChange` would, for the moves that were written. */
  commit(): void {
    const { rosters } = this.stream;
    for (let at = 0, start = 0; start < this.length; start = this.ends[at++]) {
      this.commitRoster(rosters[at], start, this.ends[at]);
    }
  }

  /** Gives each due entry its code, from `start` on, or 0 if it has no short one. */
  private findCodes({ entries, baselines, timings, tracks, syncedAt }: Roster, due: DueEntries, start: number): void {
    const { codes } = this;
    const { indices, length } = due;
    const { heads } = tracks;
    const { numbers: values, stride } = tracks.values;
    const { numbers: known, stride: pairsLength } = tracks.baselines;
    const is3D = tracks.table.coordinateCount === 3;
    const timeBefore = (this.stream.time - this.stream.elapsed) | 0;
    const synced = this.clock.stampOf(syncedAt) | 0;
    // If the loop called an import, V8 would check the arrays again in every round.
    const [toCode, toCountCode, joinCodes] = [codeOfMove, codeOfCount, join];
    const stampOfTimeZero = (synced - (syncedAt | 0)) | 0;
    for (let at = 0; at < length; at++) {
      const index = indices[at];
      const entry = entries[index];
      const head = Math.imul(entry >> 1, Head.words);
      const timing = Math.imul(index, Timing.length);
      const isHeld = timings[timing | Timing.heldSince] !== Timing.notHeld;
      const heldStamp = (stampOfTimeZero + timings[timing | Timing.syncedAt]) | 0;
      const heldCorrectAt = timings[timing | Timing.correctAt];
      const stamp = isHeld ? heldStamp : synced;
      // As `Roster.delayOf`.
      const correctAt = isHeld ? heldCorrectAt : timeBefore;
      const delay = (timeBefore - correctAt + 1) | 0;
      const delayCode = toCountCode(correctAt === timings[timing | Timing.sentAt] ? 0 : delay);
      let code = 0;
      if ((entry & 1) === 0) code = heads[head | Head.changedBefore] <= stamp ? heads[head | Head.code] : 0;
      else if (heads[head | Head.fieldsChangedAt] <= stamp) {
        const to = (Math.imul(entry >> 1, stride) + Track.pairs) | 0;
        const from = Math.imul(baselines[index], pairsLength);
        const errorX = values[to] - known[from] - known[(from + 1) | 0];
        const errorY = values[(to + 2) | 0] - known[(from + 2) | 0] - known[(from + 3) | 0];
        const errorZ = values[(to + 4) | 0] - known[(from + 4) | 0] - known[(from + 5) | 0];
        code = toCode(errorX, errorY, is3D ? errorZ : 0, is3D);
      }
      codes[(start + at) | 0] = joinCodes(delayCode, code);
    }
  }

  private commitRoster(roster: Roster, start: number, end: number): void {
    const { indices, codes } = this;
    const { entries, baselines, timings, tracks } = roster;
    const { numbers: values, stride } = tracks.values;
    const { numbers: known, stride: pairsLength } = tracks.baselines;
    const time = this.stream.time | 0;
    for (let move = start; move < end; move++) {
      if (codes[move] < 0) continue;
      const index = indices[move];
      // As `Roster.noteSent`.
      timings[Math.imul(index, Timing.length) | Timing.sentAt] = time;
      timings[Math.imul(index, Timing.length) | Timing.heldSince] = Timing.notHeld;
      if ((entries[index] & 1) === 0) continue;
      const pairs = (Math.imul(entries[index] >> 1, stride) + Track.pairs) | 0;
      const baseline = Math.imul(baselines[index], pairsLength);
      let isInStep = true;
      for (let offset = 0; offset < pairsLength; offset = (offset + Pair.length) | 0) {
        const steps = values[(pairs + offset) | 0];
        if (Number.isNaN(steps)) continue;
        const moved = steps - known[(baseline + offset) | 0];
        known[(baseline + offset) | 0] = steps;
        known[(baseline + offset + 1) | 0] = moved;
        if (moved !== values[(pairs + offset + 1) | 0]) isInStep = false;
      }
      if (isInStep) roster.freeBaseline(index);
    }
  }
}
