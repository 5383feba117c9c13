// The bulk write: lends columns to a callback, batch by batch, and then finds out what changed.
// A batch is checked, and lanes are claimed for the entities that leave home, before any of it is written.

import { type Archetype, type Column, ID_COLUMN, Kind } from './archetype.js';
import { Batch, laneOfRow, MAX_BATCH_COLUMNS } from './batch.js';
import { checkSynchronous } from './checks.js';
import { HOME_REACH } from './clusters.js';
import type { CommandQueue } from './commands.js';
import { fail } from './errors.js';
import { checkBody } from './geometry.js';
import { grown, nextLane } from './lanes.js';
import { BatchEntry, Cluster, ColumnType, Flag, Limit, Placed } from './layout.js';
import { claimLane, releaseClaim, relocate } from './migration.js';
import { entityCount, isEmpty, readBody } from './page.js';
import { checkNumber } from './row.js';
import type { Store } from './store.js';

export type LentBatch = { count: number } & Record<string, Float64Array | number>;

/** Each column has a copy, and `id` and the other corners of a box need room too. */
const MAX_COLUMNS = Math.floor((MAX_BATCH_COLUMNS - 4) / 2);
/** An update moves at most one entity in this many between clusters of a cell; a faster crowd swells its boxes instead. */
const MOVE_COST = 8;
/** Repair work that an updated entity earns. */
const UPDATE_WORK = 1 / 32;
const LOCK_REASON = 'inside an update callback, write to the lent columns or queue commands; direct writes must wait';
const BODY_VALUES = 6;
const MAX_F32 = 3.4e38;

const enum Leaver {
  cluster = 0,
  lane = 1,
  destination = 2,
  words = 3,
}

interface LentColumn {
  readonly column: Column;
  readonly rows: number;
  readonly untouchedRows: number;
  /** A column that one batch of a run has changed is taken to change in the others, which spares it the comparison. */
  changed: boolean;
}

function checkUpdateColumns(table: Archetype, names: readonly string[]): Column[] {
  const columns = [...new Set(names)].filter((name) => name !== 'id').map((name) => table.column(name));
  const blob = columns.find(({ kind }) => kind >= Kind.string);
  if (blob)
    fail('INVALID_VALUE', `table '${table.name}': update lends only numbers, and ${blob.name} is ${blob.fieldType}`);
  if (columns.length > MAX_COLUMNS) fail('INVALID_VALUE', `update lends at most ${MAX_COLUMNS} columns at once`);
  return columns;
}

/** Updates one table through one list of columns. It can be kept and run again. */
export class Update {
  private readonly store: Store;
  readonly table: Archetype;
  private readonly batch: Batch;
  private readonly lent: LentColumn[];
  private readonly idRows: number;
  private hasIds = false;
  /** By geometry column: the lent one, or undefined. */
  private readonly lentGeometry: (LentColumn | undefined)[];
  private readonly argument: LentBatch;
  private leavers = new Int32Array(64 * Leaver.words);
  private leaverBodies = new Float64Array(64 * BODY_VALUES);
  private leaverCount = 0;

  constructor(store: Store, table: Archetype, names: readonly string[]) {
    const columns = checkUpdateColumns(table, names);
    const batch = new Batch(store.arena, columns.length * 2 + 2);
    this.store = store;
    this.table = table;
    this.batch = batch;
    this.idRows = batch.rowsAddress(0);
    this.lent = columns.map((column, position) => ({
      column,
      rows: batch.rowsAddress(position * 2 + 2),
      untouchedRows: batch.rowsAddress(position * 2 + 3),
      changed: false,
    }));
    this.lentGeometry = table.geometry.map((column) => this.lent.find((lent) => lent.column === column));
    const ids = batch.view(this.idRows);
    // Most callbacks never look at the ids, so they are fetched on demand.
    const getIds = (): Float64Array => {
      if (!this.hasIds && store.lockedBecause === LOCK_REASON) batch.gather(ID_COLUMN, this.idRows);
      this.hasIds = true;
      return ids;
    };
    this.argument = Object.defineProperty({ count: 0 }, 'id', { get: getIds, enumerable: true });
    for (const { column, rows } of this.lent) this.argument[column.name] = batch.view(rows);
  }

  /** Visits the runs between two offsets, which all belong to this table. */
  run(
    runs: Int32Array,
    start: number,
    end: number,
    callback: (batch: LentBatch) => unknown,
    commands: CommandQueue,
  ): void {
    const { store, batch, argument } = this;
    for (const lent of this.lent) lent.changed = false;
    for (let at = start; at < end; ) {
      at = batch.take(runs, at, end);
      this.lend();
      const queued = commands.length;
      try {
        store.lockedBecause = LOCK_REASON;
        argument.count = batch.rowCount;
        try {
          checkSynchronous(callback(argument), 'update');
        } finally {
          store.lockedBecause = undefined;
        }
        store.beginWrite();
        this.apply();
      } catch (error) {
        commands.truncate(queued);
        throw error;
      }
    }
  }

  private lend(): void {
    const { batch } = this;
    this.hasIds = false;
    for (const { column, rows, untouchedRows, changed } of this.lent) {
      batch.gather(column, rows);
      if (!changed) this.store.arena.kernels.copyRows(rows, untouchedRows, batch.rowCount);
    }
  }

  private apply(): void {
    const { store, batch } = this;
    let changedGeometry = 0;
    let changedCategory = false;
    for (const lent of this.lent) {
      const { column } = lent;
      lent.changed ||= store.arena.kernels.rowsDiffer(lent.rows, lent.untouchedRows, batch.rowCount) !== 0;
      if (!lent.changed) continue;
      if (column.kind === Kind.geometry) changedGeometry |= 1 << column.index;
      else if (column.kind !== Kind.float || column.type !== ColumnType.f64) this.checkRows(lent);
      changedCategory ||= column.kind === Kind.category;
    }
    this.leaverCount = 0;
    if (changedGeometry !== 0) {
      this.findSuspects(changedGeometry);
      this.claimForLeavers();
    }

    for (const { column, rows, changed } of this.lent) {
      const stampOffset = store.stampsParts ? column.stampOffset : 0;
      if (changed) batch.scatter(column, rows, stampOffset, store.clock.stamp);
    }
    this.markChanges();
    this.moveLeavers();
    if (changedGeometry !== 0 || changedCategory) this.refit(changedGeometry, changedCategory);
  }

  private checkRows({ column, rows }: LentColumn): void {
    const { f64, kernels } = this.store.arena;
    const isFloat = column.kind === Kind.float;
    const min = isFloat ? -MAX_F32 : column.kind === Kind.category ? 0 : column.min;
    if (kernels.rowsAreWithin(rows, this.batch.rowCount, min, isFloat ? MAX_F32 : column.max, isFloat ? 0 : 1)) return;
    // Some value is wrong, or is right but unusual, such as NaN in a float or a signed category.
    const end = (rows >> 1) + this.batch.rowCount;
    for (let at = rows >> 1; at < end; at++) f64[at] = checkNumber(this.table, column, f64[at]);
  }

  private findSuspects(changedGeometry: number): void {
    const { table, batch } = this;
    const { kernels } = this.store.arena;
    for (let axis = 0; axis < table.axes; axis++) {
      const upper = table.isBox ? table.axes + axis : axis;
      if ((changedGeometry & ((1 << axis) | (1 << upper))) === 0) continue;
      kernels.findSuspects(batch.entryCount, axis, this.geometryRows(axis), this.geometryRows(upper), HOME_REACH);
    }
    if (!table.isBox && changedGeometry & (1 << table.axes)) {
      kernels.findSuspectRadii(batch.entryCount, this.geometryRows(table.axes));
    }
  }

  /** A corner that was not lent is fetched into the spare column. */
  private geometryRows(index: number): number {
    const lent = this.lentGeometry[index];
    if (lent !== undefined) return lent.rows;
    this.batch.gather(this.table.geometry[index], this.batch.rowsAddress(1));
    return this.batch.rowsAddress(1);
  }

  private claimForLeavers(): void {
    const { store, batch } = this;
    try {
      for (let index = 0; index < batch.entryCount; index++) {
        const entry = batch.entry(index);
        const low = store.arena.i32[entry + BatchEntry.suspectsLow];
        const high = store.arena.i32[entry + BatchEntry.suspectsHigh];
        const before = this.leaverCount;
        for (let row = nextLane(low, high, 0); row < Limit.lanes; row = nextLane(low, high, row + 1)) {
          this.claimForRow(entry, row);
        }
        this.settleCredit(store.arena.i32[entry + BatchEntry.cluster], this.leaverCount - before);
      }
    } catch (error) {
      for (let index = 0; index < this.leaverCount; index++) {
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
      const lent = lentGeometry[index];
      if (lent !== undefined) body[index] = f64[(lent.rows >> 1) + i32[entry + BatchEntry.firstRow] + row];
    }
    checkBody(arena, table, body);
    const destination =
      (arena.kernels.compareBody(cluster, lane) & Placed.columns) === 0 ? 0 : claimLane(store, table, cluster);
    if (destination === 0) return;

    const count = this.leaverCount++;
    if (count * Leaver.words === this.leavers.length) {
      this.leavers = grown(this.leavers, 0);
      this.leaverBodies = grown(this.leaverBodies, 0);
    }
    this.leavers[count * Leaver.words + Leaver.cluster] = cluster;
    this.leavers[count * Leaver.words + Leaver.lane] = lane;
    this.leavers[count * Leaver.words + Leaver.destination] = destination;
    for (let index = 0; index < lentGeometry.length; index++)
      this.leaverBodies[count * BODY_VALUES + index] = body[index];
  }

  /** A cluster in debt gave up only those that left the cell; upkeep finds the others if no later update does. */
  private settleCredit(cluster: number, leavers: number): void {
    const { i32 } = this.store.arena;
    const credit = i32[cluster + Cluster.credit];
    if (credit < 0) {
      i32[cluster + Cluster.flags] |= Flag.hasStrays | Flag.updatedThisTick;
      this.store.repairQueue.add(cluster);
    }
    const cost = credit < 0 ? 0 : leavers * MOVE_COST;
    i32[cluster + Cluster.credit] = Math.min(credit + entityCount(i32, cluster) - cost, Limit.lanes);
  }

  private markChanges(): void {
    const { store, batch } = this;
    const { i32 } = store.arena;
    for (let index = 0; index < batch.entryCount; index++) {
      const entry = batch.entry(index);
      const low = i32[entry + BatchEntry.changedLow];
      const high = i32[entry + BatchEntry.changedHigh];
      if ((low | high) !== 0) store.changes.mark(i32[entry + BatchEntry.cluster], low, high);
    }
    store.repairQueue.earn(batch.rowCount * UPDATE_WORK);
  }

  private moveLeavers(): void {
    const { store, table, leavers, leaverBodies } = this;
    const { body } = store.arena;
    for (let index = 0; index < this.leaverCount; index++) {
      const at = index * Leaver.words;
      for (let value = 0; value < table.geometry.length; value++)
        body[value] = leaverBodies[index * BODY_VALUES + value];
      relocate(store, table, leavers[at + Leaver.cluster], leavers[at + Leaver.lane], leavers[at + Leaver.destination]);
    }
  }

  private refit(changedGeometry: number, changedCategory: boolean): void {
    const { store, batch } = this;
    const { i32 } = store.arena;
    for (let index = 0; index < batch.entryCount; index++) {
      const entry = batch.entry(index);
      const cluster = i32[entry + BatchEntry.cluster];
      if ((i32[entry + BatchEntry.changedLow] | i32[entry + BatchEntry.changedHigh]) === 0 || isEmpty(i32, cluster))
        continue;
      if (changedGeometry !== 0) store.clusters.refit(cluster, changedGeometry);
      if (changedCategory) store.clusters.recountCategories(cluster);
      store.index.tightenInTurn(cluster);
    }
  }
}
