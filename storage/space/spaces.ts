// The spaces of a world. The main space keeps its partitions in the tables' own records and is never counted, so a
// world with no other space pays nothing for them.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { Cluster } from '../layout/clusters.js';
import { Global, SpaceRecord, TableRecord } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';
import type { Archetype } from '../schema/archetype.js';
import { Grid } from './grid.js';
import { MAIN_SPACE_ID, Space, type SpaceRef } from './space.js';

/** Where a `TableRecord` has each kind of partition map. */
const PARTITION_MAPS = [
  TableRecord.gridPartitions,
  TableRecord.mergedPartitions,
  TableRecord.oversizedPartitions,
] as const;

/** The spaces other than the main one at some moment, each with its grid. It never changes. */
export type SpaceList = ReadonlyMap<Space, Grid>;

export class Spaces {
  readonly main: Space;
  /** All but the main one, by id. */
  readonly others = new Map<number, Space>();
  /** The grid of every dropped space. */
  readonly emptyGrid: Grid;
  /** A restore does not take it back, so an id never comes to mean another space. */
  nextId = MAIN_SPACE_ID + 1;
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly byName = new Map<string, Space>();
  /** Reusable objects, which `KeyMap.at` points at the map of one space or another. */
  private readonly tableMap: KeyMap;
  private readonly partitionMap: KeyMap;
  private isPersistent = false;
  private lastList: SpaceList | undefined = undefined;

  constructor(arena: Arena, heap: Heap) {
    this.arena = arena;
    this.heap = heap;
    this.main = new Space(MAIN_SPACE_ID, 'main', new Grid(arena, heap, Global.mainSpace));
    this.byName.set(this.main.name, this.main);
    this.emptyGrid = new Grid(arena, heap, Global.emptySpace);
    this.tableMap = new KeyMap(arena, heap, 0);
    this.partitionMap = new KeyMap(arena, heap, 0);
  }

  /** In the order in which they were declared. */
  get all(): Space[] {
    return [this.main, ...this.others.values()].sort((a, b) => a.id - b.id);
  }

  /** For a snapshot or a worker. It is the same object until a space is added or removed. */
  get list(): SpaceList {
    this.lastList ??= new Map(Array.from(this.others.values(), (space) => [space, space.grid]));
    return this.lastList;
  }

  /** Call it before any space is added. */
  makePersistent(): void {
    this.isPersistent = true;
    this.main.grid.makePersistent();
  }

  of(cluster: number): Space {
    const id = this.arena.i32[cluster + Cluster.space];
    return id === MAIN_SPACE_ID ? this.main : (this.others.get(id) as Space);
  }

  /** Undefined once it has been dropped. */
  withId(id: number): Space | undefined {
    return id === MAIN_SPACE_ID ? this.main : this.others.get(id);
  }

  named(name: string): Space | undefined {
    return this.byName.get(name);
  }

  /** The space that a user gave as an option. It must be of this world, and not be dropped. */
  resolve(given: SpaceRef | undefined, what: string): Space {
    if (given === undefined) return this.main;
    const space = given?.state;
    if (space instanceof Space) space.checkAlive();
    if (space instanceof Space && this.withId(space.id) === space) return space;
    return fail('INVALID_OPTION', `${what} needs a space of this world, from world.space(name); got ${show(given)}`);
  }

  /** The name must be free. Throws OUT_OF_MEMORY. */
  add(name: string, id = this.nextId): Space {
    const grid = this.gridAt(this.heap.allocateZeroed(SpaceRecord.words));
    this.nextId = Math.max(this.nextId, id + 1);
    return this.enlist(new Space(id, name, grid), grid);
  }

  /** For a space that has no cluster. */
  remove(space: Space): void {
    this.release(space);
    this.heap.free(space.grid.record, SpaceRecord.words);
    this.delist(space);
  }

  /** Undoes `remove`, with an empty grid. Throws OUT_OF_MEMORY. */
  revive(space: Space): void {
    this.enlist(space, this.gridAt(this.heap.allocateZeroed(SpaceRecord.words)));
  }

  /** Makes the spaces those of a list, whose records the arena has. */
  restore(list: SpaceList): void {
    if (list === this.lastList) return;
    for (const space of this.others.values()) this.delist(space);
    for (const [space, grid] of list) this.enlist(space, grid);
    this.lastList = list;
  }

  gridAt(record: number): Grid {
    const grid = new Grid(this.arena, this.heap, record);
    if (this.isPersistent) grid.makePersistent();
    return grid;
  }

  sizeOf(space: Space): number {
    const { i32 } = this.arena;
    if (space === this.main) return i32[Global.entityCount] - i32[Global.entitiesElsewhere];
    return i32[space.grid.record + SpaceRecord.entityCount];
  }

  // The calls below are for the spaces other than the main one.

  /** How many entities a table has in the space. */
  tableSizeIn(space: Space, table: Archetype): number {
    const record = this.findTableRecord(space, table);
    return record === 0 ? 0 : this.arena.i32[record + TableRecord.entityCount];
  }

  /** It cannot fail if the table has a cluster in the space. */
  countEntities(space: Space, table: Archetype, added: number): void {
    const record = this.requireTableRecord(space, table);
    const { i32 } = this.arena;
    i32[record + TableRecord.entityCount] += added;
    i32[space.grid.record + SpaceRecord.entityCount] += added;
    i32[Global.entitiesElsewhere] += added;
  }

  /** One of `PARTITION_MAPS`, valid until the next call; or undefined if the table has never been in the space. */
  partitionsOf(space: Space, table: Archetype, kind: TableRecord): KeyMap | undefined {
    const record = this.findTableRecord(space, table);
    return record === 0 ? undefined : this.partitionMap.at(record + kind);
  }

  /** Throws OUT_OF_MEMORY. */
  requireTableRecord(space: Space, table: Archetype): number {
    const existing = this.findTableRecord(space, table);
    if (existing !== 0) return existing;
    const tables = this.tablesIn(space);
    tables.reserve(1);
    const record = this.heap.allocateZeroed(TableRecord.words);
    tables.set(table.ordinal, Number(table.isGhost), 0, record);
    return record;
  }

  /** Gives back the memory of maps that have emptied. Throws OUT_OF_MEMORY. */
  shrink(space: Space): void {
    if (this.sizeOf(space) === 0) this.release(space);
    space.grid.shrink();
    this.tablesIn(space).forEach((_ordinal, _b, _c, record) => {
      for (const kind of PARTITION_MAPS) this.partitionMap.at(record + kind).shrink();
    });
  }

  /** For a space that has no cluster: frees its maps, and makes its count zero. */
  release(space: Space): void {
    const { i32 } = this.arena;
    const tables = this.tablesIn(space);
    tables.forEach((_ordinal, _b, _c, record) => {
      for (const kind of PARTITION_MAPS) this.partitionMap.at(record + kind).release();
      this.heap.free(record, TableRecord.words);
    });
    tables.release();
    space.grid.release();
    i32[Global.entitiesElsewhere] -= this.sizeOf(space);
    i32[space.grid.record + SpaceRecord.entityCount] = 0;
  }

  private findTableRecord(space: Space, table: Archetype): number {
    return this.tablesIn(space).get(table.ordinal, Number(table.isGhost), 0);
  }

  private tablesIn(space: Space): KeyMap {
    return this.tableMap.at(space.grid.record + SpaceRecord.tableMap);
  }

  private enlist(space: Space, grid: Grid): Space {
    space.grid = grid;
    space.isDropped = false;
    this.others.set(space.id, space);
    this.byName.set(space.name, space);
    this.lastList = undefined;
    return space;
  }

  private delist(space: Space): void {
    space.grid = this.emptyGrid;
    space.isDropped = true;
    this.others.delete(space.id);
    this.byName.delete(space.name);
    this.lastList = undefined;
  }
}
