// A body is its table's geometry columns in order: the centre and the radius, or the lower and then the upper corner.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { middleOf } from '../base/intervals.js';
import { snapToLattice } from '../layout/lattice.js';
import type { Arena } from '../memory/arena.js';
import type { Archetype } from './archetype.js';

export const MAX_CELLS = 2 ** 31;
/** The furthest that an f32 body may extend from its centre. Beyond it, 24 bits could not hold every lattice step. */
const MAX_F32_HALF_EXTENT_CELLS = 6;
const AXIS_NAMES = ['x', 'y', 'z'] as const;

export function centerOf(table: Archetype, body: Float64Array, axis: number): number {
  return table.isBox ? middleOf(body[axis], body[table.axes + axis]) : body[axis];
}

/** How far the body extends from its centre along an axis. */
export function halfExtentOf(table: Archetype, body: Float64Array, axis: number): number {
  return table.isBox ? (body[table.axes + axis] - body[axis]) / 2 : body[table.axes];
}

/** A limit for f32 bodies lies on the lattice, or rounding could carry a body that was accepted past it. */
function f32Limit({ cellSize, latticeStep }: Arena, cells: number): number {
  return Math.ceil((cellSize * cells) / latticeStep) * latticeStep;
}

/** Refuses a bad body, and rounds a good one as its table will store it. */
export function checkBody(arena: Arena, table: Archetype, body: Float64Array): void {
  const maxCenter = table.isF32 ? f32Limit(arena, MAX_CELLS) : arena.cellSize * MAX_CELLS;
  const maxHalfExtent = table.isF32 ? f32Limit(arena, MAX_F32_HALF_EXTENT_CELLS) : Number.MAX_VALUE;
  for (let axis = 0; axis < table.axes; axis++) {
    const halfExtent = halfExtentOf(table, body, axis);
    if (!(Math.abs(centerOf(table, body, axis)) <= maxCenter && halfExtent >= 0 && halfExtent <= maxHalfExtent)) {
      explain(arena, table, body, axis);
    }
  }
  if (table.isF32) snapBody(arena, table, body);
}

function snapBody(arena: Arena, table: Archetype, body: Float64Array): void {
  for (let index = 0; index < table.geometry.length; index++)
    body[index] = snapToLattice(body[index], arena.latticeStep);
}

/**
 * Throws the error for a body that failed the quick check. It returns if an f64 box is merely so wide that its width
 * overflows.
 */
function explain(arena: Arena, table: Archetype, body: Float64Array, axis: number): void {
  const { geometry, axes } = table;
  const refuse = (problem: string): never => fail('INVALID_GEOMETRY', `table '${table.name}': ${problem}`);
  for (const { name, index } of geometry) if (!Number.isFinite(body[index])) refuseCoordinate(table, name, body[index]);
  const halfExtent = halfExtentOf(table, body, axis);
  if (halfExtent < 0 && !table.isBox) refuse(`radius must not be negative, got ${halfExtent}`);
  if (halfExtent < 0) {
    refuse(`${geometry[axis].name} ${body[axis]} is greater than ${geometry[axes + axis].name} ${body[axes + axis]}`);
  }
  const center = centerOf(table, body, axis);
  if (Math.abs(center) > arena.cellSize * MAX_CELLS) {
    const fitting = 2 ** Math.ceil(Math.log2(Math.abs(center) / MAX_CELLS));
    const problem = `${AXIS_NAMES[axis]} = ${center} is more than 2^31 cells of ${arena.cellSize} from the origin`;
    fail('OUT_OF_RANGE', `table '${table.name}': ${problem}; a cellSize of ${fitting} would fit it`);
  }
  if (table.isF32) {
    const limit = `${MAX_F32_HALF_EXTENT_CELLS} cells (${arena.cellSize * MAX_F32_HALF_EXTENT_CELLS})`;
    refuse(`an f32 body may reach ${limit} from its centre, and this one reaches ${halfExtent}; use precision 'f64'`);
  }
}

export function refuseCoordinate(table: Archetype, name: string, value: unknown): never {
  return fail('INVALID_GEOMETRY', `table '${table.name}': ${name} must be a finite number, got ${show(value)}`);
}

/** Throws for the first coordinate of a move that is not a finite number. Only z may be left out. */
export function checkTarget(table: Archetype, x: number, y: number, z: number | undefined): void {
  table.checkHasPlace('a move');
  if (isPoint(x, y, z)) return;
  const axis = [x, y, z].findIndex((value) => !Number.isFinite(value));
  refuseCoordinate(table, AXIS_NAMES[axis], [x, y, z][axis]);
}

export function isPoint(x: number, y: number, z: number | undefined): boolean {
  return Number.isFinite(x) && Number.isFinite(y) && (z === undefined || Number.isFinite(z));
}

/** For a position that no table checks, because it is not going to be stored. */
export function checkPoint(call: string, x: number, y: number, z: number | undefined): void {
  if (isPoint(x, y, z)) return;
  fail('INVALID_GEOMETRY', `${call}: a position must be finite, got ${show(z === undefined ? [x, y] : [x, y, z])}`);
}
