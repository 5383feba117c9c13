// Keeps the spaces of a persistent world and their records in step. The records change only when the world is staged.

import type { Grid } from '../space/grid.js';
import { MAIN_SPACE_ID, type Space } from '../space/space.js';
import type { Store } from '../store.js';
import type { Records } from './file/records.js';
import { ATLAS_PREFIX } from './format/atlas.js';
import { type Bounds, type Head, noTotals } from './format/head.js';
import { JOURNAL_PREFIX, OVERSIZED_PREFIX, PAGES_PREFIX, SUMMARY_PREFIX, spacePrefix } from './format/region.js';
import { SavedSpaces, type SpaceFacts } from './format/saved-spaces.js';
import { OVERHANG_STEPS } from './format/summary.js';

const AXES = [0, 1, 2];
/** The key of each region and atlas record is one of these, followed by the `spacePrefix` of its space. */
const LAND_PREFIXES = [
  SUMMARY_PREFIX,
  SUMMARY_PREFIX + OVERSIZED_PREFIX,
  PAGES_PREFIX,
  PAGES_PREFIX + OVERSIZED_PREFIX,
  JOURNAL_PREFIX,
  JOURNAL_PREFIX + OVERSIZED_PREFIX,
  ATLAS_PREFIX,
];

export function boundsOf(grid: Grid): Bounds {
  return { minCell: AXES.map((axis) => grid.minCell(axis)), maxCell: AXES.map((axis) => grid.maxCell(axis)) };
}

export function includeBounds({ grid }: Space, { minCell, maxCell }: Bounds): void {
  for (const corner of [minCell, maxCell]) for (const axis of AXES) grid.include(axis, corner[axis], 0);
}

export class SpaceCatalog {
  readonly saved: SavedSpaces;
  private readonly store: Store;
  private readonly records: Records;
  private readonly head: Head;
  /** The spaces that were declared, written or dropped since the world was last staged. */
  private readonly changed = new Set<number>();
  /** The class under which the reach of a space's saved regions is counted, if that is not 0. */
  private readonly reachClasses = new Map<number, number>();

  constructor(store: Store, records: Records, head: Head) {
    this.store = store;
    this.records = records;
    this.head = head;
    this.saved = new SavedSpaces(records, head);
  }

  /** Makes the store's spaces the saved ones. Its tables must be declared, and it must have no cluster. */
  open(): void {
    const { store, head } = this;
    const { spaces } = store;
    const facts = this.saved.read();
    for (const space of spaces.others.values()) {
      // A reader declares a space itself when it applies a queued `park`. The writer may have given that id to another.
      if (facts.get(space.id)?.name === space.name) spaces.release(space);
      else spaces.remove(space);
    }
    for (const [id, { name, sizes, ...bounds }] of facts) {
      const space = spaces.withId(id) ?? spaces.add(name, id);
      includeBounds(space, bounds);
      for (const [tableName, size] of sizes) {
        const table = store.tables.find((other) => other.name === tableName && !other.isDropped);
        if (table !== undefined) spaces.countEntities(space, table, size);
      }
    }
    includeBounds(spaces.main, head);
    spaces.nextId = Math.max(spaces.nextId, head.nextSpace ?? 0);
    for (const id of [...this.reachClasses.keys(), ...this.saved.ids]) this.updateReach(id);
    this.changed.clear();
  }

  noteChange(space: number): void {
    this.changed.add(space);
  }

  /** For when all the records of regions have been removed. */
  noteCleared(): void {
    for (const id of this.saved.ids) {
      Object.assign(this.saved.totalsOf(id), noTotals());
      this.changed.add(id);
    }
  }

  /** Call it before regions are staged. It removes the records of the spaces that were dropped. */
  beginStage(): void {
    const { store, saved } = this;
    const dropped: number[] = [];
    for (const id of this.changed) {
      if (store.spaces.withId(id) !== undefined) saved.add(id);
      else if (saved.has(id)) dropped.push(id);
    }
    if (dropped.length > 0) this.removeLand(dropped);
    for (const id of dropped) saved.remove(id);
  }

  /** Call it once the regions are staged. */
  endStage(): void {
    const { store, head } = this;
    for (const id of this.changed) {
      const space = store.spaces.others.get(id);
      if (space !== undefined) this.saved.write(id, this.factsOf(space));
      this.updateReach(id);
    }
    this.changed.clear();
    Object.assign(head, boundsOf(store.spaces.main.grid));
    if (store.spaces.nextId > MAIN_SPACE_ID + 1) head.nextSpace = store.spaces.nextId;
  }

  private removeLand(spaces: readonly number[]): void {
    const { records } = this;
    const prefixes = spaces.flatMap((id) => LAND_PREFIXES.map((prefix) => prefix + spacePrefix(id)));
    for (const key of [...records.keys(prefixes)]) records.remove(key);
  }

  private factsOf(space: Space): SpaceFacts {
    const { tables, spaces } = this.store;
    const sizes = tables
      .filter(({ schema }) => schema.persist)
      .map((table) => [table.name, spaces.tableSizeIn(space, table)] as const);
    return { name: space.name, sizes: sizes.filter(([, size]) => size > 0), ...boundsOf(space.grid) };
  }

  private updateReach(space: number): void {
    const { reachClasses } = this;
    const overhang = this.saved.totalsOf(space).overhangs.findLastIndex((count) => count > 0);
    const reachClass = this.store.arena.kernels.reclassifyReach(
      reachClasses.get(space) ?? 0,
      overhang / OVERHANG_STEPS,
    );
    if (reachClass === 0) reachClasses.delete(space);
    else reachClasses.set(space, reachClass);
  }
}
