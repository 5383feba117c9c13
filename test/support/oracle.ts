// The world as a plain Map, and every query as a scan of it.
// Entities are immutable: a write replaces the record, so `a === b` means untouched and a copy of the Map is a snapshot.
import type { Schema } from 'hinterland';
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
import { emptyValue, type FieldType, isSameValue, storedValue, type Value, type Values } from './fields.js';
import { ascending } from './lists.js';
import { memoized } from './memoized.js';
import { Past } from './past.js';
import { type RayContact, rayContact } from './rays.js';

export interface TableSpec {
  name: string;
  shape: Shape;
  precision: Precision;
  fields: Record<string, FieldType>;
  unique?: string[];
  index?: string[];
  replicate?: Schema['replicate'];
  tolerance?: number;
  positionStep?: number;
  history?: number;
}

export interface Whereabouts {
  /** The name of its space. */
  space: string;
  /** When it last teleported, or 0. */
  jumpedAt: number;
}

export interface Entity extends Whereabouts {
  id: number;
  table: TableSpec;
  /** Geometry, category and fields. */
  values: Values;
  /** What scans read of `values`. */
  category: number;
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

/** Filters come in many shapes, and a scan reads one of a single shape far faster. */
export const uniformFilter = ({ tables, any, all, none }: Filter): Filter => ({ tables, any, all, none });

export function passes({ table, category }: Entity, { tables, any, all, none }: Filter): boolean {
  return (
    (tables === undefined || tables.includes(table)) &&
    (any === undefined || (category & any) !== 0) &&
    (all === undefined || (~category & all) === 0) &&
    (none === undefined || (category & none) === 0)
  );
}

const centerPoint = ({ body }: Entity): Body => ball(centerOf(body), 0, body.dimensions);
const wholeBody = ({ body }: Entity): Body => body;

/** Gives the body that a query with this filter tests. */
export const testedBody = ({ match }: Filter): ((entity: Entity) => Body) => (match ? centerPoint : wholeBody);

/** Well to the left or right of a body, whatever the rounding. */
function looseEdge({ min, max, radius }: Body, side: number): number {
  return (side < 0 ? min[0] : max[0]) + side * (radius * 1.01 + 0.01);
}

/** Every record has its properties in this order, since a scan over records of several shapes is far slower. */
function entityOf(
  id: number,
  table: TableSpec,
  values: Values,
  body: Body,
  bornAt: number,
  placedAt: number,
  { space, jumpedAt }: Whereabouts,
): Entity {
  return { id, table, values, category: values.category as number, body, bornAt, placedAt, space, jumpedAt };
}

/** The same values in a new record, which observers take for a change. */
export const renewed = (entity: Entity): Entity =>
  entityOf(entity.id, entity.table, entity.values, entity.body, entity.bornAt, entity.placedAt, entity);

/** What a spawn that gives no value stores. */
const defaultsOf = memoized(
  ({ shape, fields }: TableSpec): Readonly<Values> =>
    Object.fromEntries([
      ['category', 1],
      ...GEOMETRY_COLUMNS[shape].map((column) => [column, 0]),
      ...Object.entries(fields).map(([name, type]) => [name, emptyValue(type)]),
    ]),
);

const storedAs = ({ fields }: TableSpec, name: string, value: Value): Value =>
  name === 'category' ? (value as number) >>> 0 : storedValue(fields[name], value);

const SAMPLES_A_RESULT = 16;

type Ranked = Record<'id' | 'distance', number>;

const nearestFirst = (a: Ranked, b: Ranked): number =>
  (a.distance === b.distance ? a.id < b.id : a.distance < b.distance) ? -1 : 1;

export class Oracle {
  entities = new Map<number, Entity>();
  /** Entities that have no place are not among `entities`. */
  parked = new Map<number, Entity>();
  itemOwners = new Map<number, number>();
  meta = new Map<string, unknown>();
  past = new Past();
  /** The names of the spaces, and the one in which queries look and entities are spawned. */
  spaces: readonly string[] = ['main'];
  space = 'main';
  private clock = 0;

  get(id: number): Entity {
    const entity = this.entities.get(id);
    if (!entity) throw new Error(`Entity ${id} is not alive`);
    return entity;
  }

  copyPlaceless() {
    return { parked: new Map(this.parked), itemOwners: new Map(this.itemOwners) };
  }

  /** A table's entities, parked or not. */
  rowsOf(table: TableSpec): Entity[] {
    return this.select({ tables: [table] }).concat(
      [...this.parked.values()].filter((entity) => entity.table === table),
    );
  }

  copyEntities(): Map<number, Entity> {
    const copy = new Map<number, Entity>();
    for (const entity of this.entities.values()) copy.set(entity.id, entity);
    return copy;
  }

  spawn(table: TableSpec, id: number, given: Values, space = this.space): void {
    const values = { ...defaultsOf(table) };
    for (const name in given) values[name] = storedAs(table, name, given[name]);
    const bornAt = ++this.clock;
    const body = bodyOf(table.shape, values as Geometry);
    this.entities.set(id, entityOf(id, table, values, body, bornAt, bornAt, { space, jumpedAt: 0 }));
  }

  set(id: number, given: Values): void {
    const before = this.get(id);
    const { table } = before;
    let { values, placedAt } = before;
    for (const name in given) {
      const value = storedAs(table, name, given[name]);
      if (isSameValue(value, values[name])) continue;
      if (values === before.values) values = { ...values };
      values[name] = value;
      if (!(name in table.fields)) placedAt = ++this.clock;
    }
    if (values === before.values) return;
    const body = placedAt === before.placedAt ? before.body : bodyOf(table.shape, values as Geometry);
    this.entities.set(id, entityOf(id, table, values, body, before.bornAt, placedAt, before));
  }

  /** What a teleport does beyond moving the body. */
  jump(id: number, space: string | undefined): void {
    const before = this.get(id);
    const now = ++this.clock;
    const whereabouts = { space: space ?? before.space, jumpedAt: now };
    this.entities.set(id, entityOf(id, before.table, before.values, before.body, before.bornAt, now, whereabouts));
  }

  /** In every space, unless one is named. */
  select(filter: Filter, except?: number, space?: string): Entity[] {
    const uniform = uniformFilter(filter);
    const selected: Entity[] = [];
    for (const entity of this.entities.values()) {
      const isThere = space === undefined || entity.space === space;
      if (isThere && entity.id !== except && passes(entity, uniform)) selected.push(entity);
    }
    return selected;
  }

  /** `select` within the present space. */
  selectHere(filter: Filter, except?: number): Entity[] {
    return this.select(filter, except, this.space);
  }

  /** Ascending. */
  region(aim: RegionAim & Aim, filter: Filter = {}): number[] {
    const [matches, bodyIn] = [regionTest(aim), testedBody(filter)];
    const found = this.selectHere(filter, aim.except).filter((entity) => matches(bodyIn(entity)));
    return ascending(found.map(({ id }) => id));
  }

  nearest({ center, k, maxDistance = Infinity, except }: NearestAim & Aim, filter: Filter = {}): number[] {
    const bodyIn = testedBody(filter);
    const all = this.selectHere(filter, except);
    const distances = all.map((entity) => surfaceDistance(bodyIn(entity), center));
    // The nearest k of any sample bound the distance of the nearest k of all, which leaves fewer to sort.
    const sampled = k > all.length ? Infinity : ascending(distances.slice(0, k * SAMPLES_A_RESULT))[k - 1];
    const bound = Math.min(sampled ?? 0, maxDistance);
    const near: Ranked[] = [];
    for (let index = 0; index < all.length; index++)
      if (distances[index] <= bound) near.push({ id: all[index].id, distance: distances[index] });
    return near
      .sort(nearestFirst)
      .slice(0, k)
      .map(({ id }) => id);
  }

  ray(aim: RayAim & Aim, filter: Filter = {}): Map<number, RayContact> {
    const contacts = new Map<number, RayContact>();
    const bodyIn = testedBody(filter);
    for (const entity of this.selectHere(filter, aim.except)) {
      const contact = rayContact(bodyIn(entity), aim);
      if (contact) contacts.set(entity.id, contact);
    }
    return contacts;
  }

  closest(ids: Iterable<number>, center: Vector): number | undefined {
    let best: Ranked | undefined;
    for (const id of ids) {
      const next = { id, distance: gapSquared(centerPoint(this.get(id)), ball(center)) };
      if (best === undefined || nearestFirst(next, best) < 0) best = next;
    }
    return best?.id;
  }

  /** Ascending. A pair that passes the filters either way round comes once, lower id first. */
  pairs(filter: Filter = {}, other = filter): [number, number][] {
    const [firsts, seconds] = [filter, other].map((side) => this.selectHere(side).sort((a, b) => a.id - b.id));
    const pairs: [number, number][] = [];
    const [lefts, rights] = [-1, 1].map((side) => Float64Array.from(seconds, ({ body }) => looseEdge(body, side)));
    for (const a of firsts) {
      const [left, right] = [looseEdge(a.body, -1), looseEdge(a.body, 1)];
      for (let index = 0; index < seconds.length; index++) {
        if (Math.max(left, lefts[index]) > Math.min(right, rights[index])) continue;
        const b = seconds[index];
        if (a === b || !overlaps(a.body, b.body)) continue;
        if (a.id < b.id || !passes(a, other) || !passes(b, filter)) pairs.push([a.id, b.id]);
      }
    }
    return pairs;
  }
}
