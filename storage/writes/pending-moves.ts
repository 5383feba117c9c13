// A single move spends its time on a chain of cache misses: the directory, the header, the page and the index. So moves
// are deferred, their memory is prefetched together, and then they are written in order.
//
// Only a move that cannot fail is deferred. Users cannot tell, because whatever reads the clock, finds an id, counts
// entities, lists clusters, evicts or begins another write first calls `Clock.flushWrites`.

import { outOfLine } from '../base/out-of-line.js';
import type { DeferredWrites } from '../entities/clock.js';
import { Section } from '../layout/globals.js';
import { REGION_CELLS } from '../layout/grid.js';
import { clusterAt } from '../layout/lanes.js';
import { MoveRecord } from '../layout/write-records.js';
import { checkTarget, MAX_CELLS } from '../schema/geometry.js';
import type { Store } from '../store.js';
import { claimIfAway, commitBody, countLooseWrite, planCheckedMove, planMove } from './edits.js';
import { isWorthFetching, secureHeadroom } from './headroom.js';
import { logMove } from './undo.js';

/** Rounding can carry the centre of a vast box up to three times as far out as its target. */
const SAFE_CELLS = MAX_CELLS / 4;

/** Rounding may put a centre this many regions from its target. */
const REGION_MARGIN = 2 ** -12;

/** Records that wait must end before `BatchArea.rows`, since a caller may have kept the rows that `update` lent. */
export const enum MoveRecords {
  first = Section.workspace,
}

export class PendingMoves implements DeferredWrites {
  private readonly store: Store;
  /** Any body is valid with its centre this near the origin. */
  private readonly safeDistance: number;
  /** Whether a valid target is not enough, so that each move must also pass `mayFail`. It is fixed while moves wait. */
  private checksEachMove = false;
  /** Where the next record goes, and where those that may wait end. */
  private next: number = MoveRecords.first;
  private end: number = MoveRecords.first;

  constructor(store: Store) {
    this.store = store;
    this.safeDistance = store.arena.cellSize * SAFE_CELLS;
  }

  /**
   * Whether moves are being deferred. Moves spawn and despawn nothing, so the directory still says which ids are alive.
   */
  get isOpen(): boolean {
    return this.end !== MoveRecords.first;
  }

  /** Kept small and straight, so that V8 inlines all of it in the caller's loop and boxes no coordinate. */
  move(id: number, x: number, y: number, z: number | undefined): void {
    const { store } = this;
    let entry = store.directory.entryToWrite(id);
    const mayJoin = this.isSafe(x, y, z) && entry !== 0 && this.next < this.end;
    if (!mayJoin || (this.checksEachMove === true && this.mayFail(store.arena.i32[entry], x, y)))
      entry = this.begin(id, x, y, z) | 0;
    const { next } = this;
    writeMoveRecord(store, next, entry, x, y, z);
    this.next = (next + MoveRecord.words) | 0;
    if (next === this.end) this.writeAllNow();
  }

  writeAll(): void {
    const { store, next: end } = this;
    this.next = this.end = MoveRecords.first;
    store.workspace.release();
    const count = (end - MoveRecords.first) / MoveRecord.words;
    if (isWorthFetching(store, count)) store.arena.kernels.fetchMoves(MoveRecords.first, end);
    writeRecordedMoves(store, end);
  }

  private readonly writeAllNow = outOfLine((): void => this.writeAll());

  /**
   * The slow path: flushes the deferred moves, checks this one, starts a new group, and returns its directory entry.
   */
  private readonly begin = outOfLine((id: number, x: number, y: number, z: number | undefined): number => {
    const { store } = this;
    store.trim();
    store.beginWrite();
    const entry = store.directory.requireEntry(id);
    const isSafe = this.isSafe(x, y, z) && !this.mayFail(store.arena.i32[entry], x, y);
    this.checksEachMove = store.hasPlacelessTables || store.coldLand?.isEmpty === false;
    if (!isSafe) {
      const location = store.arena.i32[entry];
      checkTarget(store.tableOf(clusterAt(location)), x, y, z);
      planCheckedMove(store, location, x, y, z ?? Number.NaN);
    }
    if (store.undoLog !== undefined) logMove(store, store.undoLog, store.arena.i32[entry]);
    const count = isSafe ? secureHeadroom(store) : 0;
    this.end = MoveRecords.first + count * MoveRecord.words;
    store.workspace.take('move');
    if (count > 0) store.clock.deferredWrites = this;
    return entry;
  });

  /** For a safe target: whether the entity has no place, or its move may have to load a region. */
  private mayFail(location: number, x: number, y: number): boolean {
    const { store } = this;
    const { coldLand } = store;
    if (store.isPlaceless(location)) return true;
    if (coldLand === undefined || coldLand.isEmpty) return false;
    const scale = store.arena.cellsPerUnit / REGION_CELLS;
    const regionX = Math.floor(x * scale - REGION_MARGIN) | 0;
    const regionY = Math.floor(y * scale - REGION_MARGIN) | 0;
    if (Math.max(x * scale - regionX, y * scale - regionY) > 1 - REGION_MARGIN) return true;
    return !coldLand.canFileAt(clusterAt(location), regionX, regionY);
  }

  /** Whether the target is sure to be valid for any entity. */
  isSafe(x: number, y: number, z: number | undefined): boolean {
    if (typeof x !== 'number' || typeof y !== 'number' || !(z === undefined || typeof z === 'number')) return false;
    return Math.abs(x) + Math.abs(y) + Math.abs(z ?? 0) <= this.safeDistance;
  }
}

export function writeMoveRecord(store: Store, record: number, entry: number, x: number, y: number, z?: number): void {
  const { i32, f64 } = store.arena;
  const target = (record + MoveRecord.target) >> 1;
  f64[target] = x;
  f64[target + 1] = y;
  f64[target + 2] = z ?? Number.NaN;
  i32[(record + MoveRecord.entry) | 0] = entry;
}

/** Writes the moves whose records lie before `end`, in order. Their targets must be valid. */
export function writeRecordedMoves(store: Store, end: number): void {
  for (let record = writeAtHome(store, MoveRecords.first, end); record < end; ) {
    const { i32, f64 } = store.arena;
    const location = i32[i32[record + MoveRecord.entry]];
    const target = (record + MoveRecord.target) >> 1;
    const table = store.tableOf(clusterAt(location));
    const placed = planMove(store, location, f64[target], f64[target + 1], f64[target + 2]);
    commitBody(store, table, location, placed, claimIfAway(store, table, location, placed));
    record = writeAtHome(store, record + MoveRecord.words, end);
  }
}

/** Writes moves up to the first that leaves its home, and returns that one's record, or `end`. */
export function writeAtHome(store: Store, start: number, end: number): number {
  const { i32, kernels } = store.arena;
  const stop = kernels.writeMoves(start, end, store.clock.stamp);
  for (let record = start, reported = 0; record < stop; record += MoveRecord.words) {
    const cluster = i32[record + MoveRecord.changedCluster];
    if (cluster === 0) continue;
    if (cluster !== reported) store.commits.clusterWritten(cluster);
    reported = cluster;
    countLooseWrite(store, cluster);
  }
  return stop;
}
