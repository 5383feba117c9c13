// What every file format is turned into: rows of cells under column names, each row with its place in the file.

import { parse } from 'node:path';
import { inspect } from 'node:util';
import { type FieldType, HinterlandError, type ShapeName } from '../../index.js';

/** The columns in which `export` names each row's table and, once for each table, declares it. */
export const TABLE_COLUMN = '$table';
export const SCHEMA_COLUMN = '$schema';
/** Names a row's space, unless that is 'main'. In a row with no entity, it declares the space. */
export const SPACE_COLUMN = '$space';

/** For a parked entity, the space that it returns to. */
export const PARKED_COLUMN = '$parked';
export const EXPORT_COLUMNS = [TABLE_COLUMN, SCHEMA_COLUMN, SPACE_COLUMN, PARKED_COLUMN];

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
  /** Whether every cell is a string, so that numbers and booleans are recognized by their spelling. */
  readonly isUntyped: boolean;
  readonly decimalMark: DecimalMark;
  /** Whether numbers may have thousands separators, which they may once the user has named the decimal mark. */
  readonly allowsThousands: boolean;
  /** Set when the format fixes the geometry, whose columns then have the shape's own names. */
  readonly shape?: ShapeName;
  /** The types that the file declares for its columns. */
  readonly types?: ReadonlyMap<string, FieldType>;
  /** Complete once the chunks have been read. */
  readonly notes: readonly string[];
  chunks(onProgress?: (bytes: number) => void): AsyncIterable<Rows> | Iterable<Rows>;
}

/** How every JSON format spells its cells. */
export const JSON_CELLS = { isUntyped: false, decimalMark: 'point', allowsThousands: false } as const;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function withoutGzipExtension(path: string): string {
  return path.replace(/\.gz$/i, '');
}

/** A file's name without its directory and extensions: `spawns` for `maps/spawns.csv.gz`. */
export function stemOf(path: string): string {
  return parse(withoutGzipExtension(path)).name;
}

/** The name under which a column is kept when its own is taken. */
export function renamed(name: string): string {
  return `source_${name}`;
}

/** The name under which a feature's or an object's own property joins its record without overwriting anything. */
export function freeName(record: JsonObject, name: string): string {
  return name in record || EXPORT_COLUMNS.includes(name) ? freeName(record, renamed(name)) : name;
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
