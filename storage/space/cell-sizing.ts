// Decides how wide cells are. In sparse land a cell of `cellSize` holds a few entities, and a query would spend its
// time on nearly empty clusters. So neighbouring cells are merged, and are divided again when they fill up.
//
// Neither step moves an entity. The old cells' clusters are retired, and upkeep files their entities again.

import { entityCount } from '../entities/page.js';
import { Cluster, Flag, Shape } from '../layout/clusters.js';
import { Block, GridNode, Level } from '../layout/grid.js';
import { countBits, lowestBit } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Archetype } from '../schema/archetype.js';
import type { FilingTree } from './filing-tree.js';
import type { Grid } from './grid.js';
import { blockOf, listClusters } from './index-block.js';
import type { Place } from './place.js';
import type { RepairQueue } from './repair-queue.js';
import type { Spaces } from './spaces.js';

/** A merged cell is divided once it holds more than this many entities, plus an allowance for each of its tables. */
const MAX_ENTITIES = 1024;
const MAX_ENTITIES_PER_TABLE = 64;
/** Upkeep merges cells with at most this many entities in all, so that the new cell is not soon divided again. */
const MAX_MERGED_ENTITIES = 384;
/** Cells are worth merging while their clusters hold fewer entities than this on average. */
const THIN_CLUSTER = 16;
/** Merging stops at the first level at which each table has this many. */
const ENOUGH_PER_TABLE = 32;
/** Merging must save at least this many clusters. */
const MIN_SAVED_CLUSTERS = 2;
/**
 * A merged cell is also divided if a full cluster's home is under this share of its width: spots are too coarse there.
 */
const CROWDED_SHARE = 2 ** -11;
/** Cells are not merged if a home would be under this share, which is close to that limit. */
const NEARLY_CROWDED_SHARE = 2 ** -8;

/** What the cells below a node hold. */
interface Census {
  readonly clusters: number[];
  entities: number;
  tableBits: number;
}

interface TableFinder {
  tableOf(cluster: number): Archetype;
}

export class CellSizing {
  private readonly arena: Arena;
  private readonly spaces: Spaces;
  private readonly tree: FilingTree;
  private readonly queue: RepairQueue;
  private readonly tables: TableFinder;

  constructor(arena: Arena, spaces: Spaces, tree: FilingTree, queue: RepairQueue, tables: TableFinder) {
    this.arena = arena;
    this.spaces = spaces;
    this.tree = tree;
    this.queue = queue;
    this.tables = tables;
  }

  /** f32 geometry must stay near its cluster's origin. */
  maxLevelOf(table: Archetype): number {
    return table.isF32 ? Level.region : this.spaces.main.grid.maxCellLevel;
  }

  /** Whether a square can be one cell with that many more entities. */
  hasRoom(grid: Grid, x: number, y: number, level: number, arrivals: number): boolean {
    const { i32 } = this.arena;
    const root = grid.rootAt(x, y, level);
    const census: Census = { clusters: [], entities: arrivals, tableBits: 0 };
    if (root !== 0) this.addToCensus(census, listClusters(i32, root));
    return census.entities <= MAX_ENTITIES + MAX_ENTITIES_PER_TABLE * countBits(census.tableBits);
  }

  /** Divides the merged cell of a place if it cannot take one more entity into `leaf`, which is full or 0. */
  divideIfCrowded({ key, level, space: { grid } }: Place, leaf: number): boolean {
    if (!grid.isOpen(key[0], key[1], level)) return false;
    const isCrowded = leaf !== 0 && Math.max(...this.homeWidthsOf(leaf)) < 4 ** level * CROWDED_SHARE;
    if (!isCrowded && this.hasRoom(grid, key[0], key[1], level, 1)) return false;
    this.divide(grid, key[0], key[1], level);
    return true;
  }

  /** For an open, merged cell. It overwrites the filing tree's place. */
  divide(grid: Grid, x: number, y: number, level: number): void {
    const root = grid.rootAt(x, y, level);
    grid.setOpen(x, y, level, false);
    if (root !== 0) this.retire(listClusters(this.arena.i32, root));
  }

  /** Merges the cells around a sparse cluster, if that would save clusters. */
  mergeAround(cluster: number): boolean {
    const { grid } = this.spaces.of(cluster);
    const { i32 } = this.arena;
    let best = 0;
    let bestClusters: number[] = [];
    let node = grid.parentOf(blockOf(i32, cluster));
    for (; i32[node + GridNode.level] <= grid.maxCellLevel; node = i32[node + GridNode.parent]) {
      const census = this.takeCensus(grid, node);
      if (census === undefined) break;
      const { clusters, entities, tableBits } = census;
      const savesClusters = clusters.length >= countBits(tableBits) + MIN_SAVED_CLUSTERS;
      if (savesClusters && entities < clusters.length * THIN_CLUSTER && clusters.length > bestClusters.length) {
        best = node;
        bestClusters = clusters;
      }
      if (entities >= countBits(tableBits) * ENOUGH_PER_TABLE && best !== 0) break;
    }
    if (best === 0) return false;
    this.closeBelow(best);
    grid.setOpen(i32[best + GridNode.x], i32[best + GridNode.y], i32[best + GridNode.level], true);
    this.retire(bestClusters);
    return true;
  }

  /** Undefined if the cells below the node cannot be merged. */
  private takeCensus(grid: Grid, node: number): Census | undefined {
    const { i32 } = this.arena;
    const [x, y, level] = [i32[node + GridNode.x], i32[node + GridNode.y], i32[node + GridNode.level]];
    // While a cell is being divided, the cells below it have only some of its entities, and so look thin.
    if (grid.rootAt(x, y, level) !== 0 && !grid.isOpen(x, y, level)) return undefined;
    const census: Census = { clusters: [], entities: 0, tableBits: 0 };
    const isSmall = grid.everyCell(node, (root) => {
      if (i32[root + Block.height] > 0) return false;
      this.addToCensus(census, listClusters(i32, root));
      return census.entities <= MAX_MERGED_ENTITIES;
    });
    const canMerge = (cluster: number): boolean =>
      !(i32[cluster + Cluster.flags] & (Flag.overflow | Flag.unloaded)) &&
      level <= this.maxLevelOf(this.tables.tableOf(cluster)) &&
      Math.min(...this.homeWidthsOf(cluster)) >= 4 ** level * NEARLY_CROWDED_SHARE;
    return isSmall && census.clusters.every(canMerge) ? census : undefined;
  }

  private addToCensus(census: Census, clusters: readonly number[]): void {
    const { i32 } = this.arena;
    for (const cluster of clusters) {
      census.clusters.push(cluster);
      census.entities += entityCount(i32, cluster);
      census.tableBits |= 1 << i32[cluster + Cluster.table];
    }
  }

  private closeBelow(node: number): void {
    const { i32 } = this.arena;
    i32[node + GridNode.openBits] = 0;
    for (let rest = i32[node + GridNode.nodeBits]; rest !== 0; rest &= rest - 1) {
      this.closeBelow(i32[node + GridNode.nodes + lowestBit(rest)]);
    }
  }

  private retire(clusters: readonly number[]): void {
    const { i32 } = this.arena;
    for (const cluster of clusters) {
      this.tree.unlink(this.tables.tableOf(cluster), cluster);
      i32[cluster + Cluster.flags] &= ~Flag.overflow;
      this.queue.add(cluster);
    }
  }

  /** Along each axis, in units of `cellSize`. */
  private homeWidthsOf(cluster: number): number[] {
    const { i32, f32 } = this.arena;
    const widths = [f32[cluster + Cluster.homeHalfWidth] * 2, f32[cluster + Cluster.homeHalfWidth + 1] * 2];
    if (i32[cluster + Cluster.flags] & Shape.is3D) widths.push(f32[cluster + Cluster.homeHalfWidth + 2] * 2);
    return widths;
  }
}
