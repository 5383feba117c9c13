// Plain JSON objects, from JSON Lines or an array: one row for each.

import { findColumn, findGeometry, type Geometry } from './geometry-columns.js';
import type { JsonChunk, JsonValues } from './json-values.js';
import type { ReadOptions } from './options.js';
import { RecordLayout } from './record-layout.js';
import { readOrSkip } from './skipped-rows.js';
import {
  isObject,
  JSON_CELLS,
  type JsonObject,
  quote,
  type Rows,
  refuseFile,
  SCHEMA_COLUMN,
  type Source,
} from './source.js';

/** Lifts the values of nested objects to the top, so that `position: { x }` is the column `position_x`. */
function flatten(record: JsonObject): JsonObject {
  if (!Object.values(record).some(isObject)) return record;
  const flat = new Map<string, unknown>();
  for (const [name, value] of Object.entries(record)) {
    const entries = isObject(value) && name !== SCHEMA_COLUMN ? Object.entries(value) : undefined;
    const lifted = entries?.map(([key, inner]): [string, unknown] => [`${name}_${key}`, inner]);
    if (lifted === undefined || lifted.some(([key]) => key in record || flat.has(key))) flat.set(name, value);
    else for (const [key, inner] of lifted) flat.set(key, inner);
  }
  return Object.fromEntries(flat);
}

export function hasGeometryKeys(record: JsonObject, options: ReadOptions): boolean {
  return findGeometry(Object.keys(flatten(record)), options) !== undefined;
}

/** The first chunk decides a table's shape, so a coordinate that first appears later would be taken for a field. */
class LateCoordinates {
  private readonly names = new Set<string>();
  private first: Geometry | undefined;
  private found: { place: number; name: string } | undefined;

  constructor(private readonly options: ReadOptions) {}

  watch({ names, cells, places }: Rows): void {
    const known = this.names.size;
    for (const name of names) this.names.add(name);
    if (this.names.size === known) return;
    const geometry = findGeometry([...this.names], this.options);
    this.first ??= geometry;
    for (const [column, name] of geometry?.columns ?? []) {
      if (column === 'radius' || this.first?.columns.get(column) === name) continue;
      const index = names.indexOf(name);
      const row = cells.findIndex((other) => other[index] !== undefined);
      if (row >= 0) this.found ??= { place: places[row], name };
    }
  }

  /** An exported file declares its shapes, and may have several. */
  check(path: string, placeName: string): void {
    if (this.found === undefined || this.names.has(SCHEMA_COLUMN)) return;
    const problem = `${placeName} ${this.found.place} has the coordinate ${quote(this.found.name)}, which the first ones lack`;
    refuseFile(path, `${problem}; give it to every ${placeName}, or rename it if it is a field`);
  }
}

export function openRecords(
  path: string,
  placeName: 'line' | 'object',
  read: JsonValues,
  options: ReadOptions,
): Source {
  const recordsOf = ({ values, places }: JsonChunk): [records: JsonObject[], places: number[]] => {
    const isRecord = (value: unknown, place: number): boolean | undefined =>
      isObject(value) ||
      readOrSkip(options.skipped, place, () => refuseFile(path, `${placeName} ${place} is not a JSON object`));
    return [values.filter(isObject).map(flatten), places.filter((place, index) => isRecord(values[index], place))];
  };
  /** The first chunk must name the radius that `--columns` asks for, though only later records may have it. */
  const findChosenRadius = async (): Promise<string[]> => {
    const wanted = options.columns?.radius;
    if (wanted === undefined) return [];
    for await (const chunk of read()) {
      const name = findColumn([...new Set(recordsOf(chunk)[0].flatMap(Object.keys))], wanted);
      if (name !== undefined) return [name];
    }
    return [];
  };
  return {
    ...JSON_CELLS,
    path,
    description: placeName === 'line' ? 'JSON Lines' : 'JSON',
    placeName,
    notes: [],
    async *chunks(onProgress) {
      const layout = new RecordLayout(path, placeName, await findChosenRadius());
      const lateCoordinates = new LateCoordinates(options);
      for await (const chunk of read(onProgress)) {
        const rows = layout.rowsOf(...recordsOf(chunk));
        lateCoordinates.watch(rows);
        yield rows;
      }
      lateCoordinates.check(path, placeName);
    },
  };
}
