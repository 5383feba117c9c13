// Finds the columns that hold geometry, by their usual names.

import { GEOMETRY_COLUMNS, type ShapeName } from '../../index.js';
import type { ReadOptions } from './options.js';

export interface Geometry {
  readonly shape: ShapeName;
  /** From each of the shape's columns to its name in the file. Only `radius` may be absent. */
  readonly columns: ReadonlyMap<string, string>;
}

const POSITION_WORDS = 'position pos location loc coordinate coord center centre world spawn'.split(' ');
const MAP_WORDS: Record<string, string[]> = {
  x: ['longitude', 'lon', 'lng', 'easting'],
  y: ['latitude', 'lat', 'northing'],
};
const Y_UP: Record<string, string> = { y: 'z', z: 'y', minY: 'minZ', minZ: 'minY', maxY: 'maxZ', maxZ: 'maxY' };
/** A longer cell is no coordinate's name, and is not worth the time to simplify. */
const MAX_NAME_LENGTH = 200;
const SHAPES_BY_PREFERENCE = ['box3', 'box', 'sphere', 'circle'] as const;

/** A name without its letter case, punctuation and unit: `Position X (m)` is `positionx`. */
function plainName(name: string): string {
  if (name.length > MAX_NAME_LENGTH) return name;
  return name.toLowerCase().replace(/\s*[([].*[)\]]\s*$|[^\p{L}\p{N}]/gu, '');
}

/** The column of exactly that name, or else the first that differs only in spelling. */
export function findColumn(names: readonly string[], wanted: string): string | undefined {
  return names.includes(wanted) ? wanted : names.find((name) => plainName(name) === plainName(wanted));
}

function usualNames(column: string): string[] {
  if (column === 'radius') return [column];
  if (column.length > 1) return [column, column.slice(-1) + column.slice(0, -1)];
  return [column, ...POSITION_WORDS.flatMap((word) => [word + column, column + word]), ...(MAP_WORDS[column] ?? [])];
}

const COORDINATE_NAMES = new Set(
  [...GEOMETRY_COLUMNS.sphere, ...GEOMETRY_COLUMNS.box3].flatMap(usualNames).map(plainName),
);

export function isCoordinateName(name: string): boolean {
  return COORDINATE_NAMES.has(plainName(name));
}

/** Geometry whose columns have the shape's own names. */
export function exactGeometry(shape: ShapeName): Geometry {
  return { shape, columns: new Map(GEOMETRY_COLUMNS[shape].map((column) => [column, column])) };
}

export function findGeometry(names: readonly string[], options: ReadOptions): Geometry | undefined {
  const chosen = options.columns ?? {};
  const claimed = Object.values(chosen).map((own) => findColumn(names, own));
  const unclaimed = names.filter((name) => isCoordinateName(name) && !claimed.includes(name));
  const find = (column: string): string | undefined => {
    if (column in chosen) return findColumn(names, chosen[column]);
    const candidates = usualNames((options.up === 'y' && Y_UP[column]) || column);
    return candidates.map((candidate) => findColumn(unclaimed, candidate)).find((name) => name !== undefined);
  };
  for (const shape of SHAPES_BY_PREFERENCE) {
    const columns = new Map<string, string>();
    for (const column of GEOMETRY_COLUMNS[shape]) {
      const name = find(column);
      if (name !== undefined) columns.set(column, name);
    }
    const isComplete = GEOMETRY_COLUMNS[shape].every((column) => column === 'radius' || columns.has(column));
    if (isComplete && Object.keys(chosen).every((column) => columns.has(column))) return { shape, columns };
  }
  return undefined;
}

/** Why `findGeometry` found nothing, and what to do about it. */
export function explainNoGeometry(names: readonly string[], options: ReadOptions): string {
  const shown = names.slice(0, 20).map((name) => JSON.stringify(name.slice(0, 40)));
  const chosen = Object.values(options.columns ?? {});
  const missing = chosen.find((name) => findColumn(names, name) === undefined);
  if (missing !== undefined) return `there is no column ${JSON.stringify(missing)} among ${shown.join(', ')}`;
  const advice =
    options.up !== 'y' && findGeometry(names, { ...options, up: 'y' }) !== undefined
      ? 'if x and z are the ground, pass --up y'
      : 'name them, as in --columns x=east,y=north';
  return `found neither x and y nor minX, minY, maxX and maxY among the columns ${shown.join(', ')}; ${advice}`;
}
