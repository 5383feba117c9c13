// Where a body belongs: a partition, which is one table's share of one cell, and a spot within it.
//
// A body that extends more than half a cell from its centre is oversized. Its partition is a cell stretched along each
// axis to suit its size, so that long walls are filed with parallel walls and giants with giants.

import { originOf } from '../entities/page.js';
import { Cluster, Flag } from '../layout/clusters.js';
import { TableRecord } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { KeyMap } from '../memory/key-map.js';
import type { Archetype } from '../schema/archetype.js';
import { centerOf, halfExtentOf, MAX_CELLS } from '../schema/geometry.js';
import type { Space } from './space.js';
import type { Spaces } from './spaces.js';

/** A spot is a position within a partition, as a whole number of this many bits along each axis. */
export const SPOT_BITS = 16;
export const SPOTS = 2 ** SPOT_BITS;
export const MAX_HALF_EXTENT_CELLS = 0.5;
const MAX_LEVEL = 30;
/** An oversized body's partition is at least 512 times its half extent, so that even scattered ones fill a cluster. */
const STRETCH_BITS = 10;
const ALL_AXES = 1 | (1 << Flag.levelBits) | (1 << (Flag.levelBits * 2));

/** A spot in a square of level 0, as a spot in the merged cell of that level which holds the square. */
export function widenSpot(square: number, spot: number, level: number): number {
  return (((square << SPOT_BITS) | spot) >> (level * 2)) & (SPOTS - 1);
}

/** The spot of a coordinate that is given in partition widths. */
export function spotWithin(widths: number): number {
  return Math.floor(widths * SPOTS) & (SPOTS - 1);
}

export class Place {
  /** The partition's coordinates, in its own widths. */
  readonly key = new Int32Array(3);
  readonly spot = new Int32Array(3);
  /** The partition's width along each axis, as in a cluster's flags, and `Flag.oversized` if the body is. */
  flags = 0;
  space: Space;
  private readonly arena: Arena;
  private readonly spaces: Spaces;

  constructor(arena: Arena, spaces: Spaces) {
    this.arena = arena;
    this.spaces = spaces;
    this.space = spaces.main;
  }

  get isOversized(): boolean {
    return (this.flags & Flag.oversized) !== 0;
  }

  /** The level of its cell in the grid. */
  get level(): number {
    return this.isOversized ? 0 : ((this.flags >> Flag.levelsShift) & (2 ** Flag.levelBits - 1)) >> 1;
  }

  setLevel(level: number): void {
    this.flags = Math.imul(level * 2, ALL_AXES) << Flag.levelsShift;
  }

  /** Goes from a place of level 0 to the same point in the merged cell of that level. */
  widenTo(level: number): void {
    const { key, spot } = this;
    this.setLevel(level);
    for (let axis = 0; axis < 3; axis++) {
      spot[axis] = widenSpot(key[axis], spot[axis], level);
      key[axis] >>= level * 2;
    }
  }

  /** Finds the place of level 0, or the oversized one, in `space`. */
  locateBody(table: Archetype, body: Float64Array): void {
    this.flags = 0;
    this.locateAlong(table, body, 0);
    this.locateAlong(table, body, 1);
    if (table.axes === 3) this.locateAlong(table, body, 2);
    else this.key[2] = this.spot[2] = 0;
  }

  /** The place of the cluster's origin, which leads back to its leaf. */
  locateCluster(cluster: number): void {
    const { arena } = this;
    this.space = this.spaces.of(cluster);
    this.flags = arena.i32[cluster + Cluster.flags] & (Flag.oversized | (-1 << Flag.levelsShift)) & ~Flag.ghost;
    for (let axis = 0; axis < 3; axis++) {
      this.setCoordinate(axis, (originOf(arena, cluster, axis) * arena.cellsPerUnit) / this.widthCells(axis));
    }
  }

  /** The partition's width along an axis. */
  widthCells(axis: number): number {
    return 1 << ((this.flags >> (Flag.levelsShift + axis * Flag.levelBits)) & (2 ** Flag.levelBits - 1));
  }

  /** The root of its partition's filing tree, or 0. */
  readRoot(table: Archetype): number {
    const { key, flags } = this;
    if (flags === 0 && this.space === this.spaces.main) return table.gridPartitions.get(key[0], key[1], key[2]);
    return this.partitionsOf(table)?.get(this.wideKeyX, key[1], this.wideKeyZ) ?? 0;
  }

  /** Makes room for a new partition. Throws OUT_OF_MEMORY. */
  reserveRoot(table: Archetype): void {
    if (this.space !== this.spaces.main) this.spaces.requireTableRecord(this.space, table);
    this.partitionsOf(table)?.reserve(1);
  }

  /** 0 removes the partition. A new one needs `reserveRoot`. */
  writeRoot(table: Archetype, root: number): void {
    if (root === 0) this.partitionsOf(table)?.delete(this.wideKeyX, this.key[1], this.wideKeyZ);
    else this.partitionsOf(table)?.set(this.wideKeyX, this.key[1], this.wideKeyZ, root);
  }

  private partitionsOf(table: Archetype): KeyMap | undefined {
    const { space, spaces } = this;
    if (space !== spaces.main) {
      const wideKind = this.isOversized ? TableRecord.oversizedPartitions : TableRecord.mergedPartitions;
      return spaces.partitionsOf(space, table, this.flags === 0 ? TableRecord.gridPartitions : wideKind);
    }
    if (this.flags === 0) return table.gridPartitions;
    return this.isOversized ? table.oversizedPartitions : table.mergedPartitions;
  }

  /** The x of the cell's middle. It differs between levels, so cells of all levels can share one map. */
  private get wideKeyX(): number {
    const shift = this.level * 2;
    return (this.key[0] << shift) | ((1 << shift) >> 1);
  }

  /**
   * For an oversized body, z mixed with its size class. A collision is harmless: the two classes then share clusters.
   */
  private get wideKeyZ(): number {
    return this.isOversized ? this.key[2] ^ Math.imul(this.flags >> Flag.levelsShift, 0x2545f491) : this.key[2];
  }

  private locateAlong(table: Archetype, body: Float64Array, axis: number): void {
    const { cellsPerUnit } = this.arena;
    const halfExtent = halfExtentOf(table, body, axis) * cellsPerUnit;
    const cells = centerOf(table, body, axis) * cellsPerUnit;
    this.setCoordinate(
      axis,
      halfExtent > MAX_HALF_EXTENT_CELLS ? cells / this.stretch(table, axis, halfExtent) : cells,
    );
  }

  /** Marks the body as oversized, and returns its partition's width along the axis. */
  private stretch(table: Archetype, axis: number, halfExtentCells: number): number {
    this.flags |= Flag.oversized;
    // f32 geometry must stay near its cluster's origin.
    if (table.isF32) return 1;
    const bits = 32 - Math.clz32(Math.min(halfExtentCells, 2 ** MAX_LEVEL));
    const level = Math.min((bits + STRETCH_BITS) & ~1, MAX_LEVEL);
    this.flags |= level << (Flag.levelsShift + axis * Flag.levelBits);
    return 1 << level;
  }

  private setCoordinate(axis: number, widths: number): void {
    // Hysteresis, and the inclusive limit, let a centre lie just past the last cell.
    const clamped = widths < -MAX_CELLS ? -MAX_CELLS : widths >= MAX_CELLS ? MAX_CELLS - 1 / SPOTS : widths;
    this.key[axis] = Math.floor(clamped);
    this.spot[axis] = spotWithin(clamped);
  }
}
