// The `columns` of `fill`: a table's own columns, or what a `Hit` works out from them.

import { type Archetype, type Column, Kind } from '../storage/archetype.js';
import { checkObject, isList, show } from '../storage/checks.js';
import { type FieldValue, readField } from '../storage/entities.js';
import { fail } from '../storage/errors.js';
import { listLanes } from '../storage/lanes.js';
import { ColumnType, Limit } from '../storage/layout.js';
import { doubleColumn, idAt, readNumber } from '../storage/page.js';
import { Body } from './body.js';
import { copyLanes } from './id-list.js';
import { Ranking } from './ranking.js';
import type { Walk } from './walk.js';

/** What `fill` can write besides a table's own columns. */
export type DerivedColumn = keyof typeof DERIVED;
/** An array that `fill` writes to. Strings and bytes need a plain one. */
export type FillTarget = { [index: number]: FieldValue; readonly length: number };

const enum Derived {
  id,
  center,
  min,
  max,
  distance,
  normal,
}

/** Each with its axis. */
const DERIVED = {
  id: [Derived.id, 0],
  x: [Derived.center, 0],
  y: [Derived.center, 1],
  z: [Derived.center, 2],
  minX: [Derived.min, 0],
  minY: [Derived.min, 1],
  minZ: [Derived.min, 2],
  maxX: [Derived.max, 0],
  maxY: [Derived.max, 1],
  maxZ: [Derived.max, 2],
  distance: [Derived.distance, 0],
  normalX: [Derived.normal, 0],
  normalY: [Derived.normal, 1],
  normalZ: [Derived.normal, 2],
} as const;

/** One name's source in each table. A cursor is nearly always filled with the same names, so these are kept. */
interface Source {
  readonly name: string;
  /** By table ordinal. */
  readonly columns: (Column | undefined)[];
  readonly derived: (typeof DERIVED)[DerivedColumn] | undefined;
  readonly isBlob: boolean;
  target: FillTarget;
}

const lanes = new Int32Array(Limit.lanes);
const measured = new Ranking();

/** @internal */
export class ColumnFiller {
  private readonly walk: Walk;
  private readonly body = new Body();
  private readonly sources: Source[] = [];
  private count = 0;

  constructor(walk: Walk) {
    this.walk = walk;
  }

  prepare(columns: Readonly<Record<string, FillTarget | undefined>>, length: number): void {
    checkObject(columns, 'the columns of fill', 'INVALID_QUERY');
    this.count = 0;
    for (const name in columns) {
      const target = columns[name];
      if (target === undefined) continue;
      let source = this.count < this.sources.length ? this.sources[this.count] : undefined;
      if (source?.name !== name || source.columns.length !== this.walk.store.tables.length)
        source = this.resolve(name, target);
      if (!isList(target) || target.length < length || (source.isBlob && !Array.isArray(target))) {
        const kind = source.isBlob ? 'a plain array' : 'an array';
        fail(
          'INVALID_QUERY',
          `fill: column ${name} must be ${kind} at least as long as ids (${length}), got ${show(target)}`,
        );
      }
      source.target = target;
      this.sources[this.count++] = source;
    }
  }

  /** Writes the values of some lanes from `start` on. A table that lacks a field gives NaN. */
  write(cluster: number, low: number, high: number, start: number): void {
    const { arena } = this.walk.store;
    const table = this.walk.store.tableOf(cluster);
    for (let index = 0; index < this.count; index++) {
      const { columns, derived, target } = this.sources[index];
      const column = columns[table.ordinal];
      if (column === undefined) this.writeDerived(table, cluster, low, high, derived, target, start);
      else if (column.type !== ColumnType.f64 || !(target instanceof Float64Array))
        this.writeColumn(column, cluster, low, high, target, start);
      else copyLanes(arena.f64, doubleColumn(arena.i32, cluster, column.offset), low, high, target, start);
    }
  }

  private writeColumn(
    column: Column,
    cluster: number,
    low: number,
    high: number,
    target: FillTarget,
    start: number,
  ): void {
    const { store } = this.walk;
    const count = listLanes(low, high, lanes);
    for (let index = 0; index < count; index++) {
      if (column.kind >= Kind.string) target[start + index] = readField(store, cluster, lanes[index], column);
      else target[start + index] = readNumber(store.arena, cluster, lanes[index], column);
    }
  }

  private writeDerived(
    table: Archetype,
    cluster: number,
    low: number,
    high: number,
    derived: Source['derived'],
    target: FillTarget,
    start: number,
  ): void {
    const { walk, body } = this;
    const { arena } = walk.store;
    const count = listLanes(low, high, lanes);
    const kind = derived?.[0];
    const axis = derived?.[1] ?? 0;
    if (kind === Derived.distance && walk.metric !== undefined) {
      measured.start(count, Infinity);
      measured.reserve(count);
      walk.metric.measureLanes(walk.store, cluster, low, high, walk.filter.centers, measured);
      for (let index = 0; index < count; index++) target[start + index] = measured.distanceAt(index);
      return;
    }
    for (let index = 0; index < count; index++) {
      body.read(arena, table, cluster, lanes[index]);
      if (kind === Derived.center) target[start + index] = body.center(axis);
      else if (kind === Derived.min) target[start + index] = body.min(axis);
      else if (kind === Derived.max) target[start + index] = body.max(axis);
      else if (kind === Derived.normal) target[start + index] = body.normal(walk, axis);
      else target[start + index] = kind === Derived.id ? idAt(arena, cluster, lanes[index]) : Number.NaN;
    }
  }

  private resolve(name: string, target: FillTarget): Source {
    const { store, filter } = this.walk;
    const columns = store.tables.map((table: Archetype) =>
      filter.hasTable(table) ? table.findColumn(name) : undefined,
    );
    const derived = Object.hasOwn(DERIVED, name) ? DERIVED[name as DerivedColumn] : undefined;
    if (derived === undefined && columns.every((column) => column === undefined)) {
      fail('UNKNOWN_FIELD', `fill: no table of this cursor has a field ${show(name)}`);
    }
    return {
      name,
      columns,
      derived,
      isBlob: columns.some((column) => column !== undefined && column.kind >= Kind.string),
      target,
    };
  }
}
