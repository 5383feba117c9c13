// Clusters as users see them.

import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { byteColumn, firstIdOf, idAt, originOf } from '../../storage/entities/page.js';
import { Cluster } from '../../storage/layout/clusters.js';
import { TableRecord } from '../../storage/layout/globals.js';
import { countLanes } from '../../storage/layout/lanes.js';
import type { Column } from '../../storage/schema/archetype.js';
import type { FieldType } from '../../storage/schema/field-types.js';
import { COLUMN_ARRAYS, Kind } from '../../storage/schema/field-types.js';
import type { Store } from '../../storage/store.js';
import { RoundedBox } from '../shapes/rounded-box.js';

/**
 * How many numbers `fillClusters` writes for a cluster: its id, the low and the high 32 bits of its occupancy, and
 * `minX, minY, minZ, maxX, maxY, maxZ`.
 */
export const CLUSTER_STRIDE = 9;

/** Headers are 16-word aligned. */
const ID_SHIFT = 4;

/** @internal In a persistent world the id must outlast eviction, as an address does not. */
export function clusterIdOf({ arena, isPersistent }: Store, cluster: number): number {
  return isPersistent ? firstIdOf(arena, cluster) : cluster >> ID_SHIFT;
}

function toOccupancy(low: number, high: number): bigint {
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

/** The cluster that a cursor has stepped to. One object serves every step. Its box holds all of its entities. */
export class ClusterView<T = unknown> {
  /** For `openCluster`. It lasts until the next write or `tick()`. */
  id = 0;
  /** The table of all its entities. */
  table: T = undefined as T;
  /** How many entities it has, matching or not. */
  count = 0;
  /** The low corner of its box; z is 0 in a 2D table. */
  minX = Number.NaN;
  minY = Number.NaN;
  minZ = Number.NaN;
  /** The high corner of its box. */
  maxX = Number.NaN;
  maxY = Number.NaN;
  maxZ = Number.NaN;
  /** Whether its whole box lies in the aim. */
  contained = false;
  private low = 0;
  private high = 0;
  private readonly box = new RoundedBox();

  /** One bit for each slot that holds an entity. */
  get occupancy(): bigint {
    return toOccupancy(this.low, this.high);
  }

  /** @internal */
  read(store: Store, cluster: number, publicTables: readonly T[], contained: boolean): void {
    const { arena } = store;
    const { box } = this;
    box.readCluster(arena, cluster);
    this.id = clusterIdOf(store, cluster);
    this.table = publicTables[arena.i32[cluster + Cluster.table]];
    this.low = arena.i32[cluster + Cluster.occupancyLow];
    this.high = arena.i32[cluster + Cluster.occupancyHigh];
    this.count = countLanes(this.low, this.high);
    this.minX = box.minX;
    this.minY = box.minY;
    this.minZ = box.minZ;
    this.maxX = box.maxX;
    this.maxY = box.maxY;
    this.maxZ = box.maxZ;
    this.contained = contained;
  }

  /** @internal */
  write(buffer: Float64Array, start: number): void {
    let at = start;
    buffer[at++] = this.id;
    buffer[at++] = this.low >>> 0;
    buffer[at++] = this.high >>> 0;
    buffer[at++] = this.minX;
    buffer[at++] = this.minY;
    buffer[at++] = this.minZ;
    buffer[at++] = this.maxX;
    buffer[at++] = this.maxY;
    buffer[at] = this.maxZ;
  }
}

/** One numeric column of a page. */
export interface PageColumn {
  readonly type: FieldType;
  /** Where slot 0 lies in the page's `buffer`, in bytes. */
  readonly offset: number;
  /** The bytes from one slot to the next. */
  readonly stride: number;
  /** By slot. */
  readonly values: ArrayLike<number>;
}

/** A cluster's page, in place: read it before the next write or `tick()`, and never write to it. */
export interface ClusterPage<T = unknown> {
  readonly id: number;
  readonly table: T;
  /** One bit for each slot that holds an entity. Other slots hold leftovers. */
  readonly occupancy: bigint;
  /** How many slots the page has. */
  readonly capacity: number;
  /** The world's whole memory, in which each column has its `offset`. */
  readonly buffer: ArrayBufferLike;
  /** By slot. Unlike the columns, it is a copy. */
  readonly ids: Float64Array;
  /** What the coordinates of an `'f32'` table are relative to; zero for an `'f64'` one. */
  readonly origin: { readonly x: number; readonly y: number; readonly z: number };
  /** Geometry, `category` and every field but strings and bytes. */
  readonly columns: Readonly<Record<string, PageColumn>>;
}

/** A header is live if its table's list points back at it. */
function findCluster(store: Store, id: number): number {
  const cluster = Number.isInteger(id) ? (store.eviction?.open(id) ?? id * 2 ** ID_SHIFT) : 0;
  const { i32 } = store.arena;
  const record = store.tableOf(cluster)?.record ?? 0;
  const position = i32[cluster + Cluster.listPosition];
  const isListed = record !== 0 && position >= 0 && position < i32[record + TableRecord.clusterCount];
  if (isListed && i32[i32[record + TableRecord.clusterList] + position] === cluster) return cluster;
  return fail('STALE_CLUSTER', `there is no cluster ${show(id)}; an id lasts until the next write or tick()`);
}

/** @internal */
export function openPage<T>(store: Store, id: number, publicTables: readonly T[]): ClusterPage<T> {
  store.clock.flushWrites();
  const cluster = findCluster(store, id);
  const { arena } = store;
  const { i32 } = arena;
  const { buffer } = i32;
  const table = store.tableOf(cluster);
  const capacity = i32[cluster + Cluster.capacity];
  const origin = (axis: number): number => (table.isF32 ? originOf(arena, cluster, axis) : 0);
  const view = (column: Column): PageColumn => {
    const offset = byteColumn(i32, cluster, column.offset);
    return {
      type: column.fieldType,
      offset,
      stride: column.bytes,
      values: new COLUMN_ARRAYS[column.type](buffer, offset, capacity),
    };
  };
  const columns: Record<string, PageColumn> = {};
  for (const column of table.columns) if (column.kind < Kind.string) columns[column.name] = view(column);
  return {
    id,
    table: publicTables[table.ordinal],
    occupancy: toOccupancy(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh]),
    capacity,
    buffer,
    ids: Float64Array.from({ length: capacity }, (_, lane) => idAt(arena, cluster, lane)),
    origin: { x: origin(0), y: origin(1), z: origin(2) },
    columns,
  };
}
