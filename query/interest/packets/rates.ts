// Finds the entries of a roster with baselines that are due in the packet in hand, which `rates` may delay.
// A kernel decides and codes most of them. It lists the others, which are decided here.

import type { Clock } from '../../../storage/entities/clock.js';
import type { Point, View } from '../view.js';
import type { Agenda } from './agenda.js';
import { findChange } from './catch-up.js';
import { distanceTo } from './distance.js';
import { Baseline, Desk, Eye, Gathered, RateRecord } from './layout.js';
import { type PacketMemory, Room } from './memory.js';
import type { Roster } from './roster.js';
import type { Rate, Stream } from './stream.js';
import type { WireTable } from './wire-table.js';

/** An entity that was sent this many ticks ago is held if it is further than the result. Rates come slowest first. */
function heldBeyond(rates: readonly Rate[], waited: number): number {
  let nearest = Infinity;
  for (let at = 0; at < rates.length && waited < rates[at].every; at++) nearest = Math.min(nearest, rates[at].beyond);
  return nearest;
}

function writeEye(f64: Float64Array, eye: number, { x, y, z, is3D }: Point, { archetype, columns }: WireTable): void {
  const { stepsPerUnit } = columns[0];
  const hasZ = is3D && archetype.axes === 3;
  f64[(eye + Eye.x) >> 1] = x * stepsPerUnit;
  f64[(eye + Eye.y) >> 1] = y * stepsPerUnit;
  f64[(eye + Eye.z) >> 1] = hasZ ? z * stepsPerUnit : 0;
  f64[(eye + Eye.weightOfZ) >> 1] = hasZ ? 1 : 0;
}

export class DueEntries {
  private readonly clock: Clock;
  private readonly memory: PacketMemory;
  private readonly lists: Room;
  private readonly eyes: Room;
  private readonly rates: Room;

  constructor(clock: Clock, memory: PacketMemory) {
    this.clock = clock;
    this.memory = memory;
    this.lists = new Room(memory);
    this.eyes = new Room(memory);
    this.rates = new Room(memory);
  }

  /** Writes `Move`s from `moves` on, and returns how many. What else is due goes on the agenda. */
  find(rosterIndex: number, stream: Stream, view: View, moves: number, agenda: Agenda): number {
    const { time, elapsed, delivery } = stream;
    const roster = stream.rosters[rosterIndex];
    const { tracks } = roster;
    this.describe(roster, stream, view, false);
    const { i32, kernels } = this.memory;
    const moveCount = kernels.findDue(tracks.plan.address, moves, +roster.wasPassedOver);
    const drifts = tracks.table.tolerance > 0;
    roster.hasHeld = i32[Desk.hasDelayed] !== 0;
    roster.wasPassedOver = false;
    roster.laggingCount = i32[Desk.laggingCount];
    for (let at = i32[Desk.others], end = at + i32[Desk.otherCount]; at < end; at++) {
      const index = i32[at];
      if (drifts) findChange(roster, index, roster.knownStamp(index, this.clock), time, elapsed);
      if (drifts && tracks.change.isEmpty) {
        roster.noteCorrect(index, false);
        continue;
      }
      const beyond = heldBeyond(delivery.rates, time - roster.timingOf(index, Baseline.sentAt));
      if (beyond < Infinity && distanceTo(view, tracks, roster.trackOf(index)) > beyond) roster.hasHeld = true;
      else agenda.addChange(rosterIndex, index);
    }
    return moveCount;
  }

  /** Puts a roster on the `Desk`. The eyes go there only for rates, or if the caller `needsEyes`. */
  describe(roster: Roster, stream: Stream, view: View, needsEyes: boolean): void {
    const { capacity, tracks } = roster;
    const { rates } = stream.delivery;
    const hasPlace = tracks.table.coordinateCount > 0;
    const rateCount = hasPlace ? rates.length : 0;
    const firstRate = this.rates.reserve((rateCount + 2) * RateRecord.words);
    const lists = this.lists.reserve(capacity * (Gathered.lists + 2));
    if (rateCount > 0 || (needsEyes && hasPlace)) this.describeEyes(view, tracks.table);
    const { i32, f32 } = this.memory;
    for (let at = 0, rate = firstRate; at < rateCount; at++, rate += RateRecord.words) {
      f32[rate + RateRecord.beyond] = rates[at].beyond * tracks.table.columns[0].stepsPerUnit;
      i32[rate + RateRecord.every] = rates[at].every;
    }
    for (let at = rateCount; at < rateCount + 2; at++) i32[firstRate + at * RateRecord.words + RateRecord.every] = 0;
    i32[Desk.timingBefore + Baseline.heldSince] = stream.number;
    i32[Desk.timingBefore + Baseline.correctAt] = stream.time - stream.elapsed;
    i32[Desk.timingBefore + Baseline.syncedAt] = roster.syncedAt;
    i32[Desk.timeToStamp] = -this.clock.rebasedBy;
    i32[Desk.entries] = roster.entries;
    i32[Desk.baselines] = roster.baselines;
    i32[Desk.length] = roster.length;
    i32[Desk.isPaced] = +roster.isPaced;
    i32[Desk.rates] = firstRate;
    i32[Desk.rateCount] = rateCount;
    i32[Desk.capacity] = capacity;
    i32[Desk.gathered] = lists;
    i32[Desk.candidates] = lists + capacity * Gathered.lists;
    i32[Desk.others] = lists + capacity * (Gathered.lists + 1);
  }

  private describeEyes(view: View, table: WireTable): void {
    const count = 1 + view.eyePoints.length;
    const eyes = this.eyes.reserve(count * Eye.words);
    const { i32, f64 } = this.memory;
    for (let at = 0; at < count; at++)
      writeEye(f64, eyes + at * Eye.words, at === 0 ? view : view.eyePoints[at - 1], table);
    i32[Desk.eyes] = eyes;
    i32[Desk.eyeCount] = count;
  }
}
