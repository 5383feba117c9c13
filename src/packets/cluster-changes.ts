// What changed in one cluster since some time, encoded once for all the observers that polled then.
// A lane that only moved has a fixed-size move. Any other change, and a move that does not fit, has a change record.

import { lowestBit, nextLane } from '../../storage/lanes.js';
import { Cluster, Lane, Limit, Scratch } from '../../storage/layout.js';
import { doubleColumn, originOf, readNumber } from '../../storage/page.js';
import type { Store } from '../../storage/store.js';
import { ANCHOR_STEPS, coordinateWords, WORD_BYTES } from '../replica/format.js';
import { MAX_STEPS, toSteps, type WireTable } from './wire-table.js';
import type { Writer } from './writer.js';

const toAnchor = (value: number, stepsPerUnit: number): number => toSteps(value, stepsPerUnit / ANCHOR_STEPS);

export class ClusterChanges {
  /** The lanes that have a move. */
  movedLow = 0;
  movedHigh = 0;
  /** The lanes that have a change record. */
  recordedLow = 0;
  recordedHigh = 0;
  isWide = false;
  moveWords = 0;
  /** The word of the cache at which lane 0's move would be. */
  movesAt = 0;
  /** The word of the cache that holds where lane 0's record starts. The next word holds where it ends. */
  boundsAt = 0;
  anchorX = 0;
  anchorY = 0;
  anchorZ = 0;

  /** Appends to the cache, and leaves it on a word. */
  encode(store: Store, table: WireTable, cluster: number, since: number, cache: Writer): void {
    this.sortLanes(store, table, cluster, since);
    if ((this.movedLow | this.movedHigh) !== 0) this.encodeMoves(store, table, cluster, cache);
    if ((this.recordedLow | this.recordedHigh) !== 0) this.encodeRecords(table, cluster, since, cache);
  }

  private sortLanes({ arena }: Store, { otherStamps }: WireTable, cluster: number, since: number): void {
    const { kernels, scratchI32, i32 } = arena;
    let low = 0;
    let high = 0;
    for (let index = 0; index < otherStamps.length; index++) {
      kernels.lanesAfter(cluster, otherStamps[index], since);
      low |= scratchI32[Scratch.lanes];
      high |= scratchI32[Scratch.lanes + 1];
    }
    kernels.lanesAfter(cluster, Lane.movedAt, since);
    this.recordedLow = low & i32[cluster + Cluster.occupancyLow];
    this.recordedHigh = high & i32[cluster + Cluster.occupancyHigh];
    this.movedLow = scratchI32[Scratch.lanes] & ~low & i32[cluster + Cluster.occupancyLow];
    this.movedHigh = scratchI32[Scratch.lanes + 1] & ~high & i32[cluster + Cluster.occupancyHigh];
  }

  private encodeMoves(store: Store, table: WireTable, cluster: number, cache: Writer): void {
    const { arena } = store;
    const { stepsPerUnit, archetype } = table;
    this.anchorX = toAnchor(originOf(arena, cluster, 0), stepsPerUnit);
    this.anchorY = toAnchor(originOf(arena, cluster, 1), stepsPerUnit);
    this.anchorZ = archetype.axes === 3 ? toAnchor(originOf(arena, cluster, 2), stepsPerUnit) : 0;
    const farthest = Math.max(Math.abs(this.anchorX), Math.abs(this.anchorY), Math.abs(this.anchorZ));
    const start = cache.length;
    if (farthest * ANCHOR_STEPS < MAX_STEPS / 2) {
      if (this.tryMoves(store, table, cluster, cache, false)) return;
      cache.length = start;
      if (this.tryMoves(store, table, cluster, cache, true)) return;
      cache.length = start;
    }
    this.recordedLow |= this.movedLow;
    this.recordedHigh |= this.movedHigh;
    this.movedLow = this.movedHigh = 0;
  }

  /** False if some id or coordinate does not fit. */
  private tryMoves(store: Store, table: WireTable, cluster: number, cache: Writer, isWide: boolean): boolean {
    const { movedLow, movedHigh } = this;
    const firstLane = nextLane(movedLow, movedHigh, 0);
    const endLane = movedHigh === 0 ? 32 - Math.clz32(movedLow) : Limit.lanes - Math.clz32(movedHigh);
    const moveWords = 1 + coordinateWords(table.coordinates.length, isWide);
    this.isWide = isWide;
    this.moveWords = moveWords;
    this.movesAt = (cache.claim((endLane - firstLane) * moveWords * WORD_BYTES) >> 2) - firstLane * moveWords;
    if (moveWords === 2 && !table.archetype.isF32) {
      return (
        this.tryPointMoves(store, table, cluster, cache.words, movedLow, 0) &&
        this.tryPointMoves(store, table, cluster, cache.words, movedHigh, 32)
      );
    }
    for (let lane = firstLane; lane < endLane; lane = nextLane(movedLow, movedHigh, lane + 1)) {
      if (!this.tryMove(store, table, cluster, cache.words, lane)) return false;
    }
    return true;
  }

  private tryMove({ arena }: Store, table: WireTable, cluster: number, words: Int32Array, lane: number): boolean {
    const { coordinates, stepsPerUnit } = table;
    const id = arena.f64[doubleColumn(arena.i32, cluster, Lane.id) + lane];
    const at = this.movesAt + lane * this.moveWords;
    if (id >>> 0 !== id) return false;
    words[at] = id;
    for (let index = 0; index < coordinates.length; index++) {
      const { axis } = coordinates[index];
      const anchor = axis === 0 ? this.anchorX : axis === 1 ? this.anchorY : this.anchorZ;
      const steps = toSteps(readNumber(arena, cluster, lane, coordinates[index]), stepsPerUnit) - anchor * ANCHOR_STEPS;
      if (steps !== (this.isWide ? steps | 0 : (steps << 16) >> 16)) return false;
      if (this.isWide) words[at + 1 + index] = steps;
      else if (index % 2 === 0) words[at + 1 + (index >> 1)] = steps & 0xffff;
      else words[at + 1 + (index >> 1)] |= steps << 16;
    }
    return true;
  }

  /** `tryMove` for the usual case, over one word of lanes: narrow moves of f64 circles. */
  private tryPointMoves(
    { arena }: Store,
    { coordinates, stepsPerUnit }: WireTable,
    cluster: number,
    words: Int32Array,
    lanes: number,
    firstLane: number,
  ): boolean {
    const { i32, f64 } = arena;
    const ids = doubleColumn(i32, cluster, Lane.id) + firstLane;
    const xs = doubleColumn(i32, cluster, coordinates[0].offset) + firstLane;
    const ys = doubleColumn(i32, cluster, coordinates[1].offset) + firstLane;
    const moves = this.movesAt + firstLane * 2;
    const zeroX = this.anchorX * ANCHOR_STEPS;
    const zeroY = this.anchorY * ANCHOR_STEPS;
    for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
      const lane = lowestBit(rest);
      const id = f64[ids + lane];
      const x = toSteps(f64[xs + lane], stepsPerUnit) - zeroX;
      const y = toSteps(f64[ys + lane], stepsPerUnit) - zeroY;
      if (!(id < 2 ** 32 && Math.abs(x) < 2 ** 15 && Math.abs(y) < 2 ** 15)) return false;
      words[moves + lane * 2] = id;
      words[moves + lane * 2 + 1] = (x & 0xffff) | (y << 16);
    }
    return true;
  }

  private encodeRecords(table: WireTable, cluster: number, since: number, cache: Writer): void {
    const { recordedLow: low, recordedHigh: high } = this;
    const bounds = cache.claim((Limit.lanes + 1) * WORD_BYTES) >> 2;
    this.boundsAt = bounds;
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      cache.words[bounds + lane] = cache.length;
      table.writeChange(cache, cluster, lane, since);
      cache.words[bounds + lane + 1] = cache.length;
    }
    cache.padToWord();
  }
}
