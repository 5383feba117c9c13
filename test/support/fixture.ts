import { type Schema, World } from 'hinterland';
import { describe } from 'vitest';
import {
  dimensionsOf,
  GEOMETRY_COLUMNS,
  geometryAround,
  isRound,
  KINDS,
  type Precision,
  type Shape,
} from './bodies.js';
import type { Values } from './fields.js';
import { times } from './lists.js';
import { Random } from './random.js';

export const CELL_SIZE = 16;
export const EVERYWHERE = [-Infinity, -Infinity, Infinity, Infinity] as const;

export type WorldOptions = ConstructorParameters<typeof World>[0];
export type Fixture = ReturnType<typeof createFixture>;

/** A world with one table, and helpers that say the same thing for any shape. Bodies stand at z = 0. */
export function createFixture(shape: Shape = 'circle', precision: Precision = 'f64', options: WorldOptions = {}) {
  const world = new World({ cellSize: CELL_SIZE, ...options });
  const table = world.table<Schema>('unit', { shape, precision, fields: { hp: 'u16', name: 'string' } });
  const random = new Random(1);
  const at = (x: number, y: number, half = 0) => geometryAround(shape, [x, y, 0], [half, half, half]);
  const add = (x: number, y: number, half = 0, values: Values = {}) => table.spawn({ ...at(x, y, half), ...values });
  /** Points on a lattice that every precision stores exactly, in [0, span) on both axes. */
  const scatter = (count: number, span: number) => {
    const coordinate = () => random.integer(0, span * 64 - 1) / 64;
    return times(count, () => add(coordinate(), coordinate()));
  };
  return { world, table, query: world.query(), random, at, add, scatter };
}

export interface Kind {
  shape: Shape;
  precision: Precision;
  round: boolean;
  dimensions: number;
  /** The geometry columns, and those of them that lie along x. */
  columns: string[];
  xColumns: string[];
  setUp(options?: WorldOptions): Fixture;
}

/** Declares the same tests for every shape and precision. */
export function describeKinds(declare: (kind: Kind) => void): void {
  for (const { shape, precision } of KINDS) {
    const columns = GEOMETRY_COLUMNS[shape];
    describe(`${shape} in ${precision}`, () =>
      declare({
        shape,
        precision,
        columns,
        round: isRound(shape),
        dimensions: dimensionsOf(shape),
        xColumns: columns.filter((name) => /x$/i.test(name)),
        setUp: (options) => createFixture(shape, precision, options),
      }));
  }
}
