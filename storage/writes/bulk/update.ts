// The bulk write: lends columns to a callback, batch by batch, and then finds out what changed.
// A batch is checked, and lanes are claimed for the entities that leave home, before any of it is written.

import { checkSynchronous } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import { idAt, isEmpty } from '../../entities/page.js';
import { checkNumber } from '../../entities/row.js';
import type { UndoLog } from '../../entities/undo-log.js';
import { BatchEntry } from '../../layout/batch.js';
import { Cluster, ColumnType, Flag } from '../../layout/clusters.js';
import { clusterAt, laneAt } from '../../layout/lanes.js';
import { KeyChanges } from '../../lookups/key-changes.js';
import { type Archetype, type Column, ID_COLUMN } from '../../schema/archetype.js';
import { Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import type { CommandQueue } from '../commands/commands.js';
import { logEdits } from '../undo.js';
import { noteColumnWrite } from '../write-notes.js';
import { Batch, MAX_BATCH_COLUMNS } from './batch.js';
import { locationsOfRows } from './batch-rows.js';
import { Leavers } from './leavers.js';
import { type LentBatch, makeLentBatch } from './lent-batch.js';

/** Up to this many columns have a copy, to tell which changed. `id` and the other corners of a box need room too. */
const MAX_COPIED_COLUMNS = Math.floor((MAX_BATCH_COLUMNS - 2) / 2);
const MAX_COLUMNS = 111;
/** What each updated entity adds to the next tick's upkeep budget. */
const UPDATE_WORK = 1 / 128;
const LOCK_REASON = 'inside an update callback, write to the lent columns or queue commands; direct writes must wait';
const MAX_F32 = 3.4e38;

interface LentColumn {
  readonly column: Column;
  readonly rows: number;
  readonly untouchedRows: number;
  /** Once a batch has changed the column, later batches assume that it changes too, and skip the comparison. */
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
  private readonly hasCopies: boolean;
  private hasIds = false;
  private readonly argument: LentBatch;
  private readonly leavers: Leavers;

  constructor(store: Store, table: Archetype, names: readonly string[]) {
    const columns = checkUpdateColumns(table, names);
    this.hasCopies = columns.length <= MAX_COPIED_COLUMNS;
    const batch = new Batch(store.arena, columns.length * (this.hasCopies ? 2 : 1) + 2);
    this.store = store;
    this.table = table;
    this.batch = batch;
    this.idRows = batch.rowsAddress(0);
    this.lent = columns.map((column, position) => ({
      column,
      rows: batch.rowsAddress(position + 2),
      untouchedRows: batch.rowsAddress(position + 2 + columns.length),
      changed: false,
    }));
    const lentGeometry = table.geometry.map((column) => this.lent.find((lent) => lent.column === column)?.rows ?? 0);
    this.leavers = new Leavers(store, table, batch, lentGeometry, batch.rowsAddress(1));
    const ids = batch.view(this.idRows);
    // Most callbacks never look at the ids, so they are fetched on demand.
    const fetchIds = (): Float64Array => {
      if (!this.hasIds && store.lockedBecause === LOCK_REASON) batch.gatherOne(ID_COLUMN, this.idRows);
      this.hasIds = true;
      return ids;
    };
    this.argument = makeLentBatch(
      fetchIds,
      this.lent.map(({ column, rows }) => [column.name, batch.view(rows)]),
    );
  }

  /** Visits the runs between two offsets, which all belong to this table. It skips a batch that `shortcut` has done. */
  run(
    runs: Int32Array,
    start: number,
    end: number,
    callback: (batch: LentBatch) => unknown,
    commands: CommandQueue,
    shortcut?: (batch: Batch) => boolean,
  ): void {
    const { store, batch, argument } = this;
    for (const lent of this.lent) lent.changed = !this.hasCopies;
    for (let at = start; at < end; ) {
      at = batch.take(runs, at, end);
      if (store.undoLog === undefined && shortcut?.(batch)) continue;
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
    for (const { column, rows } of this.lent) batch.list(column, rows);
    batch.gather();
    const isLogged = this.hasCopies && this.store.undoLog !== undefined;
    for (const { rows, untouchedRows, changed } of this.lent) {
      if (!changed || isLogged) this.store.arena.kernels.copyRows(rows, untouchedRows, batch.rowCount);
    }
  }

  private apply(): void {
    const { store, batch } = this;
    let changedGeometry = 0;
    const changedFields: Column[] = [];
    for (const lent of this.lent) {
      const { column } = lent;
      lent.changed ||= store.arena.kernels.rowsDiffer(lent.rows, lent.untouchedRows, batch.rowCount) !== 0;
      if (!lent.changed) continue;
      if (column.kind === Kind.geometry) changedGeometry |= 1 << column.index;
      else if (column.kind !== Kind.float || column.type !== ColumnType.f64) this.checkRows(lent);
      if (column.axis < 0) changedFields.push(column);
    }
    if (store.undoLog !== undefined) this.logChanges(store.undoLog);
    const keys = this.changesKeys ? new KeyChanges(store, this.table) : undefined;
    try {
      if (keys !== undefined) this.claimKeys(keys);
      if (changedGeometry !== 0) this.leavers.claim(changedGeometry);
    } catch (error) {
      keys?.release();
      throw error;
    }

    for (const { column, rows, changed } of this.lent) {
      if (changed) batch.list(column, rows);
    }
    batch.scatter(store.clock.stamp);
    if (changedGeometry !== 0) {
      this.leavers.move();
      store.arena.kernels.refitChanged(batch.entryCount, changedGeometry);
    }
    commitBatch(store, batch, changedFields);
    keys?.commit();
  }

  private get changesKeys(): boolean {
    const { lookupColumns } = this.table;
    return (
      lookupColumns.length > 0 && this.lent.some(({ column, changed }) => changed && lookupColumns.includes(column))
    );
  }

  private claimKeys(keys: KeyChanges): void {
    const { arena } = this.store;
    const locations = locationsOfRows(this.store, this.batch);
    const ids = locations.map((location) => idAt(arena, clusterAt(location), laneAt(location)));
    keys.claimForEdits(ids, locations, (column, row) => {
      const lent = this.lent.find((candidate) => candidate.column === column);
      // Adding zero turns -0 into 0.
      return lent && arena.f64[(lent.rows >> 1) + row] + 0;
    });
  }

  private logChanges(log: UndoLog): void {
    const { store } = this;
    const { i32 } = store.arena;
    const changed = this.lent.filter((lent) => lent.changed);
    const differs = ({ rows, untouchedRows }: LentColumn, word: number): boolean =>
      i32[rows + word] !== i32[untouchedRows + word] || i32[rows + word + 1] !== i32[untouchedRows + word + 1];
    const isWritten = (row: number): boolean => !this.hasCopies || changed.some((lent) => differs(lent, row * 2));
    const locations = changed.length === 0 ? [] : locationsOfRows(store, this.batch, isWritten);
    const columns = changed.map(({ column }) => column);
    if (locations.length > 0) logEdits(store, log, locations, columns);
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
}

/** Reports the clusters that a batch has changed. An emptied one has been reported already. `fields` are no coordinates. */
export function commitBatch(store: Store, batch: Batch, fields: readonly Column[]): void {
  const { commits, clusters, repairQueue } = store;
  const { i32 } = store.arena;
  for (let position = 0; position < batch.entryCount; position++) {
    const entry = batch.entry(position);
    const cluster = i32[entry + BatchEntry.cluster];
    if ((i32[entry + BatchEntry.changedLow] | i32[entry + BatchEntry.changedHigh]) === 0 || isEmpty(i32, cluster))
      continue;
    commits.clusterWritten(cluster);
    for (let at = 0; at < fields.length; at++) {
      noteColumnWrite(store, cluster, fields[at]);
      if (fields[at].kind === Kind.category) clusters.recountCategories(cluster);
    }
    if (i32[entry + BatchEntry.keepsStrays] === 0) continue;
    // Upkeep moves them if no later write does.
    i32[cluster + Cluster.flags] |= Flag.hasStrays | Flag.updatedThisTick;
    repairQueue.add(cluster);
  }
  repairQueue.earn(batch.rowCount * UPDATE_WORK);
}
