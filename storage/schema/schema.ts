// What a user declares about a table, and the checks on it.

import { checkObject, checkOptions, show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { Limit } from '../layout/clusters.js';
import { FIELD_TYPES, type FieldType } from './field-types.js';
import { checkLookupFields, lookupKindOf } from './lookup-fields.js';
import { checkReplicate, type Replicate, replicationOf } from './replication.js';

/** The names of each shape's geometry columns, in order. */
export const GEOMETRY_COLUMNS = {
  circle: ['x', 'y', 'radius'],
  sphere: ['x', 'y', 'z', 'radius'],
  box: ['minX', 'minY', 'maxX', 'maxY'],
  box3: ['minX', 'minY', 'minZ', 'maxX', 'maxY', 'maxZ'],
  none: [],
} as const;

/** The kind of body that every entity of a table has. With 'none', they have no position. */
export type ShapeName = keyof typeof GEOMETRY_COLUMNS;

/** What `world.table` declares. */
export interface Schema {
  /** The kind of body, which decides the geometry columns. */
  readonly shape: ShapeName;
  /** `'f64'` (the default) returns exactly what was stored; `'f32'` rounds geometry to a lattice, in half the bytes. */
  readonly precision?: 'f64' | 'f32';
  /** The name and type of each value that an entity holds besides its geometry and `category`. */
  readonly fields?: Readonly<Record<string, FieldType>>;
  /** Integer, `entity` and string fields in which no two entities may have the same value. `find` searches them. */
  readonly unique?: readonly string[];
  /** Such fields whose values may repeat. */
  readonly index?: readonly string[];
  /** The fields that packets carry besides geometry: a list for everyone, or an audience for each. None by default. */
  readonly replicate?: Replicate;
  /** Packets round geometry to the nearest multiple of this. 0.01 by default. */
  readonly positionStep?: number;
  /** How far a replica's position may be off on each axis. Above 0, steady motion sends nothing. 0 by default. */
  readonly tolerance?: number;
  /** How many ticks back `cursor.at` can see this table's geometry. It is kept in memory only. 0 by default. */
  readonly history?: number;
  /** `false` keeps the table out of a persistent world's checkpoints. */
  readonly persist?: boolean;
}

export type FullSchema = Required<Schema>;

const OPTIONS = [
  'shape',
  'precision',
  'fields',
  'unique',
  'index',
  'replicate',
  'positionStep',
  'tolerance',
  'history',
  'persist',
];
const DEFAULT_POSITION_STEP = 0.01;
const MAX_HISTORY = 1024;

/** Names that `get` or a batch would confuse with a field. */
const RESERVED_NAMES = ['id', 'category', 'count', '__proto__'];

/** Beyond these cell sizes, a lattice step underflows an f32, or a body overflows one. */
const MIN_F32_CELL_SIZE = 1e-38;
const MAX_F32_CELL_SIZE = 1e37;

export function checkPrecision(table: string, { precision }: FullSchema, cellSize: number): void {
  if (precision === 'f64' || (cellSize >= MIN_F32_CELL_SIZE && cellSize <= MAX_F32_CELL_SIZE)) return;
  const range = `from ${MIN_F32_CELL_SIZE} to ${MAX_F32_CELL_SIZE}`;
  fail('INVALID_SCHEMA', `table '${table}': precision 'f32' needs a cellSize ${range}, got ${cellSize}; use 'f64'`);
}

/** A frozen copy with the defaults filled in. */
export function checkSchema(table: string, schema: Schema): FullSchema {
  const refuse = (problem: string): never => fail('INVALID_SCHEMA', `table '${table}': ${problem}`);
  checkOptions(schema, OPTIONS, `table '${table}'`, 'INVALID_SCHEMA');
  const {
    shape,
    precision = 'f64',
    fields = {},
    replicate = [],
    positionStep = DEFAULT_POSITION_STEP,
    tolerance = 0,
    history = 0,
    persist = true,
  } = schema;
  if (!Object.hasOwn(GEOMETRY_COLUMNS, shape)) {
    refuse(`shape must be one of ${Object.keys(GEOMETRY_COLUMNS).join(', ')}, got ${show(shape)}`);
  }
  if (precision !== 'f64' && precision !== 'f32') refuse(`precision must be 'f64' or 'f32', got ${show(precision)}`);
  if (typeof persist !== 'boolean') refuse(`persist must be true or false, got ${show(persist)}`);
  if (!(Number.isFinite(positionStep) && positionStep > 0)) {
    refuse(`positionStep must be a positive, finite number, got ${show(positionStep)}`);
  }
  if (!(Number.isFinite(tolerance) && tolerance >= 0)) {
    refuse(`tolerance must be a finite number, 0 or more, got ${show(tolerance)}`);
  }
  if (!(Number.isInteger(history) && history >= 0 && history <= MAX_HISTORY)) {
    refuse(`history must be a whole number of ticks from 0 to ${MAX_HISTORY}, got ${show(history)}`);
  }

  if (shape === 'none' && (precision !== 'f64' || tolerance > 0 || history > 0))
    refuse("the shape 'none' has no geometry for precision, tolerance or history to apply to");

  checkObject(fields, `table '${table}': fields`, 'INVALID_SCHEMA');
  const taken: readonly string[] = [...RESERVED_NAMES, ...GEOMETRY_COLUMNS[shape]];
  const entries = Object.entries(fields);
  if (entries.length > Limit.fields) refuse(`${entries.length} fields are more than the limit of ${Limit.fields}`);
  for (const [name, type] of entries) {
    if (name === '' || taken.includes(name)) refuse(`'${name}' cannot be the name of a field`);
    if (!Object.hasOwn(FIELD_TYPES, type))
      refuse(`field '${name}' has type ${show(type)}; use ${Object.keys(FIELD_TYPES).join(', ')}`);
  }

  return Object.freeze({
    shape,
    precision,
    fields: Object.freeze({ ...fields }),
    ...checkLookupFields(table, schema, fields),
    replicate: checkReplicate(table, replicate, fields),
    positionStep,
    tolerance,
    history,
    persist,
  });
}

/** The first way in which two schemas differ, in words; the order of fields does not count. */
export function describeDifference(existing: FullSchema, declared: FullSchema): string | undefined {
  const differ = (what: string, before: unknown, after: unknown): string | undefined =>
    show(before) === show(after) ? undefined : `${what} is ${show(before)}, not ${show(after)}`;
  const differInField = (name: string): string | undefined => {
    if (!Object.hasOwn(declared.fields, name)) return `field '${name}' is missing from the new declaration`;
    if (!Object.hasOwn(existing.fields, name)) return `fields do not include '${name}'`;
    return differ(`field '${name}'`, existing.fields[name], declared.fields[name]);
  };
  const names = [...new Set([...Object.keys(existing.fields), ...Object.keys(declared.fields)])];
  return [
    ...(['shape', 'precision', 'positionStep', 'tolerance', 'history', 'persist'] as const).map((option) =>
      differ(option, existing[option], declared[option]),
    ),
    ...names.map(differInField),
    ...names.map((name) => differ(`look-up on '${name}'`, lookupKindOf(existing, name), lookupKindOf(declared, name))),
    ...[...names, 'category'].map((name) =>
      differ(
        `replication of '${name}'`,
        replicationOf(existing.replicate, name),
        replicationOf(declared.replicate, name),
      ),
    ),
  ].find((difference) => difference !== undefined);
}
