// The `columns` of `fill`: a table's own columns, or what a `Hit` works out from them.

import { type Archetype, type Column, Kind } from '../storage/archetype.js';
import { checkObject, isList, show } from '../storage/checks.js';
import { type FieldValue, readField } from '../storage/entities.js';
import { fail } from '../storage/errors.js';
import { nextLane } from '../storage/lanes.js';
import { ColumnType, Limit } from '../storage/layout.js';
import { doubleColumn, idAt, readNumber } from '../storage/page.js';
import { Hit } from './hit.js';
import { copyLanes } from './id-list.js';
import type { Walk } from './walk.js';

/** What `fill` can write besides a table's own columns. */
export type DerivedColumn = keyof typeof DERIVED;
/** An array that `fill` writes to. Strings and bytes need a plain one. */
export type FillTarget = { [index: number]: FieldValue; readonly length: number };

const DERIVED = {
  id: (hit: Hit): number => hit.id,
  x: (hit: Hit): number => hit.x,
  y: (hit: Hit): number => hit.y,
  z: (hit: Hit): number => hit.z,
  minX: (hit: Hit): number => hit.minX,
  minY: (hit: Hit): number => hit.minY,
  minZ: (hit: Hit): number => hit.minZ,
  maxX: (hit: Hit): number => hit.maxX,
  maxY: (hit: Hit): number => hit.maxY,
  maxZ: (hit: Hit): number => hit.maxZ,
  distance: (hit: Hit): number => hit.distance,
  normalX: (hit: Hit): number => hit.normalX,
  normalY: (hit: Hit): number => hit.normalY,
  normalZ: (hit: Hit): number => hit.normalZ,
};

/** One name's source in each table. A cursor is nearly always filled with the same names, so these are kept. */
interface Source {
  readonly name: string;
  /** By table ordinal. */
  readonly columns: (Column | undefined)[];
  readonly derive: ((hit: Hit) => number) | undefined;
  readonly isBlob: boolean;
  target: FillTarget;
}

/** @internal */
export class ColumnFiller {
  private readonly walk: Walk;
  private readonly hit: Hit;
  private readonly sources: Source[] = [];
  private count = 0;

  constructor(walk: Walk) {
    this.walk = walk;
    this.hit = new Hit(walk, []);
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
    const { store } = this.walk;
    const { arena } = store;
    const table = store.tableOf(cluster);
    for (let index = 0; index < this.count; index++) {
      const { columns, derive, target } = this.sources[index];
      const column = columns[table.ordinal];
      if (column?.type === ColumnType.f64 && target instanceof Float64Array) {
        copyLanes(arena.f64, doubleColumn(arena.i32, cluster, column.offset), low, high, target, start);
        continue;
      }
      if (column === undefined) this.hit.open(cluster);
      let at = start;
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        if (column === undefined) {
          this.hit.slot = lane;
          this.hit.id = idAt(arena, cluster, lane);
          target[at++] = derive === undefined ? Number.NaN : derive(this.hit);
        } else if (column.kind < Kind.string) target[at++] = readNumber(arena, cluster, lane, column);
        else target[at++] = readField(store, cluster, lane, column);
      }
    }
  }

  private resolve(name: string, target: FillTarget): Source {
    const { store, filter } = this.walk;
    const columns = store.tables.map((table: Archetype) =>
      filter.hasTable(table) ? table.findColumn(name) : undefined,
    );
    const derive = Object.hasOwn(DERIVED, name) ? DERIVED[name as DerivedColumn] : undefined;
    if (derive === undefined && columns.every((column) => column === undefined)) {
      fail('UNKNOWN_FIELD', `fill: no table of this cursor has a field ${show(name)}`);
    }
    return {
      name,
      columns,
      derive,
      isBlob: columns.some((column) => column !== undefined && column.kind >= Kind.string),
      target,
    };
  }
}
