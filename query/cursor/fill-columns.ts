// The `columns` of `fill`: a table's own columns, or what a `Hit` works out from them.

import { checkObject, isList, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { idAt } from '../../storage/entities/page.js';
import { type FieldValue, readField } from '../../storage/entities/values.js';
import { Cluster, Limit, Run } from '../../storage/layout/clusters.js';
import { countLanes, listLanes, type RunList } from '../../storage/layout/lanes.js';
import { RunColumn, Scratch } from '../../storage/layout/scratch.js';
import { deliver } from '../../storage/memory/deliver.js';
import type { Archetype, Column } from '../../storage/schema/archetype.js';
import { Kind } from '../../storage/schema/field-types.js';
import { Body } from '../search/body.js';
import { Ranking } from '../search/ranking.js';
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
  /** Likewise, a `RunColumn` each. */
  readonly places: readonly number[];
  readonly derived: (typeof DERIVED)[DerivedColumn] | undefined;
  readonly isBlob: boolean;
  target: FillTarget;
  /** The same array, if it is of the kind that is copied fastest. */
  f64Target: Float64Array | undefined;
}

const lanes = new Int32Array(Limit.lanes);
const measured = new Ranking();

function placeOf(column: Column | undefined): number {
  if (column === undefined || column.kind >= Kind.string) return RunColumn.none;
  return column.type | ((column.axis + 1) << RunColumn.axisShift) | (column.offset << RunColumn.offsetShift);
}

/** @internal */
export class ColumnFiller {
  private readonly walk: Walk;
  private readonly body: Body;
  private readonly sources: Source[] = [];
  private count = 0;
  /** The tables that `sources` were resolved in. */
  private tables: readonly Archetype[] = [];

  constructor(walk: Walk) {
    this.walk = walk;
    this.body = new Body(walk.filter.centers);
  }

  prepare(columns: Readonly<Record<string, FillTarget | undefined>>, length: number): void {
    checkObject(columns, 'the columns of fill', 'INVALID_QUERY');
    this.forgetOutdated();
    this.count = 0;
    for (const name in columns) {
      const target = columns[name];
      if (target === undefined) continue;
      let source = this.count < this.sources.length ? this.sources[this.count] : undefined;
      if (source?.name !== name) source = this.resolve(name, target);
      const f64Target = target instanceof Float64Array ? target : undefined;
      const isArray = source.isBlob ? Array.isArray(target) : f64Target !== undefined || isList(target);
      if (!isArray || target.length < length) {
        const kind = source.isBlob ? 'a plain array' : 'an array';
        fail(
          'INVALID_QUERY',
          `fill: column ${name} must be ${kind} at least as long as ids (${length}), got ${show(target)}`,
        );
      }
      source.target = target;
      source.f64Target = f64Target;
      this.sources[this.count++] = source;
    }
  }

  /** Writes the values of some runs, which are in the scratch area's rows too, from `start` to `end`. */
  write(runs: RunList, start: number, end: number): void {
    const { arena } = this.walk.store;
    const { i32, scratchI32 } = arena;
    const { words, length } = runs;
    for (let index = 0; index < this.count; index++) {
      const source = this.sources[index];
      const { places, target } = source;
      let count = 0;
      let isWhole = true;
      for (let at = 0; at < length; at += Run.words) {
        const place = places[i32[words[at + Run.cluster] + Cluster.table]];
        scratchI32[Scratch.runColumns + count++] = place;
        if (place === RunColumn.none) isWhole = false;
      }
      arena.kernels.copyRunColumn(count);
      if (source.f64Target !== undefined) deliver(arena, end - start, source.f64Target, start);
      else for (let at = start; at < end; at++) target[at] = arena.scratchF64[Scratch.ids / 2 + at - start];
      if (!isWhole) this.writeOthers(source, runs, start);
    }
  }

  /** Writes what the kernel could not copy: strings, bytes and derived values. A table that lacks a field gives NaN. */
  private writeOthers({ places, columns, derived, target }: Source, { words, length }: RunList, start: number): void {
    const { store } = this.walk;
    for (let run = 0, at = start; run < length; run += Run.words) {
      const cluster = words[run + Run.cluster];
      const low = words[run + Run.low];
      const high = words[run + Run.high];
      const table = store.tableOf(cluster);
      const column = columns[table.ordinal];
      if (column === undefined) this.writeDerived(table, cluster, low, high, derived, target, at);
      else if (places[table.ordinal] === RunColumn.none) {
        const count = listLanes(low, high, lanes);
        for (let index = 0; index < count; index++)
          target[at + index] = readField(store, cluster, lanes[index], column);
      }
      at += countLanes(low, high);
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
      else if (kind === Derived.normal) target[start + index] = body.normal(walk.metric, axis);
      else target[start + index] = kind === Derived.id ? idAt(arena, cluster, lanes[index]) : Number.NaN;
    }
  }

  /** A table may have been declared or upgraded since the last fill. */
  private forgetOutdated(): void {
    const { tables } = this.walk.store;
    let same = 0;
    while (same < this.tables.length && tables[same] === this.tables[same]) same++;
    if (same === tables.length) return;
    this.tables = [...tables];
    this.sources.length = 0;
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
      places: columns.map(placeOf),
      derived,
      isBlob: columns.some((column) => column !== undefined && column.kind >= Kind.string),
      target,
      f64Target: undefined,
    };
  }
}
