// Brings the tracks of some lanes of one cluster up to date.
//
// `Tracks.update` can do that for any entity. The usual one is an f64 circle or sphere that only moved, and the loops
// here handle it several times faster. Each is small and calls nothing that V8 cannot inline, so that V8 takes its
// checks of the arrays out of it, and so that the cache misses of several entities overlap.

import { doubleColumn, hasWideIds, idAt, idColumn, readNumber } from '../../../storage/entities/page.js';
import { Limit } from '../../../storage/layout/clusters.js';
import { highBit, listLanes, lowBit } from '../../../storage/layout/lanes.js';
import type { Store } from '../../../storage/store.js';
import { WireType } from '../wire/format.js';
import { Pair, toSteps } from '../wire/prediction.js';
import { codeOfMove2, codeOfMove3 } from './short-code.js';
import { Head, Track, type Tracks } from './tracks.js';

/** For each entity in hand: its lane, its slot, when it last changed, and 1 if it needs `Tracks.update`. */
const lanes = new Int32Array(Limit.lanes);
const slots = new Int32Array(Limit.lanes);
const changedAt = new Int32Array(Limit.lanes);
const needsUpdate = new Uint8Array(Limit.lanes);

const UNKNOWN_SLOT = -1;
const MOST_SQUARED_STEPS = (Pair.maxSteps / 2) ** 2;

export class Refresher {
  /** The lanes of the last call whose entities have no track. */
  untrackedLow = 0;
  untrackedHigh = 0;
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** From `first` on, `lastSlots` remembers which slot each lane had last time. */
  refresh(tracks: Tracks, cluster: number, low: number, high: number, lastSlots: Int32Array, first: number): void {
    const { archetype, tolerance, columns } = tracks.table;
    let count = listLanes(low, high, lanes);
    this.untrackedLow = this.untrackedHigh = 0;
    if (!this.recallSlots(tracks, cluster, count, lastSlots, first)) {
      count = this.findSlots(tracks, cluster, count, lastSlots, first);
    }
    const isUsual = tolerance === 0 && !archetype.isBox && !archetype.isF32;
    if (isUsual) {
      let others = this.markNewRadii(tracks, cluster, count);
      for (let column = archetype.geometryCount; column < columns.length; column++) {
        others += this.markNewField(tracks, cluster, count, column);
      }
      if (!tracks.whereabouts.isUnused) others += this.markJumps(tracks, cluster, count);
      others += this.move(tracks, cluster, count);
      if (others === 0) return;
    }
    for (let at = 0; at < count; at++)
      if (!isUsual || needsUpdate[at] !== 0) tracks.update(slots[at], cluster, lanes[at]);
  }

  /** False if some lane holds another entity than last time. */
  private recallSlots(tracks: Tracks, cluster: number, count: number, lastSlots: Int32Array, first: number): boolean {
    const { i32 } = this.store.arena;
    const { heads } = tracks;
    const { numbers, stride } = tracks.values;
    const size = hasWideIds(i32, cluster) ? 0 : tracks.values.size | 0;
    const ids = idColumn(i32, cluster) | 0;
    let areKnown = true;
    for (let at = 0; at < count; at++) {
      const lane = lanes[at];
      const slot = lastSlots[(first + lane) | 0];
      if (slot < size && numbers[Math.imul(slot, stride) + Track.id] === i32[(ids + lane) | 0] >>> 0) {
        slots[at] = slot;
        changedAt[at] = heads[Math.imul(slot, Head.words) | Head.changedAt];
      } else {
        slots[at] = UNKNOWN_SLOT;
        areKnown = false;
      }
    }
    return areKnown;
  }

  /** Looks up the unknown slots, drops the entities that have none, and returns how many are left. */
  private findSlots(tracks: Tracks, cluster: number, count: number, lastSlots: Int32Array, first: number): number {
    let kept = 0;
    for (let at = 0; at < count; at++) {
      const lane = lanes[at];
      let slot: number | undefined = slots[at];
      if (slot === UNKNOWN_SLOT) {
        const id = idAt(this.store.arena, cluster, lane);
        slot = lastSlots[first + lane];
        if (slot >= tracks.values.size || tracks.idOf(slot) !== id) slot = tracks.slotById.get(id);
      }
      if (slot === undefined) {
        this.untrackedLow |= lowBit(lane);
        this.untrackedHigh |= highBit(lane);
        continue;
      }
      lanes[kept] = lane;
      changedAt[kept] = tracks.heads[slot * Head.words + Head.changedAt];
      slots[kept++] = lastSlots[first + lane] = slot;
    }
    return kept;
  }

  /** Where an f64 column starts in `arena.f64`. */
  private startOf({ table }: Tracks, cluster: number, column: number): number {
    return doubleColumn(this.store.arena.i32, cluster, table.columns[column].source.offset) | 0;
  }

  /** Sets `needsUpdate` where the radius differs or was part of the last change, and clears it elsewhere. */
  private markNewRadii(tracks: Tracks, cluster: number, count: number): number {
    const { f64 } = this.store.arena;
    const { numbers, stride } = tracks.values;
    const { columns, coordinateCount } = tracks.table;
    const { stepsPerUnit } = columns[0];
    const radii = this.startOf(tracks, cluster, coordinateCount);
    const offset = (Track.pairs + coordinateCount * Pair.length) | 0;
    let marked = 0;
    for (let at = 0; at < count; at++) {
      const pair = (Math.imul(slots[at], stride) + offset) | 0;
      const radius = Math.floor(f64[(radii + lanes[at]) | 0] * stepsPerUnit + 0.5);
      const isNew = radius === numbers[pair] && numbers[(pair + 1) | 0] === 0 ? 0 : 1;
      needsUpdate[at] = isNew;
      marked |= isNew;
    }
    return marked;
  }

  /** Sets `needsUpdate` where a field differs, or is stepped and was part of the last change. 0 if nowhere. */
  private markNewField(tracks: Tracks, cluster: number, count: number, column: number): number {
    const { arena } = this.store;
    const { numbers, stride } = tracks.values;
    const { columns, steppedCount } = tracks.table;
    const { source, type, stepsPerUnit } = columns[column];
    const offset = Track.pairs + column + Math.min(column, steppedCount);
    let marked = 0;
    for (let at = 0; at < count; at++) {
      const place = Math.imul(slots[at], stride) + offset;
      const value = readNumber(arena, cluster, lanes[at], source);
      const isSame =
        type === WireType.stepped
          ? toSteps(value, stepsPerUnit) === numbers[place] && numbers[place + 1] === 0
          : tracks.isSameField(slots[at], column, place, value);
      if (!isSame) needsUpdate[at] = marked = 1;
    }
    return marked;
  }

  /** Sets `needsUpdate` where an entity has teleported. 0 if nowhere. */
  private markJumps({ whereabouts }: Tracks, cluster: number, count: number): number {
    let marked = 0;
    for (let at = 0; at < count; at++)
      if (!whereabouts.isCurrent(slots[at], cluster, lanes[at])) needsUpdate[at] = marked = 1;
    return marked;
  }

  /** Updates those that are not marked, and marks any whose move has no short code. 0 if there is none. */
  private move(tracks: Tracks, cluster: number, count: number): number {
    const { f64 } = this.store.arena;
    const { heads } = tracks;
    const { numbers, stride } = tracks.values;
    const { stepsPerUnit } = tracks.table.columns[0];
    const stamp = this.store.clock.stamp | 0;
    const xs = this.startOf(tracks, cluster, 0);
    const ys = this.startOf(tracks, cluster, 1);
    const zs = this.startOf(tracks, cluster, 2);
    const is3D = tracks.table.coordinateCount === 3;
    let marked = 0;
    for (let at = 0; at < count; at++) {
      const pairs = (Math.imul(slots[at], stride) + Track.pairs) | 0;
      const head = Math.imul(slots[at], Head.words);
      const scaledX = f64[(xs + lanes[at]) | 0] * stepsPerUnit + 0.5;
      const scaledY = f64[(ys + lanes[at]) | 0] * stepsPerUnit + 0.5;
      const scaledZ = is3D ? f64[(zs + lanes[at]) | 0] * stepsPerUnit + 0.5 : 0.5;
      const x = Math.floor(scaledX);
      const y = Math.floor(scaledY);
      const z = Math.floor(scaledZ);
      const movedX = x - numbers[pairs];
      const movedY = y - numbers[(pairs + 2) | 0];
      const movedZ = is3D ? z - numbers[(pairs + 4) | 0] : 0;
      const errorX = movedX - numbers[(pairs + 1) | 0];
      const errorY = movedY - numbers[(pairs + 3) | 0];
      const code = is3D ? codeOfMove3(errorX, errorY, movedZ - numbers[(pairs + 5) | 0]) : codeOfMove2(errorX, errorY);
      const isCountable = scaledX * scaledX + scaledY * scaledY + scaledZ * scaledZ <= MOST_SQUARED_STEPS;
      if (code === 0 || !isCountable) needsUpdate[at] = marked = 1;
      else if (needsUpdate[at] === 0 && (movedX !== 0 || movedY !== 0 || movedZ !== 0)) {
        numbers[pairs] = x;
        numbers[(pairs + 1) | 0] = movedX;
        numbers[(pairs + 2) | 0] = y;
        numbers[(pairs + 3) | 0] = movedY;
        if (is3D) {
          numbers[(pairs + 4) | 0] = z;
          numbers[(pairs + 5) | 0] = movedZ;
        }
        numbers[(pairs - Track.pairs + Track.movedAt) | 0] = heads[head | Head.changedAt] = stamp;
        heads[head | Head.changedBefore] = changedAt[at];
        heads[head | Head.code] = code;
      }
    }
    return marked;
  }
}
