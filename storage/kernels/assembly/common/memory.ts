// Reading the arena from a kernel. Pointers here count bytes; `pointer` converts TypeScript's word addresses.

import { Cluster, HotLane, Lane, ScanRow, Shape } from '../../../layout/clusters';
import { Block, EntryGroup, IndexEntry } from '../../../layout/grid';
import { Scratch } from '../../../layout/scratch';

export let scratch: usize = 0;
export let cellSize: f64 = 1;
export let cellsPerUnit: f64 = 1;
export let latticeStep: f64 = 1;

/** Globals belong to an instance, so each thread names its own scratch area. */
export function attach(scratchAddress: i32, worldCellSize: f64, worldLatticeStep: f64): void {
  scratch = pointer(scratchAddress);
  cellSize = worldCellSize;
  cellsPerUnit = 1 / worldCellSize;
  latticeStep = worldLatticeStep;
}

export function pointer(address: i32): usize {
  return <usize>address * 4;
}

export function addressOf(record: usize): i32 {
  return <i32>(record / 4);
}

export function get<T>(record: usize, offset: i32): T {
  return load<T>(record + pointer(offset));
}

export function put<T>(record: usize, offset: i32, value: T): void {
  store<T>(record + pointer(offset), value);
}

export function getByte(record: usize, offset: i32): i32 {
  return <i32>load<u8>(record + <usize>offset);
}

export function putByte(record: usize, offset: i32, value: i32): void {
  store<u8>(record + <usize>offset, value);
}

/** The record of the space that the aim looks in. */
export function aimedSpace(): usize {
  return pointer(get<i32>(scratch, Scratch.space));
}

/** Copies 64 bytes. */
export function copyLine(source: usize, target: usize): void {
  v128.store(target, v128.load(source));
  v128.store(target, v128.load(source, 16), 16);
  v128.store(target, v128.load(source, 32), 32);
  v128.store(target, v128.load(source, 48), 48);
}

export function answer(lanes: u64): void {
  put<u64>(scratch, Scratch.lanes, lanes);
}

export function joinLanes(low: u32, high: u32): u64 {
  return <u64>low | ((<u64>high) << 32);
}

export function laneBit(lane: i32): u64 {
  return (<u64>1) << (<u64>lane);
}

export function firstLane(lanes: u64): i32 {
  return <i32>ctz(lanes);
}

/** One past the last lane. */
export function laneEnd(lanes: u64): i32 {
  return 64 - <i32>clz(lanes);
}

export function occupancy(cluster: usize): u64 {
  return get<u64>(cluster, Cluster.occupancyLow);
}

export function column(cluster: usize, laneOffset: i32): usize {
  return pointer(get<i32>(cluster, Cluster.page)) + <usize>(laneOffset * get<i32>(cluster, Cluster.capacity));
}

export function hotColumn(cluster: usize, laneOffset: i32): usize {
  return pointer(get<i32>(cluster, Cluster.hotPage)) + <usize>(laneOffset * get<i32>(cluster, Cluster.capacity));
}

export function filterColumn(cluster: usize, index: i32): usize {
  return hotColumn(cluster, HotLane.filter + index * 2);
}

export function axisCount(flags: i32): i32 {
  return flags & Shape.is3D ? 3 : 2;
}

export function geometryCount(flags: i32): i32 {
  return flags & Shape.box ? axisCount(flags) * 2 : axisCount(flags) + 1;
}

export function valueBytes(shape: i32): usize {
  return shape & Shape.f32 ? 4 : 8;
}

export function geometryColumn(cluster: usize, flags: i32, index: i32): usize {
  return column(cluster, Lane.geometry + index * <i32>valueBytes(flags));
}

export function originOf(cluster: usize, axis: i32): f64 {
  return get<f64>(cluster, Cluster.origin + axis * 2);
}

/** What a geometry column is measured from: its axis of the origin, or 0 for a radius. */
export function columnOrigin(cluster: usize, flags: i32, index: i32): f64 {
  const axes = axisCount(flags);
  if (index < axes) return originOf(cluster, index);
  return flags & Shape.box ? originOf(cluster, index - axes) : 0;
}

/** Two neighbouring lanes of a geometry column, in world units. */
export function loadGeometry(cluster: usize, flags: i32, index: i32, lane: i32): v128 {
  const values = geometryColumn(cluster, flags, index);
  if (!(flags & Shape.f32)) return v128.load(values + <usize>lane * 8);
  const relative = f64x2.promote_low_f32x4(v128.load64_zero(values + <usize>lane * 4));
  return f64x2.add(relative, f64x2.splat(columnOrigin(cluster, flags, index)));
}

export const ROW_BYTES: usize = ScanRow.words * 4;

export function rowAt(index: i32): usize {
  return scratch + pointer(Scratch.rows + index * ScanRow.words);
}

export function clusterIn(row: usize): usize {
  return pointer(get<i32>(row, ScanRow.cluster));
}

/** The group of a block that holds the entry at a position. */
export function groupOf(block: usize, position: i32): usize {
  return block + pointer(Block.groups + (position >> 2) * EntryGroup.words);
}

/** One column's values for the four entries of a group. */
export function loadGroup(group: usize, index: i32): v128 {
  return get<v128>(group, index * EntryGroup.entries);
}

export function entryWord(block: usize, position: i32, index: i32): usize {
  return groupOf(block, position) + pointer(index * EntryGroup.entries + (position & 3));
}

export function blockAt(entry: i32): usize {
  return pointer((entry & ~IndexEntry.positionMask) >>> IndexEntry.blockShift);
}

export function blockOf(cluster: usize): usize {
  return blockAt(get<i32>(cluster, Cluster.indexEntry));
}

export function cellOrigin(block: usize, axis: i32): f64 {
  return <f64>get<i32>(block, Block.cell + axis) * cellSize;
}
