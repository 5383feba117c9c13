// Most of what is due for an observer with `rates` or `maxBytes` is a circle or a sphere that only moved. Such moves are
// coded, written and committed here in tight loops. Every other change goes on the agenda, which is several times slower.

import { grown } from '../../../storage/base/arrays.js';
import type { Clock } from '../../../storage/entities/clock.js';
import { Pair } from '../wire/prediction.js';
import type { Agenda } from './agenda.js';
import type { DueEntries } from './rates.js';
import { type Roster, Timing } from './roster.js';
import type { SectionWriter } from './section-writer.js';
import { Code, codeOfCount, codeOfMove2, codeOfMove3, join, lengthOf } from './short-code.js';
import type { Stream } from './stream.js';
import { Head, Track } from './tracks.js';

/** The most that the start and the end of one table's list take. */
const MOST_LIST_BITS = 40;

/** The most bits that say how many entries are skipped, if `count` of `total` entries are sent in order. */
function mostSkipBits(count: number, total: number): number {
  return count * (2 + 2 * Math.log2(total / count));
}

export class PacedMoves {
  /** The most that the moves which `tryToReserve` has accepted will take. */
  reservedBits = 0;
  /** For each move, its entry's index, and the code of its delay and its change. A negated code is not being sent. */
  private indices = new Int32Array(64);
  private codes = new Int32Array(64);
  private length = 0;
  /** For each roster of the stream, where its moves end. */
  private readonly ends: number[] = [];
  /** Of the reserved moves: how many, their bits without the skips, and the rosters that they are in. */
  private reservedCount = 0;
  private reservedCodeBits = 0;
  private readonly reservedRosters = new Set<Roster>();
  private entryCount = 0;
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
      const { tolerance, archetype } = roster.tracks.table;
      const start = this.length;
      if (start + due.length > this.codes.length) {
        this.codes = grown(this.codes, start + due.length);
        this.indices = grown(this.indices, start + due.length);
      }
      const { codes, indices } = this;
      if (tolerance === 0 && !archetype.isBox) this.findCodes(roster, due, start);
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
    this.reservedBits = this.reservedCount = this.reservedCodeBits = 0;
    this.reservedRosters.clear();
    this.entryCount = this.stream.rosters.reduce((sum, { length }) => sum + length, 0);
    for (let rosterIndex = 0, move = 0; move < this.length; rosterIndex++) {
      for (; move < this.ends[rosterIndex]; move++) {
        agenda.addChange(rosterIndex, this.indices[move], move);
        this.codes[move] = -this.codes[move];
      }
    }
  }

  /** False if the reserved moves might then take more than `room` bits. Written together, in order, they are shortest. */
  tryToReserve(move: number, roster: Roster, room: number): boolean {
    const listBits = this.reservedRosters.has(roster) ? 0 : MOST_LIST_BITS;
    const codeBits = this.reservedCodeBits + listBits + lengthOf(-this.codes[move]);
    const bits = codeBits + mostSkipBits(this.reservedCount + 1, this.entryCount);
    if (bits > room) return false;
    if (listBits > 0) this.reservedRosters.add(roster);
    this.codes[move] = -this.codes[move];
    this.reservedCount++;
    this.reservedCodeBits = codeBits;
    this.reservedBits = Math.ceil(bits);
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
    const stampOfTimeZero = (synced - (syncedAt | 0)) | 0;
    for (let at = 0; at < length; at++) {
      const index = indices[at];
      const entry = entries[index];
      const head = Math.imul(entry >> 1, Head.words);
      const timing = Math.imul(index, Timing.length);
      const isHeld = timings[timing | Timing.heldSince] !== Timing.notHeld;
      const stamp = isHeld ? (stampOfTimeZero + timings[timing | Timing.syncedAt]) | 0 : synced;
      const delay = isHeld ? codeOfCount((timeBefore - timings[timing | Timing.correctAt]) | 0) : Code.zero;
      let code = 0;
      if ((entry & 1) === 0) code = heads[head | Head.changedBefore] <= stamp ? heads[head | Head.code] : 0;
      else if (heads[head | Head.fieldsChangedAt] <= stamp) {
        const to = (Math.imul(entry >> 1, stride) + Track.pairs) | 0;
        const from = Math.imul(baselines[index], pairsLength);
        const errorX = values[to] - known[from] - known[(from + 1) | 0];
        const errorY = values[(to + 2) | 0] - known[(from + 2) | 0] - known[(from + 3) | 0];
        code = is3D
          ? codeOfMove3(errorX, errorY, values[(to + 4) | 0] - known[(from + 4) | 0] - known[(from + 5) | 0])
          : codeOfMove2(errorX, errorY);
      }
      codes[(start + at) | 0] = join(delay, code);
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
