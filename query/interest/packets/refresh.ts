// Brings the tracks of some lanes of one cluster up to date.
//
// `Tracks.update` can do that for any entity. The usual one is an f64 circle or sphere that only moved, and the loops
// here handle it several times faster. V8 takes its checks of the arrays out of a loop only if the loop calls no import
// and has no branch that has never run. So `move` calls through a local, and treats both shapes alike.

import { doubleColumn, hasWideIds, idAt, idColumn, readNumber } from '../../../storage/entities/page.js';
import { Limit } from '../../../storage/layout/clusters.js';
import { highBit, listLanes, lowBit } from '../../../storage/layout/lanes.js';
import type { Store } from '../../../storage/store.js';
import { WireType } from '../wire/format.js';
import { Pair, toSteps } from '../wire/prediction.js';
import { codeOfMove } from './short-code.js';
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
    const { archetype, hasExactBalls, columns } = tracks.table;
    let count = listLanes(low, high, lanes);
    this.untrackedLow = this.untrackedHigh = 0;
    if (!this.recallSlots(tracks, cluster, count, lastSlots, first)) {
      count = this.findSlots(tracks, cluster, count, lastSlots, first);
    }
    const isUsual = hasExactBalls && !archetype.isF32;
    if (isUsual) {
      for (let at = 0; at < count; at++) needsUpdate[at] = 0;
      // `move` reads three columns, and a circle's third is its radius.
      for (let column = 3; column < columns.length; column++) {
        this.markNewField(tracks, cluster, count, column);
      }
      if (!tracks.whereabouts.isUnused) this.markJumps(tracks, cluster, count);
      if (this.move(tracks, cluster, count) === 0) return;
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

  /** Sets `needsUpdate` where a column differs, or is stepped and was part of the last change. */
  private markNewField(tracks: Tracks, cluster: number, count: number, column: number): void {
    const { arena } = this.store;
    const { numbers, stride } = tracks.values;
    const { columns, steppedCount } = tracks.table;
    const { source, type, stepsPerUnit } = columns[column];
    const offset = Track.pairs + column + Math.min(column, steppedCount);
    for (let at = 0; at < count; at++) {
      const place = Math.imul(slots[at], stride) + offset;
      const value = readNumber(arena, cluster, lanes[at], source);
      const isSame =
        type === WireType.stepped
          ? toSteps(value, stepsPerUnit) === numbers[place] && numbers[place + 1] === 0
          : tracks.isSameField(slots[at], column, place, value);
      if (!isSame) needsUpdate[at] = 1;
    }
  }

  /** Sets `needsUpdate` where an entity has teleported. */
  private markJumps({ whereabouts }: Tracks, cluster: number, count: number): void {
    for (let at = 0; at < count; at++) if (!whereabouts.isCurrent(slots[at], cluster, lanes[at])) needsUpdate[at] = 1;
  }

  /** Updates those that are not marked, and marks any whose move has no short code. 0 if none is marked. */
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
    const toCode = codeOfMove;
    let marked = 0;
    for (let at = 0; at < count; at++) {
      const record = Math.imul(slots[at], stride);
      const pairs = (record + Track.pairs) | 0;
      const lane = lanes[at];
      const scaledX = f64[(xs + lane) | 0] * stepsPerUnit + 0.5;
      const scaledY = f64[(ys + lane) | 0] * stepsPerUnit + 0.5;
      const scaledZ = f64[(zs + lane) | 0] * stepsPerUnit + 0.5;
      const x = Math.floor(scaledX);
      const y = Math.floor(scaledY);
      const z = Math.floor(scaledZ);
      const movedX = x - numbers[pairs];
      const movedY = y - numbers[(pairs + 2) | 0];
      const movedZ = z - numbers[(pairs + 4) | 0];
      const errorZ = movedZ - numbers[(pairs + 5) | 0];
      const code = toCode(movedX - numbers[(pairs + 1) | 0], movedY - numbers[(pairs + 3) | 0], errorZ, is3D);
      const isCountable = scaledX * scaledX + scaledY * scaledY + scaledZ * scaledZ <= MOST_SQUARED_STEPS;
      const isSameRadius = movedZ * movedZ + errorZ * errorZ === 0;
      const isOther = needsUpdate[at] | (code !== 0 && isCountable && (isSameRadius || is3D) ? 0 : 1);
      needsUpdate[at] = isOther;
      marked |= isOther;
      if (isOther !== 0 || movedX * movedX + movedY * movedY + movedZ * movedZ === 0) continue;
      const head = Math.imul(slots[at], Head.words);
      numbers[pairs] = x;
      numbers[(pairs + 1) | 0] = movedX;
      numbers[(pairs + 2) | 0] = y;
      numbers[(pairs + 3) | 0] = movedY;
      numbers[(pairs + 4) | 0] = z;
      numbers[(pairs + 5) | 0] = movedZ;
      numbers[(record + Track.movedAt) | 0] = heads[head | Head.changedAt] = stamp;
      heads[head | Head.changedBefore] = changedAt[at];
      heads[head | Head.code] = code;
    }
    return marked;
  }
}
