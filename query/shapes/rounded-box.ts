import { middleOf } from '../../storage/base/intervals.js';
import { readBody } from '../../storage/entities/page.js';
import { Cluster, Limit, Shape } from '../../storage/layout/clusters.js';
import { Block, BlockColumn, EntryGroup } from '../../storage/layout/grid.js';
import type { Arena } from '../../storage/memory/arena.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { blockAt, entryWord } from '../../storage/space/index-block.js';

const readColumns = new Float64Array(Limit.geometryColumns);

/** A box grown by a radius: the one form of every body and of every plain aim. A ball's box is its centre. */
export class RoundedBox {
  minX = 0.5;
  minY = 0.5;
  minZ = 0.5;
  maxX = 0.5;
  maxY = 0.5;
  maxZ = 0.5;
  radius = 0.5;
  /** If not, z is 0 here and takes no part in any test. */
  is3D = false;

  setBox(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number, is3D: boolean): void {
    this.minX = minX;
    this.minY = minY;
    this.minZ = minZ;
    this.maxX = maxX;
    this.maxY = maxY;
    this.maxZ = maxZ;
    this.radius = 0;
    this.is3D = is3D;
  }

  setBall(x: number, y: number, z: number, radius: number, is3D: boolean): void {
    this.minX = this.maxX = x;
    this.minY = this.maxY = y;
    this.minZ = this.maxZ = z;
    this.radius = radius;
    this.is3D = is3D;
  }

  read(arena: Arena, table: Archetype, cluster: number, lane: number): void {
    readBody(arena, table, cluster, lane, readColumns);
    this.setColumns(readColumns, table.axes, table.isBox);
  }

  setColumns(columns: Float64Array, axes: number, isBox: boolean): void {
    const upper = isBox ? axes : 0;
    this.is3D = axes === 3;
    this.minX = columns[0];
    this.minY = columns[1];
    this.minZ = axes === 3 ? columns[2] : 0;
    this.maxX = columns[upper];
    this.maxY = columns[upper + 1];
    this.maxZ = axes === 3 ? columns[upper + 2] : 0;
    this.radius = isBox ? 0 : columns[axes];
  }

  /** The body as a filter sees it. */
  readMatched(arena: Arena, table: Archetype, cluster: number, lane: number, centers: boolean): void {
    if (centers) this.readCenter(arena, table, cluster, lane);
    else this.read(arena, table, cluster, lane);
  }

  /** A body's centre. It spares a ball the cache miss of its radius. */
  readCenter(arena: Arena, table: Archetype, cluster: number, lane: number): void {
    const { axes, isBox } = table;
    readBody(arena, table, cluster, lane, readColumns, isBox ? 2 * axes : axes);
    this.setColumns(readColumns, axes, isBox);
    this.radius = 0;
    if (isBox) this.shrinkTo(this);
  }

  /** The box of a cluster's index entry. */
  readCluster({ i32, f32, cellSize }: Arena, cluster: number): void {
    const entry = i32[cluster + Cluster.indexEntry];
    const cell = blockAt(entry) + Block.cell;
    const stride = EntryGroup.entries;
    const min = entryWord(entry, BlockColumn.min);
    const max = min + (BlockColumn.max - BlockColumn.min) * stride;
    this.minX = i32[cell] * cellSize + f32[min] * cellSize;
    this.maxX = i32[cell] * cellSize + f32[max] * cellSize;
    this.minY = i32[cell + 1] * cellSize + f32[min + stride] * cellSize;
    this.maxY = i32[cell + 1] * cellSize + f32[max + stride] * cellSize;
    this.minZ = i32[cell + 2] * cellSize + f32[min + stride * 2] * cellSize;
    this.maxZ = i32[cell + 2] * cellSize + f32[max + stride * 2] * cellSize;
    this.radius = 0;
    this.is3D = (i32[cluster + Cluster.flags] & Shape.is3D) !== 0;
    if (!this.is3D) this.minZ = this.maxZ = 0;
  }

  /** Becomes what `match: 'center'` makes of a body: its centre. */
  shrinkTo(body: RoundedBox): void {
    this.setBall(body.centerX, body.centerY, body.centerZ, 0, body.is3D);
  }

  /** Widens the box to hold another. */
  include(other: RoundedBox): void {
    this.minX = Math.min(this.minX, other.minX);
    this.minY = Math.min(this.minY, other.minY);
    this.minZ = Math.min(this.minZ, other.minZ);
    this.maxX = Math.max(this.maxX, other.maxX);
    this.maxY = Math.max(this.maxY, other.maxY);
    this.maxZ = Math.max(this.maxZ, other.maxZ);
  }

  get isBall(): boolean {
    return this.minX === this.maxX && this.minY === this.maxY && this.minZ === this.maxZ;
  }

  get centerX(): number {
    return middleOf(this.minX, this.maxX);
  }

  get centerY(): number {
    return middleOf(this.minY, this.maxY);
  }

  get centerZ(): number {
    return middleOf(this.minZ, this.maxZ);
  }
}

/** From an interval to a point, with its sign; 0 inside. */
export function offsetFrom(min: number, max: number, point: number): number {
  return point - Math.min(Math.max(point, min), max);
}

/** From the centre of a ball to the surface of a body; 0 inside it. */
export function surfaceDistance(ball: RoundedBox, body: RoundedBox): number {
  const x = offsetFrom(body.minX, body.maxX, ball.minX);
  const y = offsetFrom(body.minY, body.maxY, ball.minY);
  const z = ball.is3D && body.is3D ? offsetFrom(body.minZ, body.maxZ, ball.minZ) : 0;
  return distanceAcross(x, y, z, body.radius);
}

/** `surfaceDistance`, given the gaps to the body's box. */
export function distanceAcross(x: number, y: number, z: number, radius: number): number {
  return Math.max(Math.sqrt(x * x + y * y + z * z) - radius, 0);
}

/** Writes the unit vector out of a body towards a point; from inside a box, through the nearest face. */
export function outwardNormal(
  body: RoundedBox,
  x: number,
  y: number,
  z: number,
  usesZ: boolean,
  normal: Float64Array,
): void {
  normal[0] = offsetFrom(body.minX, body.maxX, x);
  normal[1] = offsetFrom(body.minY, body.maxY, y);
  normal[2] = usesZ ? offsetFrom(body.minZ, body.maxZ, z) : 0;
  if (normalize(normal)) return;
  const depthX = Math.min(x - body.minX, body.maxX - x);
  const depthY = Math.min(y - body.minY, body.maxY - y);
  const depthZ = usesZ ? Math.min(z - body.minZ, body.maxZ - z) : Infinity;
  normal.fill(0);
  if (depthZ < depthX && depthZ < depthY) normal[2] = z < body.centerZ ? -1 : 1;
  else if (depthY < depthX) normal[1] = y < body.centerY ? -1 : 1;
  else normal[0] = x < body.centerX ? -1 : 1;
}

/** False if the vector has no direction. */
export function normalize(vector: Float64Array): boolean {
  const largest = Math.max(Math.abs(vector[0]), Math.abs(vector[1]), Math.abs(vector[2]));
  if (!(largest > 0 && largest < Infinity)) return false;
  // Dividing first keeps the squares from overflowing or vanishing.
  const x = vector[0] / largest;
  const y = vector[1] / largest;
  const z = vector[2] / largest;
  const length = Math.sqrt(x * x + y * y + z * z);
  vector[0] = x / length;
  vector[1] = y / length;
  vector[2] = z / length;
  return true;
}
