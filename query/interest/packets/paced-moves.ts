// Applies `rates` to a roster. Most of what is then due is a circle or a sphere that only moved, and that is coded
// here in three tight loops: find, write and commit. Every other change goes on the agenda, which is several times slower.

import { grown } from '../../../storage/base/arrays.js';
import type { Clock } from '../../../storage/entities/clock.js';
import type { View } from '../view.js';
import { Motion } from '../wire/format.js';
import { Pair } from '../wire/prediction.js';
import type { Agenda } from './agenda.js';
import { findDrift, isOnCourse } from './catch-up.js';
import { distanceTo } from './distance.js';
import { type Roster, Timing } from './roster.js';
import type { SectionWriter } from './section-writer.js';
import { codeOfMove } from './short-code.js';
import type { Rate, Stream } from './stream.js';
import { Head, Track } from './tracks.js';

const enum Move {
  index = 0,
  code = 1,
  /** For how many ticks before the last packet it was held. */
  delay = 2,
  words = 3,
}

/** An entity that has waited this many ticks is held if it is further than the result. Rates come slowest first. */
function heldBeyond(rates: readonly Rate[], waited: number): number {
  let nearest = Infinity;
  for (let at = 0; at < rates.length && waited < rates[at].every; at++) nearest = Math.min(nearest, rates[at].beyond);
  return nearest;
}

export class PacedMoves {
  private moves = new Int32Array(64 * Move.words);
  /** In words. */
  private length = 0;
  /** For each roster of the stream, where its moves end. */
  private readonly ends: number[] = [];
  /** By the ticks that an entity has waited, the distance in steps beyond which it is held. */
  private readonly limits = new Float64Array(64);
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

  /** Call it for each roster in turn. */
  find(rosterIndex: number, view: View, agenda: Agenda): void {
    const roster = this.stream.rosters[rosterIndex];
    const { tolerance, archetype } = roster.tracks.table;
    if (tolerance > 0 || (roster.isPaced && (roster.isTouched || roster.hasHeld))) {
      const longestWait = this.stream.delivery.rates[0]?.every ?? 0;
      const hasEyes = longestWait > 0 && view.eyePoints.length > 0;
      const isUsual = tolerance === 0 && !archetype.isBox && !hasEyes && longestWait <= this.limits.length;
      if (isUsual) this.findMoves(roster, rosterIndex, view, agenda);
      else this.findAny(roster, rosterIndex, view, agenda);
    }
    this.ends[rosterIndex] = this.length;
  }

  write(writer: SectionWriter, limit: number): void {
    const { moves, ends } = this;
    const { rosters } = this.stream;
    for (let rosterIndex = 0, at = 0; rosterIndex < rosters.length; rosterIndex++) {
      for (; at < ends[rosterIndex] && writer.out.position <= limit; at += Move.words) {
        writer.shortChange(rosters[rosterIndex], moves[at + Move.index], moves[at + Move.delay], moves[at + Move.code]);
      }
    }
  }

  /** For a packet that has no room for them all. */
  handOver(agenda: Agenda): void {
    for (let rosterIndex = 0, at = 0; at < this.length; rosterIndex++) {
      for (; at < this.ends[rosterIndex]; at += Move.words) agenda.addChange(rosterIndex, this.moves[at + Move.index]);
    }
    this.length = 0;
  }

  /** Does what `noteChange` would. */
  commit(): void {
    const { moves, ends, stream } = this;
    for (let rosterIndex = 0, at = 0; at < this.length; rosterIndex++) {
      const roster = stream.rosters[rosterIndex];
      const { entries, baselines, tracks } = roster;
      const { numbers: values, stride } = tracks.values;
      const { numbers: known, stride: pairsLength } = tracks.baselines;
      for (const end = ends[rosterIndex]; at < end; at += Move.words) {
        const index = moves[at + Move.index];
        roster.noteSent(index, stream.time);
        if ((entries[index] & 1) === 0) continue;
        const pairs = Math.imul(entries[index] >> 1, stride) + Track.pairs;
        const baseline = Math.imul(baselines[index], pairsLength);
        let difference = 0;
        for (let offset = 0; offset < pairsLength; offset += Pair.length) {
          const steps = values[pairs + offset];
          if (Number.isNaN(steps)) continue;
          const moved = steps - known[baseline + offset];
          known[baseline + offset] = steps;
          known[baseline + offset + 1] = moved;
          difference += Math.abs(moved - values[pairs + offset + 1]);
        }
        if (difference === 0) roster.freeBaseline(index);
      }
    }
  }

  /** Its loop makes no calls, so that V8 can take its checks of the arrays out of it. */
  private findMoves(roster: Roster, rosterIndex: number, view: View, agenda: Agenda): void {
    const { stream, limits, length: start } = this;
    const { rates } = stream.delivery;
    const { entries, baselines, timings, tracks, length } = roster;
    const { heads, table } = tracks;
    const { numbers: values, stride } = tracks.values;
    const { numbers: known, stride: pairsLength } = tracks.baselines;
    const { stepsPerUnit } = table.columns[0];
    const is3D = table.coordinateCount === 3;
    const usesZ = is3D && view.is3D;
    const viewX = view.x * stepsPerUnit;
    const viewY = view.y * stepsPerUnit;
    const viewZ = view.z * stepsPerUnit;
    const radiusOffset = (table.coordinateCount * Pair.length) | 0;
    const number = stream.number | 0;
    const time = stream.time | 0;
    const timeBefore = (time - stream.elapsed) | 0;
    const syncedAt = roster.syncedAt | 0;
    const synced = this.clock.stampOf(roster.syncedAt) | 0;
    const longestWait = (rates[0]?.every ?? 0) | 0;
    for (let waited = 0; waited < longestWait; waited++) limits[waited] = heldBeyond(rates, waited) * stepsPerUnit;
    if (start + length * Move.words > this.moves.length) this.moves = grown(this.moves, start + length * Move.words);
    const { moves } = this;
    let end = start | 0;
    let heldCount = 0;
    let otherCount = 0;
    for (let index = 0; index < length; index++) {
      const entry = entries[index];
      const head = Math.imul(entry >> 1, Head.words);
      const timing = Math.imul(index, Timing.length);
      const isHeld = timings[timing | Timing.heldSince] !== Timing.notHeld;
      if (!isHeld && heads[head | Head.changedAt] <= synced) continue;
      const waited = (time - timings[timing | Timing.sentAt]) | 0;
      const at = (Math.imul(entry >> 1, stride) + Track.pairs) | 0;
      const x = values[at];
      const y = values[(at + 2) | 0];
      const z = is3D ? values[(at + 4) | 0] : 0;
      if (waited < longestWait) {
        const gapZ = usesZ ? z - viewZ : 0;
        const reach = limits[waited] + values[(at + radiusOffset) | 0];
        if ((x - viewX) * (x - viewX) + (y - viewY) * (y - viewY) + gapZ * gapZ > reach * reach) {
          heldCount++;
          if (isHeld) continue;
          // As `Roster.hold`.
          timings[timing | Timing.heldSince] = number;
          timings[timing | Timing.correctAt] = timeBefore;
          timings[timing | Timing.syncedAt] = syncedAt;
          continue;
        }
      }
      const stamp = isHeld ? (synced - syncedAt + timings[timing | Timing.syncedAt]) | 0 : synced;
      let code = 0;
      if ((entry & 1) === 0) code = heads[head | Head.changedBefore] <= stamp ? heads[head | Head.code] : 0;
      else if (heads[head | Head.fieldsChangedAt] <= stamp) {
        const from = Math.imul(baselines[index], pairsLength);
        const errorX = x - known[from] - known[(from + 1) | 0];
        const errorY = y - known[(from + 2) | 0] - known[(from + 3) | 0];
        code = codeOfMove(errorX, errorY, is3D ? z - known[(from + 4) | 0] - known[(from + 5) | 0] : 0, is3D);
      }
      if (code <= 0) otherCount++;
      moves[end + Move.index] = index;
      moves[(end + Move.code) | 0] = code;
      moves[(end + Move.delay) | 0] = isHeld ? timeBefore - timings[timing | Timing.correctAt] : 0;
      end = (end + Move.words) | 0;
    }
    roster.hasHeld = heldCount > 0;
    this.length = otherCount === 0 ? end : this.handOverOthers(start, end, rosterIndex, agenda);
  }

  /** Moves those that have no short code to the agenda, and returns where the rest then end. */
  private handOverOthers(start: number, end: number, rosterIndex: number, agenda: Agenda): number {
    const { moves } = this;
    let kept = start;
    for (let at = start; at < end; at += Move.words) {
      if (moves[at + Move.code] <= 0) agenda.addChange(rosterIndex, moves[at + Move.index]);
      else for (let word = 0; word < Move.words; word++) moves[kept++] = moves[at + word];
    }
    return kept;
  }

  /** For any table and observer. With a tolerance, an entry that needs no correction counts as up to date. */
  private findAny(roster: Roster, rosterIndex: number, view: View, agenda: Agenda): void {
    const { time, elapsed, number, delivery } = this.stream;
    const { tracks, timings, isPaced } = roster;
    const drifts = tracks.table.tolerance > 0;
    roster.hasHeld = false;
    for (let index = 0; index < roster.length; index++) {
      const slot = roster.slotOf(index);
      const stamp = roster.knownStamp(index, this.clock);
      let isDue = tracks.heads[slot * Head.words + (drifts ? Head.fieldsChangedAt : Head.changedAt)] > stamp;
      if (drifts && !isDue && !isOnCourse(roster, index, stamp, time)) {
        isDue = findDrift(roster, index, stamp, time, elapsed) !== Motion.none;
      }
      if (!isDue) {
        if (isPaced) timings[index * Timing.length + Timing.heldSince] = Timing.notHeld;
        continue;
      }
      const waited = isPaced ? time - timings[index * Timing.length + Timing.sentAt] : Infinity;
      const beyond = heldBeyond(delivery.rates, waited);
      if (beyond < Infinity && distanceTo(view, tracks, slot) > beyond) roster.hold(index, number, time - elapsed);
      else agenda.addChange(rosterIndex, index);
    }
  }
}
