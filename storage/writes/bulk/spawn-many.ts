// The bulk load: sorts rows by partition, claims lanes for all of them, and only then fills the pages.
// If anything is refused, every claim is given back.

import { fail } from '../../base/errors.js';
import { PLACEHOLDER } from '../../entities/directory.js';
import { Ids } from '../../entities/directory-cache.js';
import type { Values } from '../../entities/row.js';
import { RowTarget } from '../../layout/batch.js';
import { Run } from '../../layout/clusters.js';
import { Global } from '../../layout/globals.js';
import { RunList } from '../../layout/lanes.js';
import { keyChangesFor } from '../../lookups/key-changes.js';
import type { Archetype } from '../../schema/archetype.js';
import type { Space } from '../../space/space.js';
import type { Store } from '../../store.js';
import { checkUnused } from '../lifecycle.js';
import { vacate } from '../migration.js';
import { nowhereFor, pointOfId } from '../placeless.js';
import { logSpawns } from '../undo.js';
import { fillPages } from './fill-pages.js';
import { Group } from './partition-groups.js';
import { PartitionSort } from './partition-sort.js';
import { checkSpawnColumns, keyInRow, type SpawnColumns } from './spawn-columns.js';

/** About how much of a load's memory is lanes in use. */
const USUAL_FILL = 0.7;

export function spawnMany(store: Store, table: Archetype, values: Values, asked: Space): Float64Array {
  // This runs the caller's getters, which may use the world.
  const columns = checkSpawnColumns(table, values);
  if (table.isDropped) fail('INVALID_OPTION', `table '${table.name}' has been dropped`);
  asked.checkAlive();
  store.trim();
  store.beginWrite();
  const space = table.isPlaceless ? nowhereFor(store, table, asked) : asked;
  if (table.isPlaceless) placeByIds(store, columns);
  const sorter = new PartitionSort(store, table, columns);
  const order = sorter.sort(space);
  const ids = new Float64Array(columns.count);
  const entries = new Int32Array(columns.count);
  const runs = new RunList();
  const keys = keyChangesFor(store, table);
  try {
    growAtOnce(store, table, ids.length);
    if (columns.ids === undefined) claimNewIds(store, ids, entries);
    else claimChosenIds(store, columns.ids, ids, entries);
    keys?.claimForSpawns(ids, (column, row) => keyInRow(columns, column, row));
    store.filing.place.space = space;
    claimLanes(store, table, sorter, order, runs);
    for (const [{ index }, blobs] of columns.blobs) {
      for (let row = 0; row < ids.length; row++)
        columns.numbers[index][row] = store.blobs.store(blobs[row % blobs.length]);
    }
  } catch (error) {
    keys?.release();
    for (const { index } of columns.blobs.keys()) for (const blob of columns.numbers[index]) store.blobs.free(blob);
    for (let at = 0; at < runs.length; at += Run.words) {
      vacate(store, table, runs.words[at + Run.cluster], runs.words[at + Run.low], runs.words[at + Run.high]);
    }
    for (let row = 0; row < ids.length && entries[row] !== 0; row++) store.directory.remove(ids[row]);
    throw error;
  }
  enterLocations(store.arena.i32, entries, fillPages(store, table, columns, ids, sorter, runs));
  store.ids.markIssued(columns.ids === undefined ? (ids.at(-1) ?? 0) : highest(ids));
  if (ids.length > 0) store.countEntities(table, ids.length, space);
  store.repairQueue.earn(ids.length);
  if (store.undoLog !== undefined) logSpawns(store, store.undoLog, ids.slice());
  return ids;
}

/** Gives each row the point of the id that it is about to get. */
function placeByIds(store: Store, { count, ids, numbers }: SpawnColumns): void {
  const firstId = ids === undefined ? store.ids.offer(count) : 0;
  const idOf = (row: number): number => (ids === undefined ? firstId + row : store.ids.checkChosen(ids[row]));
  for (const axis of [0, 1]) numbers[axis] = new Float64Array(count).map((_, row) => pointOfId(store, idOf(row), axis));
}

function highest(ids: Float64Array): number {
  let max = 0;
  for (let row = 0; row < ids.length; row++) if (ids[row] > max) max = ids[row];
  return max;
}

/** Growing a shared memory is slow, and slower the more of them a thread has, so a load grows it only once. */
function growAtOnce({ arena }: Store, table: Archetype, count: number): void {
  const { i32 } = arena;
  const words = Math.ceil((count * (table.laneBytes + table.hotLaneBytes)) / USUAL_FILL / 4);
  arena.growTo(i32[Global.heapTop] - i32[Global.freeWords] + words);
}

/** Fills `ids`, and `entries` with the directory word of each. */
function claimNewIds({ arena, directory, ids: counter }: Store, ids: Float64Array, entries: Int32Array): void {
  const firstId = counter.offer(ids.length);
  for (let row = 0; row < ids.length; ) {
    let entry = directory.prepare(firstId + row);
    // Marking one id keeps its whole directory block from being freed.
    arena.i32[entry] = PLACEHOLDER;
    const end = Math.min(row + Ids.inBlock - ((firstId + row) & Ids.lastInBlock), ids.length) | 0;
    for (; row < end; row++) {
      ids[row] = firstId + row;
      entries[row] = entry++;
    }
  }
}

/** `ids` and `entries` for ids that the caller chose. Each is marked, so that a second row cannot take it. */
function claimChosenIds(store: Store, chosen: ArrayLike<unknown>, ids: Float64Array, entries: Int32Array): void {
  const { arena, directory } = store;
  for (let row = 0; row < ids.length; row++) {
    ids[row] = store.ids.checkChosen(chosen[row]);
    checkUnused(store, ids[row]);
    entries[row] = directory.prepare(ids[row]);
    arena.i32[entries[row]] = PLACEHOLDER;
  }
}

function claimLanes(store: Store, table: Archetype, sorter: PartitionSort, order: number[], runs: RunList): void {
  const { filing } = store;
  const { place } = filing;
  const groups = sorter.groups.words;
  let partitionStart = 0;
  let groupStart = 0;
  order.forEach((group, position) => {
    const level = groups[group + Group.level];
    const end = groups[group + Group.end];
    for (let axis = 0; axis < 3; axis++) place.key[axis] = groups[group + Group.key + axis];
    place.flags = groups[group + Group.flags];
    if (level > 0) sorter.arrivals.widen(groupStart, end, place.key[0], place.key[1], place.key[2], level);
    groupStart = end;
    if (level > 0 && position + 1 < order.length && sharePartition(groups, group, order[position + 1])) return;
    if (level > 0) place.widenTo(level);
    filing.claimMany(table, sorter.arrivals, partitionStart, end, runs);
    partitionStart = end;
  });
}

function sharePartition(groups: Int32Array, a: number, b: number): boolean {
  let differences = 0;
  for (let axis = 0; axis < 3; axis++) differences |= groups[a + Group.key + axis] ^ groups[b + Group.key + axis];
  return groups[a + Group.level] === groups[b + Group.level] && differences >> (groups[a + Group.level] * 2) === 0;
}

function enterLocations(i32: Int32Array, entries: Int32Array, targets: Int32Array): void {
  for (let row = 0; row < entries.length; row++)
    i32[entries[row]] = targets[Math.imul(row, RowTarget.words) | RowTarget.location];
}
