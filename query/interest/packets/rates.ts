// Finds the entries of a roster with baselines that are due in the packet in hand, and holds those that `rates` delays.
// A kernel decides and codes most of them. It lists the others, which are decided here.

import type { Clock } from '../../../storage/entities/clock.js';
import type { Point, View } from '../view.js';
import type { Agenda } from './agenda.js';
import { findChange } from './catch-up.js';
import { distanceTo } from './distance.js';
import { Desk, Eye, Glance, RateRecord, Timing } from './layout.js';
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
  private readonly list: Room;
  private readonly eyes: Room;
  private readonly rates: Room;

  constructor(clock: Clock, memory: PacketMemory) {
    this.clock = clock;
    this.memory = memory;
    this.list = new Room(memory);
    this.eyes = new Room(memory);
    this.rates = new Room(memory);
  }

  /** Writes `Move`s from `moves` on, and returns how many. What else is due goes on the agenda. */
  find(rosterIndex: number, stream: Stream, view: View, moves: number, agenda: Agenda): number {
    const { time, elapsed, number, delivery } = stream;
    const roster = stream.rosters[rosterIndex];
    const { tracks } = roster;
    const list = this.list.reserve(roster.capacity * (1 + Glance.words) + 1);
    this.describe(roster, stream, view);
    const { i32, kernels } = this.memory;
    i32[Desk.glances] = list + roster.capacity + 1;
    const moveCount = kernels.findDue(tracks.plan.address, list, moves);
    const drifts = tracks.table.tolerance > 0;
    roster.hasHeld = i32[Desk.heldCount] > 0;
    roster.laggingCount = i32[Desk.laggingCount];
    for (let at = list, end = list + i32[Desk.otherCount]; at < end; at++) {
      const index = i32[at];
      if (drifts) findChange(roster, index, roster.knownStamp(index, this.clock), time, elapsed);
      if (drifts && tracks.change.isEmpty) {
        roster.stopHolding(index);
        continue;
      }
      roster.hold(index, number, time - elapsed);
      const beyond = heldBeyond(delivery.rates, time - roster.timingOf(index, Timing.sentAt));
      if (beyond < Infinity && distanceTo(view, tracks, roster.trackOf(index)) > beyond) roster.hasHeld = true;
      else agenda.addChange(rosterIndex, index);
    }
    return moveCount;
  }

  /** Returns where the distances of some `Move`s start in `memory.f64`, in steps, for a table that has positions. */
  measure(roster: Roster, view: View, moves: number, count: number): number {
    const target = this.list.reserve(count * 2);
    this.describeEyes(view, roster.tracks.table);
    this.memory.kernels.measureMoves(roster.tracks.plan.address, roster.entries, moves, count, target);
    return target >> 1;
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

  /** Gives the kernel its arguments. */
  private describe(roster: Roster, stream: Stream, view: View): void {
    const { table } = roster.tracks;
    const { rates } = stream.delivery;
    const rateCount = table.coordinateCount === 0 ? 0 : rates.length;
    const firstRate = this.rates.reserve(rateCount * RateRecord.words);
    if (rateCount > 0) this.describeEyes(view, table);
    const { i32, f64 } = this.memory;
    for (let at = 0, rate = firstRate; at < rateCount; at++, rate += RateRecord.words) {
      f64[(rate + RateRecord.beyond) >> 1] = rates[at].beyond * table.columns[0].stepsPerUnit;
      i32[rate + RateRecord.every] = rates[at].every;
    }
    i32[Desk.entries] = roster.entries;
    i32[Desk.timings] = roster.timings;
    i32[Desk.baselines] = roster.baselines;
    i32[Desk.capacity] = roster.capacity;
    i32[Desk.length] = roster.length;
    i32[Desk.syncedAt] = roster.syncedAt;
    i32[Desk.syncedStamp] = this.clock.stampOf(roster.syncedAt);
    i32[Desk.number] = stream.number;
    i32[Desk.time] = stream.time;
    i32[Desk.timeBefore] = stream.time - stream.elapsed;
    i32[Desk.isPaced] = +roster.isPaced;
    i32[Desk.rates] = firstRate;
    i32[Desk.rateCount] = rateCount;
  }
}
