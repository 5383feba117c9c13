// Reading and writing single values in a cluster's page.

import { Cluster, ColumnType, Flag, Lane, Limit } from '../layout/clusters.js';
import { countLanes, nextLane } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import { deliver } from '../memory/deliver.js';
import type { Archetype, Column } from '../schema/archetype.js';

/** Where a 32-bit column starts in `arena.i32`. */
export function wordColumn(i32: Int32Array, cluster: number, offset: number): number {
  return i32[cluster + Cluster.page] + (offset >> 2) * i32[cluster + Cluster.capacity];
}

/** Where a 64-bit column starts in `arena.f64`. */
export function doubleColumn(i32: Int32Array, cluster: number, offset: number): number {
  return (i32[cluster + Cluster.page] >> 1) + ((offset * i32[cluster + Cluster.capacity]) >> 3);
}

function halfColumn(i32: Int32Array, cluster: number, offset: number): number {
  return i32[cluster + Cluster.page] * 2 + (offset >> 1) * i32[cluster + Cluster.capacity];
}

export function byteColumn(i32: Int32Array, cluster: number, offset: number): number {
  return i32[cluster + Cluster.page] * 4 + offset * i32[cluster + Cluster.capacity];
}

/** Where the low 32 bits of the ids start in `arena.i32`. */
export function idColumn(i32: Int32Array, cluster: number): number {
  return i32[cluster + Cluster.hotPage];
}

export function hasWideIds(i32: Int32Array, cluster: number): boolean {
  return (i32[cluster + Cluster.flags] & Flag.hasWideIds) !== 0;
}

export function idAt({ i32 }: Arena, cluster: number, lane: number): number {
  const low = i32[idColumn(i32, cluster) + lane] >>> 0;
  return hasWideIds(i32, cluster) ? low + i32[wordColumn(i32, cluster, Lane.idHigh) + lane] * 2 ** 32 : low;
}

/** Copies the ids of some lanes, in order, and returns where they end in `target`. */
export function copyLaneIds(
  arena: Arena,
  cluster: number,
  low: number,
  high: number,
  target: Float64Array,
  start: number,
): number {
  const count = arena.kernels.copyLaneIds(cluster, low, high);
  deliver(arena, count, target, start);
  return start + count;
}

export function originOf(arena: Arena, cluster: number, axis: number): number {
  return arena.f64[((cluster + Cluster.origin) >> 1) + axis];
}

export function entityCount(i32: Int32Array, cluster: number): number {
  return countLanes(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh]);
}

export function isEmpty(i32: Int32Array, cluster: number): boolean {
  return (i32[cluster + Cluster.occupancyLow] | i32[cluster + Cluster.occupancyHigh]) === 0;
}

/** The lowest free lane, or -1 if the page is full. */
export function freeLane(i32: Int32Array, cluster: number): number {
  const lane = nextLane(~i32[cluster + Cluster.occupancyLow], ~i32[cluster + Cluster.occupancyHigh], 0);
  return lane < i32[cluster + Cluster.capacity] ? lane : -1;
}

/** Visits the lanes that were occupied at the call. */
export function forEachLane(i32: Int32Array, cluster: number, visit: (lane: number) => void): void {
  const low = i32[cluster + Cluster.occupancyLow];
  const high = i32[cluster + Cluster.occupancyHigh];
  for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) visit(lane);
}

/** In world units. For a string or bytes, the address of its blob. */
export function readNumber(arena: Arena, cluster: number, lane: number, column: Column): number {
  if (column.type === ColumnType.f64) return arena.f64[doubleColumn(arena.i32, cluster, column.offset) + lane];
  return arena.kernels.readNumber(cluster, lane, column.type, column.offset, column.axis);
}

/** For any column but geometry, which the kernels write together with its filter. */
export function writeNumber(arena: Arena, cluster: number, lane: number, column: Column, value: number): void {
  const { i32 } = arena;
  const { bytes, offset } = column;
  if (bytes === 8) arena.f64[doubleColumn(i32, cluster, offset) + lane] = value;
  else if (column.type === ColumnType.f32) arena.f32[wordColumn(i32, cluster, offset) + lane] = value;
  else if (bytes === 4) i32[wordColumn(i32, cluster, offset) + lane] = value;
  else if (bytes === 2) arena.u16[halfColumn(i32, cluster, offset) + lane] = value;
  else arena.u8[byteColumn(i32, cluster, offset) + lane] = value;
}

/** Copies a lane's geometry columns, in world units. It may leave out those after the first `count`. */
export function readBody(
  arena: Arena,
  table: Archetype,
  cluster: number,
  lane: number,
  body: Float64Array,
  count = table.geometryCount,
): void {
  if (table.isF32) {
    readLatticeBody(arena, table, cluster, lane, body);
    return;
  }
  const { i32, f64 } = arena;
  const stride = i32[cluster + Cluster.capacity];
  const first = doubleColumn(i32, cluster, Lane.geometry) + lane;
  for (let index = 0; index < count; index++) body[index] = f64[first + index * stride];
}

function readLatticeBody(arena: Arena, table: Archetype, cluster: number, lane: number, body: Float64Array): void {
  const { i32, f32 } = arena;
  const { axes, isBox } = table;
  const stride = i32[cluster + Cluster.capacity];
  const first = wordColumn(i32, cluster, Lane.geometry) + lane;
  for (let axis = 0; axis < axes; axis++) {
    const origin = originOf(arena, cluster, axis);
    body[axis] = f32[first + axis * stride] + origin;
    if (isBox) body[axes + axis] = f32[first + (axes + axis) * stride] + origin;
  }
  if (!isBox) body[axes] = f32[first + axes * stride];
}

export function isUnloaded(i32: Int32Array, cluster: number): boolean {
  return (i32[cluster + Cluster.flags] & Flag.unloaded) !== 0;
}

/** The id of a cluster's first entity, which identifies it across evictions. An unloaded cluster has it in lane 0. */
export function firstIdOf(arena: Arena, cluster: number): number {
  const { i32 } = arena;
  const lane = nextLane(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh], 0);
  return idAt(arena, cluster, isUnloaded(i32, cluster) ? 0 : lane);
}
