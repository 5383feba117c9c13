// Handles the entities that an update moves out of their cluster's home. The kernels list the rows that may have left.
// Each is checked and gets a lane in its new cluster before the batch is written, so the move cannot fail.

import { grown } from '../../base/arrays.js';
import { readBody } from '../../entities/page.js';
import { BatchEntry } from '../../layout/batch.js';
import { Limit } from '../../layout/clusters.js';
import { lowestBit, nextLane } from '../../layout/lanes.js';
import { Placed } from '../../layout/scratch.js';
import type { Archetype } from '../../schema/archetype.js';
import { checkBody } from '../../schema/geometry.js';
import type { Store } from '../../store.js';
import { claimLane, releaseClaim, relocate } from '../migration.js';
import { type Batch, laneOfRow } from './batch.js';

const enum Leaver {
  cluster = 0,
  lane = 1,
  destination = 2,
  words = 3,
}

export class Leavers {
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly batch: Batch;
  /** By geometry column: the address of its rows, or 0 if it is not lent. */
  private readonly lentGeometry: readonly number[];
  private readonly spareRows: number;
  private leavers = new Int32Array(64 * Leaver.words);
  private bodies = new Float64Array(64 * Limit.geometryColumns);
  private count = 0;

  constructor(store: Store, table: Archetype, batch: Batch, lentGeometry: readonly number[], spareRows: number) {
    this.store = store;
    this.table = table;
    this.batch = batch;
    this.lentGeometry = lentGeometry;
    this.spareRows = spareRows;
  }

  /** `changedGeometry` has a bit for each column that changed. Throws for a bad body, or OUT_OF_MEMORY. */
  claim(changedGeometry: number): void {
    this.count = 0;
    this.findSuspects(changedGeometry);
    this.claimForSuspects();
  }

  private findSuspects(changedGeometry: number): void {
    const { kernels } = this.store.arena;
    const { entryCount } = this.batch;
    const { axes, isBox } = this.table;
    if (isBox) {
      for (let axis = 0; axis < axes; axis++) {
        if ((changedGeometry & ((1 | (1 << axes)) << axis)) === 0) continue;
        kernels.findSuspectBoxes(entryCount, axis, this.cornerRows(axis), this.cornerRows(axes + axis));
      }
      return;
    }
    const { lentGeometry } = this;
    for (let rest = changedGeometry & ~(1 << axes); rest !== 0; ) {
      const a = lowestBit(rest);
      const b = 31 - Math.clz32(rest);
      kernels.findSuspectCenters(entryCount, a, b, lentGeometry[a], lentGeometry[b]);
      rest &= ~((1 << a) | (1 << b));
    }
    if (changedGeometry & (1 << axes)) kernels.findSuspectRadii(entryCount, lentGeometry[axes]);
  }

  /** A corner that was not lent is fetched into the spare column. */
  private cornerRows(index: number): number {
    if (this.lentGeometry[index] !== 0) return this.lentGeometry[index];
    this.batch.gatherOne(this.table.geometry[index], this.spareRows);
    return this.spareRows;
  }

  private claimForSuspects(): void {
    const { store, batch } = this;
    try {
      for (let index = 0; index < batch.entryCount; index++) {
        const entry = batch.entry(index);
        const { i32 } = store.arena;
        const low = i32[entry + BatchEntry.suspectsLow];
        const high = i32[entry + BatchEntry.suspectsHigh];
        if ((low | high) === 0) continue;
        for (let row = nextLane(low, high, 0); row < Limit.lanes; row = nextLane(low, high, row + 1)) {
          this.claimForRow(entry, row);
        }
      }
    } catch (error) {
      for (let index = 0; index < this.count; index++) {
        releaseClaim(store, this.table, this.leavers[index * Leaver.words + Leaver.destination]);
      }
      throw error;
    }
  }

  private claimForRow(entry: number, row: number): void {
    const { store, table, lentGeometry } = this;
    const { arena } = store;
    const { i32, f64, body } = arena;
    const cluster = i32[entry + BatchEntry.cluster];
    const lane = laneOfRow(i32[entry + BatchEntry.lanesLow], i32[entry + BatchEntry.lanesHigh], row);
    readBody(arena, table, cluster, lane, body);
    for (let index = 0; index < lentGeometry.length; index++) {
      const rows = lentGeometry[index];
      if (rows !== 0) body[index] = f64[(rows >> 1) + i32[entry + BatchEntry.firstRow] + row];
    }
    checkBody(arena, table, body);
    const destination =
      (arena.kernels.compareBody(cluster, lane) & Placed.columns) === 0 ? 0 : claimLane(store, table, cluster);
    if (destination === 0) return;

    const count = this.count++;
    if (count * Leaver.words === this.leavers.length) {
      this.leavers = grown(this.leavers, 0);
      this.bodies = grown(this.bodies, 0);
    }
    this.leavers[count * Leaver.words + Leaver.cluster] = cluster;
    this.leavers[count * Leaver.words + Leaver.lane] = lane;
    this.leavers[count * Leaver.words + Leaver.destination] = destination;
    for (let index = 0; index < lentGeometry.length; index++)
      this.bodies[count * Limit.geometryColumns + index] = body[index];
  }

  /** After the batch is written. */
  move(): void {
    const { store, table, leavers, bodies } = this;
    const { body } = store.arena;
    for (let index = 0; index < this.count; index++) {
      const at = index * Leaver.words;
      for (let value = 0; value < table.geometry.length; value++)
        body[value] = bodies[index * Limit.geometryColumns + value];
      relocate(store, table, leavers[at + Leaver.cluster], leavers[at + Leaver.lane], leavers[at + Leaver.destination]);
    }
  }
}
