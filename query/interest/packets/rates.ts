// Finds the entries of a roster whose changes are due in the packet in hand, and holds back those that `rates` delays.

import { grown } from '../../../storage/base/arrays.js';
import type { Clock } from '../../../storage/entities/clock.js';
import type { View } from '../view.js';
import { Motion } from '../wire/format.js';
import { Pair } from '../wire/prediction.js';
import { findDrift, isOnCourse } from './catch-up.js';
import { distanceTo } from './distance.js';
import { type Roster, Timing } from './roster.js';
import type { Rate, Stream } from './stream.js';
import { Head, Track } from './tracks.js';

/** By the ticks since an entity was sent, the distance in steps beyond which it is held. */
const limits = new Float64Array(64);

/** An entity that was sent this many ticks ago is held if it is further than the result. Rates come slowest first. */
function heldBeyond(rates: readonly Rate[], waited: number): number {
  let nearest = Infinity;
  for (let at = 0; at < rates.length && waited < rates[at].every; at++) nearest = Math.min(nearest, rates[at].beyond);
  return nearest;
}

export class DueEntries {
  /** Their indices in the roster, ascending. */
  indices = new Int32Array(64);
  length = 0;
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  find(roster: Roster, stream: Stream, view: View): void {
    const { hasExactBalls } = roster.tracks.table;
    const longestWait = stream.delivery.rates[0]?.every ?? 0;
    const hasEyes = longestWait > 0 && view.eyePoints.length > 0;
    if (roster.length > this.indices.length) this.indices = grown(this.indices, roster.length);
    const isUsual = hasExactBalls && !hasEyes && longestWait <= limits.length;
    this.length = isUsual ? this.findBalls(roster, stream, view, longestWait) : this.findAny(roster, stream, view);
  }

  /** For any table and observer. With a tolerance, an entry that needs no correction counts as up to date. */
  private findAny(roster: Roster, { time, elapsed, number, delivery }: Stream, view: View): number {
    const { tracks, timings, isPaced } = roster;
    const drifts = tracks.table.tolerance > 0;
    let count = 0;
    roster.hasHeld = false;
    for (let index = 0; index < roster.length; index++) {
      const slot = roster.slotOf(index);
      const stamp = roster.knownStamp(index, this.clock);
      let isDue = tracks.heads[slot * Head.words + (drifts ? Head.fieldsChangedAt : Head.changedAt)] > stamp;
      if (drifts && !isDue && !isOnCourse(roster, index, stamp, time)) {
        isDue = findDrift(roster, index, stamp, time, elapsed) !== Motion.none;
      }
      if (!isDue) {
        roster.stopHolding(index);
        continue;
      }
      const waited = isPaced ? time - timings[index * Timing.length + Timing.sentAt] : Infinity;
      const beyond = heldBeyond(delivery.rates, waited);
      if (beyond < Infinity && distanceTo(view, tracks, slot) > beyond) roster.hold(index, number, time - elapsed);
      else this.indices[count++] = index;
    }
    return count;
  }

  /** `findAny` for exact circles or spheres and an observer with no eyes. It is several times faster. */
  private findBalls(roster: Roster, stream: Stream, view: View, longestWait: number): number {
    const { indices } = this;
    const { entries, timings, tracks } = roster;
    const { heads, table } = tracks;
    const { numbers: values } = tracks.values;
    const { stepsPerUnit } = table.columns[0];
    const length = roster.length | 0;
    const stride = tracks.values.stride | 0;
    const weightOfZ = table.coordinateCount === 3 && view.is3D ? 1 : 0;
    const viewX = view.x * stepsPerUnit;
    const viewY = view.y * stepsPerUnit;
    const viewZ = view.z * stepsPerUnit;
    const radiusOffset = (table.coordinateCount * Pair.length) | 0;
    const number = stream.number | 0;
    const time = stream.time | 0;
    const timeBefore = (time - stream.elapsed) | 0;
    const syncedAt = roster.syncedAt | 0;
    const synced = this.clock.stampOf(roster.syncedAt) | 0;
    for (let waited = 0; waited < longestWait; waited++) {
      limits[waited] = heldBeyond(stream.delivery.rates, waited) * stepsPerUnit;
    }
    let count = 0;
    let heldCount = 0;
    for (let index = 0; index < length; index++) {
      const slot = entries[index] >> 1;
      const timing = Math.imul(index, Timing.length);
      const isHeld = timings[timing | Timing.heldSince] !== Timing.notHeld;
      if (!isHeld && heads[Math.imul(slot, Head.words) | Head.changedAt] <= synced) continue;
      const waited = (time - timings[timing | Timing.sentAt]) | 0;
      if (waited < longestWait) {
        const at = (Math.imul(slot, stride) + Track.pairs) | 0;
        const gapX = values[at] - viewX;
        const gapY = values[(at + 2) | 0] - viewY;
        const gapZ = (values[(at + 4) | 0] - viewZ) * weightOfZ;
        const reach = limits[waited] + values[(at + radiusOffset) | 0];
        if (gapX * gapX + gapY * gapY + gapZ * gapZ > reach * reach) {
          heldCount = (heldCount + 1) | 0;
          if (isHeld) continue;
          // As `Roster.hold`.
          timings[timing | Timing.heldSince] = number;
          timings[timing | Timing.correctAt] = timeBefore;
          timings[timing | Timing.syncedAt] = syncedAt;
          continue;
        }
      }
      indices[count] = index;
      count = (count + 1) | 0;
    }
    roster.hasHeld = heldCount > 0;
    return count;
  }
}
