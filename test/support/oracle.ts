// The world as a plain Map, and every query as a scan of it.
// Entities are immutable: a write replaces the record, so `a === b` means untouched and a copy of the Map is a snapshot.
import { type Aim, type NearestAim, type RayAim, type RegionAim, regionTest } from './aims.js';
import {
  type Body,
  ball,
  bodyOf,
  centerOf,
  GEOMETRY_COLUMNS,
  type Geometry,
  gapSquared,
  overlaps,
  type Precision,
  type Shape,
  surfaceDistance,
  type Vector,
} from './bodies.js';
import { emptyValue, type FieldType, isSameValue, storedValue, type Values } from './fields.js';
import { ascending } from './lists.js';
import { type RayContact, rayContact } from './rays.js';

export interface TableSpec {
  name: string;
  shape: Shape;
  precision: Precision;
  fields: Record<string, FieldType>;
  replicate?: string[];
  positionStep?: number;
}

export interface Entity {
  id: number;
  table: TableSpec;
  /** Geometry, category and fields. */
  values: Values;
  body: Body;
  /** Tells apart two lives of one id. */
  bornAt: number;
  /** When its geometry or category last changed. */
  placedAt: number;
}

export interface Filter {
  tables?: TableSpec[];
  any?: number;
  all?: number;
  none?: number;
  match?: 'center';
}

export function passes({ table, values }: Entity, { tables, any, all, none }: Filter): boolean {
  const category = values.category as number;
  return (
    (tables === undefined || tables.includes(table)) &&
    (any === undefined || (category & any) !== 0) &&
    (all === undefined || (~category & all) === 0) &&
    (none === undefined || (category & none) === 0)
  );
}

const pointOf = (body: Body): Body => ball(centerOf(body), 0, body.dimensions);

export const testedBody = ({ body }: Entity, filter: Filter): Body => (filter.match ? pointOf(body) : body);

export class Oracle {
  entities = new Map<number, Entity>();
  meta = new Map<string, unknown>();
  private clock = 0;

  get(id: number): Entity {
    const entity = this.entities.get(id);
    if (!entity) throw new Error(`Entity ${id} is not alive`);
    return entity;
  }

  spawn(table: TableSpec, id: number, given: Values): void {
    const values: Values = { category: 1 };
    for (const column of GEOMETRY_COLUMNS[table.shape]) values[column] = 0;
    for (const [field, type] of Object.entries(table.fields)) values[field] = emptyValue(type);
    const bornAt = ++this.clock;
    this.entities.set(id, {
      id,
      table,
      values,
      body: bodyOf(table.shape, values as Geometry),
      bornAt,
      placedAt: bornAt,
    });
    this.set(id, given);
  }

  set(id: number, given: Values): void {
    const before = this.get(id);
    const { fields, shape } = before.table;
    const values = { ...before.values };
    for (const [name, value] of Object.entries(given)) {
      values[name] = name === 'category' ? (value as number) >>> 0 : storedValue(fields[name], value);
    }
    const changed = Object.keys(given).filter((name) => !isSameValue(values[name], before.values[name]));
    if (changed.length === 0) return;
    const placedAt = changed.every((name) => name in fields) ? before.placedAt : ++this.clock;
    this.entities.set(id, { ...before, values, body: bodyOf(shape, values as Geometry), placedAt });
  }

  select(filter: Filter, except?: number): Entity[] {
    return [...this.entities.values()].filter((entity) => entity.id !== except && passes(entity, filter));
  }

  /** Ascending. */
  region(aim: RegionAim & Aim, filter: Filter = {}): number[] {
    const matches = regionTest(aim);
    const found = this.select(filter, aim.except).filter((entity) => matches(testedBody(entity, filter)));
    return ascending(found.map(({ id }) => id));
  }

  nearest({ center, k, maxDistance = Infinity, except }: NearestAim & Aim, filter: Filter = {}): number[] {
    return this.select(filter, except)
      .map((entity) => ({ id: entity.id, distance: surfaceDistance(testedBody(entity, filter), center) }))
      .filter(({ distance }) => distance <= maxDistance)
      .sort((a, b) => a.distance - b.distance || a.id - b.id)
      .slice(0, k)
      .map(({ id }) => id);
  }

  ray(aim: RayAim & Aim, filter: Filter = {}): Map<number, RayContact> {
    const contacts = new Map<number, RayContact>();
    for (const entity of this.select(filter, aim.except)) {
      const contact = rayContact(testedBody(entity, filter), aim);
      if (contact) contacts.set(entity.id, contact);
    }
    return contacts;
  }

  closest(ids: Iterable<number>, center: Vector): number | undefined {
    const gapOf = (id: number) => gapSquared(pointOf(this.get(id).body), ball(center));
    return [...ids].map((id) => ({ id, gap: gapOf(id) })).sort((a, b) => a.gap - b.gap || a.id - b.id)[0]?.id;
  }

  /** Ascending. A pair that passes the filters either way round comes once, lower id first. */
  pairs(filter: Filter = {}, other = filter): [number, number][] {
    const [firsts, seconds] = [filter, other].map((side) => this.select(side).sort((a, b) => a.id - b.id));
    const pairs: [number, number][] = [];
    for (const a of firsts) {
      for (const b of seconds) {
        if (a === b || !overlaps(a.body, b.body)) continue;
        if (a.id < b.id || !passes(a, other) || !passes(b, filter)) pairs.push([a.id, b.id]);
      }
    }
    return pairs;
  }
}
