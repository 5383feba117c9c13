// A digest of what a world holds. Each entity and each meta entry is hashed alone and the hashes are added up, so
// neither the layout nor the order of tables, fields or keys counts. It finds accidents; it is not cryptographic.

import { copyLaneIds, doubleColumn, readNumber } from '../entities/page.js';
import { Cluster, ColumnType, Limit } from '../layout/clusters.js';
import { listLanes } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Meta, MetaEntry, MetaValues } from '../meta/meta.js';
import { createSortedMap } from '../meta/sorted-map.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import type { Store } from '../store.js';
import { HashLanes } from './hash-lanes.js';

type Hash = readonly [low: number, high: number];

interface TablePlan {
  /** The hash of the table's name and columns. */
  readonly seed: Hash;
  /** Sorted by name. */
  readonly columns: readonly Column[];
}

/** The sum for an in-memory world's `meta` at its last hash, so that the next reads only the entries that differ. */
interface MetaSum {
  readonly values: MetaValues;
  readonly sum: Int32Array;
}

const NO_BYTES = new Uint8Array(0);
const lanes = new HashLanes();
const occupied = new Int32Array(Limit.lanes);
const plans = new WeakMap<Archetype, TablePlan>();
const metaSums = new WeakMap<Meta, MetaSum>();

export function hashWorld(store: Store, meta: Meta): string {
  const sum = !store.isPersistent ? sumMetaInMemory(meta) : sumSavedMeta(meta);
  for (const table of store.tables) {
    const plan = planOf(table);
    store.forEachPart(table, (clusters) => {
      for (const cluster of clusters) addCluster(store, plan, cluster, sum);
    });
  }
  const digest = hashOf([sum[0], sum[1], store.ids.next]);
  return digest.map((word) => (word >>> 0).toString(16).padStart(8, '0')).join('');
}

function sumSavedMeta(meta: Meta): Int32Array {
  const sum = new Int32Array(2);
  for (const entry of meta.entries()) addHash(sum, hashOf(entry), 1);
  return sum;
}

function sumMetaInMemory(meta: Meta): Int32Array {
  const last = metaSums.get(meta) ?? { values: createSortedMap<MetaEntry>(), sum: new Int32Array(2) };
  const values = meta.snapshot();
  const sum = last.sum.slice();
  const add = (key: string, { value }: MetaEntry): void => addHash(sum, hashOf([key, value]), 1);
  const subtract = (key: string, { value }: MetaEntry): void => addHash(sum, hashOf([key, value]), -1);
  values.diffAgainst(last.values, add, subtract, (key, entry, earlier) => {
    add(key, entry);
    subtract(key, earlier);
  });
  metaSums.set(meta, { values, sum });
  return sum.slice();
}

function addHash(sum: Int32Array, [low, high]: Hash, sign: 1 | -1): void {
  sum[0] += sign * low;
  sum[1] += sign * high;
}

function planOf(table: Archetype): TablePlan {
  let plan = plans.get(table);
  if (plan === undefined) {
    const columns = table.namedColumns.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    plan = { columns, seed: hashOf([table.name, columns.map(({ name, fieldType }) => [name, fieldType])]) };
    plans.set(table, plan);
  }
  return plan;
}

function addCluster(
  { arena, blobs, spaces }: Store,
  { seed, columns }: TablePlan,
  cluster: number,
  sum: Int32Array,
): void {
  const low = arena.i32[cluster + Cluster.occupancyLow];
  const high = arena.i32[cluster + Cluster.occupancyHigh];
  const count = listLanes(low, high, occupied);
  lanes.start(seed[0], seed[1]);
  lanes.addNumbers(copyLaneIds(arena, cluster, low, high, lanes.numbers, 0));
  const space = spaces.of(cluster);
  if (space !== spaces.main) for (let row = 0; row < count; row++) lanes.addText(row, space.name);
  for (const column of columns) {
    if (column.type === ColumnType.f64) addDoubles(arena, doubleColumn(arena.i32, cluster, column.offset), count);
    else {
      const { numbers } = lanes;
      for (let row = 0; row < count; row++) numbers[row] = readNumber(arena, cluster, occupied[row], column);
      if (column.kind < Kind.string) lanes.addNumbers(count);
      else
        for (let row = 0; row < count; row++)
          lanes.addBytes(row, numbers[row] === 0 ? NO_BYTES : blobs.view(numbers[row]));
    }
  }
  for (let row = 0; row < count; row++) {
    // An extra step mixes the last value as thoroughly as the others.
    lanes.addWords(row, 0, 0);
    sum[0] += lanes.low[row];
    sum[1] += lanes.high[row];
  }
}

function addDoubles({ f64 }: Arena, values: number, count: number): void {
  const { numbers } = lanes;
  for (let row = 0; row < count; row++) numbers[row] = f64[values + occupied[row]];
  lanes.addNumbers(count);
}

function hashOf(data: unknown): Hash {
  lanes.start(0, 0);
  addData(data);
  return [lanes.low[0], lanes.high[0]];
}

/** Hashes the structure, because serialized bytes depend on how V8 happens to store a number or a string. */
function addData(data: unknown): void {
  const kind = Array.isArray(data) ? 'array' : data instanceof Uint8Array ? 'bytes' : typeof data;
  lanes.addText(0, kind);
  if (typeof data === 'number') {
    lanes.numbers[0] = data;
    lanes.addNumbers(1);
  } else if (typeof data !== 'object' || data === null) lanes.addText(0, String(data));
  else if (data instanceof Uint8Array) lanes.addBytes(0, data);
  else {
    const items = Array.isArray(data) ? data : Object.entries(data).sort(([a], [b]) => (a < b ? -1 : 1));
    lanes.addWords(0, items.length, 0);
    for (const item of items) addData(item);
  }
}
