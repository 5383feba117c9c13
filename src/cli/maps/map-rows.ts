// The objects of a map as rows. A map editor declares the type of each value, so types are not guessed from the values.

import type { FieldType } from '../../index.js';
import { findColumn } from '../read/geometry-columns.js';
import type { ReadOptions } from '../read/options.js';
import { RecordLayout } from '../read/record-layout.js';
import { freeName, JSON_CELLS, type JsonObject, type Source } from '../read/source.js';

export interface Point {
  readonly x: number;
  readonly y: number;
}

export const ORIGIN: Point = { x: 0, y: 0 };

export type Box = Readonly<Record<'minX' | 'minY' | 'maxX' | 'maxY', number>>;
export type Field = readonly [name: string, type: FieldType, value: unknown];

const OBJECTS_PER_CHUNK = 1000;
const NUMBER_TYPES: FieldType[] = ['i32', 'u32', 'f64'];

/** A type for a field that objects declare differently. */
function commonType(a: FieldType, b: FieldType): FieldType {
  if (a === b) return a;
  return NUMBER_TYPES.includes(a) && NUMBER_TYPES.includes(b) ? 'f64' : 'string';
}

/** Whether `--space-from` names this field. A map that is a space of its own keeps its own coordinates. */
export function namesSpaces(field: string, { spaceFrom }: ReadOptions): boolean {
  return spaceFrom !== undefined && findColumn([field], spaceFrom) !== undefined;
}

export class MapRows {
  readonly notes = new Set<string>();
  private readonly records: JsonObject[] = [];
  private readonly places: number[] = [];
  private readonly types = new Map<string, FieldType>();

  /** A field whose name an earlier one has taken is renamed. */
  add(place: number, box: Box, fields: readonly Field[]): void {
    const record: JsonObject = { ...box };
    for (const [wanted, type, value] of fields) {
      const name = freeName(record, wanted);
      record[name] = value;
      this.types.set(name, commonType(type, this.types.get(name) ?? type));
    }
    this.records.push(record);
    this.places.push(place);
  }

  toSource(path: string, description: string): Source {
    const { records, places, types } = this;
    return {
      ...JSON_CELLS,
      path,
      description,
      placeName: 'object',
      shape: 'box',
      types,
      notes: [...this.notes],
      *chunks() {
        const layout = new RecordLayout(path, 'object');
        for (let at = 0; at < records.length; at += OBJECTS_PER_CHUNK) {
          yield layout.rowsOf(records.slice(at, at + OBJECTS_PER_CHUNK), places.slice(at, at + OBJECTS_PER_CHUNK));
        }
      },
    };
  }
}
