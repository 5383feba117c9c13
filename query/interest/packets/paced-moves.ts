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
    if (roster.tracks.table.tolerance > 0) this.findCorrections(roster, rosterIndex, view, agenda);
    else if (roster.isPaced && (roster.isTouched || roster.hasHeld)) this.findMoves(roster, rosterIndex, view, agenda);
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

  private findMoves(roster: Roster, rosterIndex: number, view: View, agenda: Agenda): void {
    const { stream, clock } = this;
    const { time, number, delivery } = stream;
    const { rates } = delivery;
    const { entries, baselines, timings, tracks, length } = roster;
    const { heads, table } = tracks;
    const { numbers: values, stride } = tracks.values;
    const { numbers: known, stride: pairsLength } = tracks.baselines;
    const isBall = !table.archetype.isBox;
    const is3D = table.coordinateCount === 3;
    // For a ball and no eyes, the loop measures the distance itself, in steps.
    const isSimple = isBall && view.eyePoints.length === 0;
    const { stepsPerUnit } = table.columns[0];
    const viewX = view.x * stepsPerUnit;
    const viewY = view.y * stepsPerUnit;
    const viewZ = view.z * stepsPerUnit;
    const usesZ = is3D && view.is3D;
    const radiusOffset = table.archetype.axes * Pair.length;
    const timeBefore = time - stream.elapsed;
    const longestWait = rates.length > 0 ? rates[0].every : 0;
    const synced = clock.stampOf(roster.syncedAt);
    if (this.length + length * Move.words > this.moves.length)
      this.moves = grown(this.moves, this.length + length * Move.words);
    const { moves } = this;
    let end = this.length | 0;
    let hasHeld = false;
    let lastWaited = -1;
    let beyond = 0.5;
    for (let index = 0, timing = 0; index < length; index++, timing += Timing.length) {
      const slot = entries[index] >> 1;
      const head = slot * Head.words;
      const isHeld = timings[timing + Timing.heldSince] !== Timing.notHeld;
      if (!isHeld && heads[head + Head.changedAt] <= synced) continue;
      const waited = time - timings[timing + Timing.sentAt];
      const at = Math.imul(slot, stride) + Track.pairs;
      if (waited < longestWait) {
        if (waited !== lastWaited) beyond = heldBeyond(rates, waited);
        lastWaited = waited;
        const gapX = values[at] - viewX;
        const gapY = values[at + 2] - viewY;
        const gapZ = usesZ ? values[at + 4] - viewZ : 0;
        const reach = beyond * stepsPerUnit + values[at + radiusOffset];
        if (
          isSimple ? gapX * gapX + gapY * gapY + gapZ * gapZ > reach * reach : distanceTo(view, tracks, slot) > beyond
        ) {
          if (!isHeld) roster.hold(index, number, timeBefore);
          hasHeld = true;
          continue;
        }
      }
      const stamp = isHeld ? roster.knownStamp(index, clock) : synced;
      let code = 0;
      if ((entries[index] & 1) === 0) code = heads[head + Head.changedBefore] <= stamp ? heads[head + Head.code] : 0;
      else if (isBall && heads[head + Head.fieldsChangedAt] <= stamp) {
        const from = Math.imul(baselines[index], pairsLength);
        const errorX = values[at] - known[from] - known[from + 1];
        const errorY = values[at + 2] - known[from + 2] - known[from + 3];
        code = codeOfMove(errorX, errorY, is3D ? values[at + 4] - known[from + 4] - known[from + 5] : 0, is3D);
      }
      if (code <= 0) {
        agenda.addChange(rosterIndex, index);
        continue;
      }
      moves[end + Move.index] = index;
      moves[end + Move.code] = code;
      moves[end + Move.delay] = isHeld ? timeBefore - timings[timing + Timing.correctAt] : 0;
      end += Move.words;
    }
    this.length = end;
    roster.hasHeld = hasHeld;
  }

  /** For a table with a tolerance. An entry that needs nothing counts as up to date. */
  private findCorrections(roster: Roster, rosterIndex: number, view: View, agenda: Agenda): void {
    const { time, elapsed, number, delivery } = this.stream;
    const { tracks, timings, isPaced } = roster;
    roster.hasHeld = false;
    for (let index = 0; index < roster.length; index++) {
      const slot = roster.slotOf(index);
      const stamp = roster.knownStamp(index, this.clock);
      const hasNewFields = tracks.heads[slot * Head.words + Head.fieldsChangedAt] > stamp;
      if (
        !hasNewFields &&
        (isOnCourse(roster, index, stamp, time) || findDrift(roster, index, stamp, time, elapsed) === Motion.none)
      ) {
        if (isPaced) timings[index * Timing.length + Timing.heldSince] = Timing.notHeld;
        continue;
      }
      const beyond = isPaced
        ? heldBeyond(delivery.rates, time - timings[index * Timing.length + Timing.sentAt])
        : Infinity;
      if (beyond < Infinity && distanceTo(view, tracks, slot) > beyond) roster.hold(index, number, time - elapsed);
      else agenda.addChange(rosterIndex, index);
    }
  }
}
