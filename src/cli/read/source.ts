// What every file format is turned into: rows of cells under column names, each row with its place in the file.

import { inspect } from 'node:util';
import { HinterlandError, type ShapeName } from '../../index.js';

/** The columns in which `export` names each row's table and, once for each table, declares it. */
export const TABLE_COLUMN = '$table';
export const SCHEMA_COLUMN = '$schema';

export type Cell = string | number | boolean | null | undefined;
export type DecimalMark = 'point' | 'comma' | 'either';

export interface Rows {
  readonly names: readonly string[];
  readonly cells: Cell[][];
  /** For each row, the number of its line, feature or object. */
  readonly places: number[];
}

/** A file that can be read any number of times. */
export interface Source {
  readonly path: string;
  /** The format in words, with whatever was detected about it. */
  readonly description: string;
  readonly placeName: 'line' | 'feature' | 'object';
  /** Whether every cell is a string, so that numbers and booleans are told by their spelling. */
  readonly isUntyped: boolean;
  readonly decimalMark: DecimalMark;
  /** Set when the format fixes the geometry, whose columns then have the shape's own names. */
  readonly shape?: ShapeName;
  readonly notes: readonly string[];
  chunks(onProgress?: (bytes: number) => void): AsyncIterable<Rows> | Iterable<Rows>;
}

/** A file that is read whole. */
export interface Document extends Pick<Source, 'description' | 'placeName' | 'shape' | 'notes'> {
  readonly rows: Rows;
}

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Lays records out as rows. Their nested values become JSON text. */
export function rowsOf(records: readonly JsonObject[], places: number[]): Rows {
  const indices = new Map<string, number>();
  const cells = records.map((record) => {
    const row: Cell[] = [];
    for (const name in record) {
      if (!indices.has(name)) indices.set(name, indices.size);
      const value = record[name];
      row[indices.get(name) ?? 0] =
        typeof value === 'object' && value !== null ? JSON.stringify(value) : (value as Cell);
    }
    return row;
  });
  return { names: [...indices.keys()], cells, places };
}

/** The name under which a column is kept when its own is taken. */
export function renamed(name: string): string {
  return `source_${name}`;
}

/** Adds a feature's or an object's own properties to its record, without overwriting anything. */
export function addProperties(record: JsonObject, properties: Iterable<[string, unknown]>): JsonObject {
  for (const [name, value] of properties) {
    let free = name;
    while (free in record || free === TABLE_COLUMN || free === SCHEMA_COLUMN) free = renamed(free);
    record[free] = value;
  }
  return record;
}

/** A value from a file, short and with its control characters escaped. */
export function quote(value: unknown): string {
  return inspect(value, { maxStringLength: 60, breakLength: Infinity, depth: 1 });
}

export function refuseFile(path: string, problem: string): never {
  throw new HinterlandError('INVALID_FILE', `${path}: ${problem}`);
}

export function refuseCell(source: Source, place: number, column: string, problem: string): never {
  return refuseFile(source.path, `${source.placeName} ${place}, column ${quote(column)}: ${problem}`);
}
