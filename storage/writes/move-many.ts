// Moves many entities as one write: all of them, or none. Where an id is listed twice, its last position counts.

import { isList, show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { PLACEHOLDER } from '../entities/directory.js';
import { clusterAt } from '../layout/lanes.js';
import { MoveRecord } from '../layout/write-records.js';
import { checkPoint, checkTarget, isPoint } from '../schema/geometry.js';
import type { Store } from '../store.js';
import { claimIfAway, commitBody, planCheckedMove } from './edits.js';
import { releaseClaim } from './migration.js';
import { MoveRecords, writeAtHome, writeMoveRecord } from './pending-moves.js';
import { logMoves } from './undo.js';

type Numbers = ArrayLike<number>;

/** The memory of this many rows is fetched together. */
const CHUNK_ROWS = 64;

/** A row that takes its entity out of its home. */
interface Leaver {
  readonly location: number;
  readonly row: number;
  readonly claim: number;
}

function checkList(name: string, list: Numbers, ids: Numbers): void {
  if (!isList(list)) fail('INVALID_VALUE', `moveMany: ${name} must be an array, got ${show(list)}`);
  if (list.length !== ids.length) fail('INVALID_VALUE', `moveMany: ${ids.length} ids but ${list.length} ${name}`);
}

export function moveMany(store: Store, ids: Numbers, xs: Numbers, ys: Numbers, zs: Numbers | undefined): void {
  store.trim();
  store.beginWrite();
  checkList('ids', ids, ids);
  checkList('xs', xs, ids);
  checkList('ys', ys, ids);
  if (zs !== undefined) checkList('zs', zs, ids);
  const entries = findEntries(store, ids);
  if (store.hasPlacelessTables)
    for (const entry of entries)
      if (entry !== 0) store.tableOf(clusterAt(store.arena.i32[entry])).checkHasPlace('a move');
  for (let row = 0; store.realm !== undefined && row < ids.length; row++) store.checkOwned(ids[row]);
  if (store.undoLog !== undefined) logMoves(store, store.undoLog, entries);
  store.workspace.use('moveMany', () => new Moves(store, entries, xs, ys, zs).run());
}

/** Each row's word in the directory, or 0 if a later row overrules it. */
function findEntries({ arena, directory }: Store, ids: Numbers): Int32Array {
  const entries = new Int32Array(ids.length);
  const locations = new Int32Array(ids.length);
  for (let row = 0; row < ids.length; row++) entries[row] = directory.requireEntry(ids[row]);
  const { i32 } = arena;
  for (let row = entries.length - 1; row >= 0; row--) {
    locations[row] = i32[entries[row]];
    i32[entries[row]] = PLACEHOLDER;
  }
  for (let row = 0; row < entries.length; row++) {
    if (locations[row] === PLACEHOLDER) entries[row] = 0;
    else i32[entries[row]] = locations[row];
  }
  return entries;
}

class Moves {
  private readonly store: Store;
  /** 0 for a row that needs nothing more. */
  private readonly entries: Int32Array;
  private readonly xs: Numbers;
  private readonly ys: Numbers;
  private readonly zs: Numbers | undefined;
  private readonly leavers: Leaver[] = [];
  /** The row of each record. */
  private readonly rows: number[] = [];

  constructor(store: Store, entries: Int32Array, xs: Numbers, ys: Numbers, zs: Numbers | undefined) {
    this.store = store;
    this.entries = entries;
    this.xs = xs;
    this.ys = ys;
    this.zs = zs;
  }

  run(): void {
    const { store, entries, leavers } = this;
    try {
      for (let row = 0; row < entries.length; row++) this.check(row);
      for (let row = 0; row < entries.length; row += CHUNK_ROWS) this.claimForLeavers(this.record(row));
    } catch (error) {
      for (const { claim } of leavers) if (claim !== 0) releaseClaim(store, store.tableOf(clusterAt(claim)), claim);
      throw error;
    }
    for (let row = 0; row < entries.length; row += CHUNK_ROWS) {
      const end = this.record(row);
      store.arena.kernels.fetchMoves(MoveRecords.first, end);
      writeAtHome(store, MoveRecords.first, end);
    }
    for (const { location, row, claim } of leavers) {
      commitBody(store, store.tableOf(clusterAt(location)), location, this.plan(location, row), claim);
    }
  }

  private check(row: number): void {
    const { store, xs, ys, zs } = this;
    const z = zs === undefined ? undefined : (zs[row] ?? Number.NaN);
    if (isPoint(xs[row], ys[row], z)) return;
    if (this.entries[row] === 0) checkPoint('moveMany', xs[row], ys[row], zs?.[row]);
    else checkTarget(store.tableOf(clusterAt(store.arena.i32[this.entries[row]])), xs[row], ys[row], z);
  }

  /** Writes the records of a chunk of rows, and returns where they end. */
  private record(firstRow: number): number {
    const { store, entries, rows, xs, ys, zs } = this;
    let count = 0;
    for (let row = firstRow; row < Math.min(firstRow + CHUNK_ROWS, entries.length); row++) {
      if (entries[row] === 0) continue;
      writeMoveRecord(store, MoveRecords.first + count * MoveRecord.words, entries[row], xs[row], ys[row], zs?.[row]);
      rows[count++] = row;
    }
    return MoveRecords.first + count * MoveRecord.words;
  }

  private claimForLeavers(end: number): void {
    const { store, entries } = this;
    const { kernels } = store.arena;
    for (
      let at = kernels.findAway(MoveRecords.first, end);
      at < end;
      at = kernels.findAway(at + MoveRecord.words, end)
    ) {
      const row = this.rows[(at - MoveRecords.first) / MoveRecord.words];
      const location = store.arena.i32[entries[row]];
      const claim = claimIfAway(store, store.tableOf(clusterAt(location)), location, this.plan(location, row));
      this.leavers.push({ location, row, claim });
      entries[row] = 0;
    }
  }

  private plan(location: number, row: number): number {
    return planCheckedMove(this.store, location, this.xs[row], this.ys[row], this.zs?.[row] ?? Number.NaN);
  }
}
