// One check for each structure of a store. Slow on purpose: everything is recomputed from the entities.

import { fail } from '../base/errors.js';
import { entityCount, forEachLane, idAt, originOf, readBody, readNumber } from '../entities/page.js';
import { Cluster, Flag, HotLane, Limit } from '../layout/clusters.js';
import { Global, SpaceRecord } from '../layout/globals.js';
import { Block, BlockColumn, GridNode, Level } from '../layout/grid.js';
import { locationOf, nextLane } from '../layout/lanes.js';
import type { Archetype } from '../schema/archetype.js';
import { centerOf, halfExtentOf } from '../schema/geometry.js';
import { childIndex } from '../space/grid.js';
import { childAt, entryIn, entryWord, listClusters, worldSide } from '../space/index-block.js';
import { reachCells } from '../space/reach.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { validateLookups } from './validate-lookups.js';

/** Half a step of rounding, and a little for f32. */
const MAX_FILTER_ERROR = 0.51;

function check(holds: boolean, problem: string, subject: number): void {
  if (!holds) fail('CORRUPT', `${problem} (${subject})`);
}

export function validateStore(store: Store): void {
  store.clock.flushWrites();
  store.heap.validate();
  const indexed = new Set<number>();
  for (const space of store.spaces.all) {
    validateGrid(store, space, indexed);
    validateMembers(store, space);
  }
  let entities = 0;
  let resident = 0;
  let clusters = 0;
  for (const table of store.allTables) {
    let size = 0;
    store.clusters.list(table).forEach((cluster, position) => {
      check(
        store.arena.i32[cluster + Cluster.listPosition] === position,
        'a cluster is misplaced in its list',
        cluster,
      );
      check(indexed.has(cluster), 'a cluster is not in the index', cluster);
      validateCluster(store, table, cluster);
      if (!(store.arena.i32[cluster + Cluster.flags] & Flag.unloaded)) size += entityCount(store.arena.i32, cluster);
      clusters++;
    });
    const cold = store.coldLand?.coldCount(table) ?? 0;
    check(size + cold === store.sizeOf(table), `table '${table.name}' miscounts its entities`, size);
    entities += size + cold;
    resident += size;
  }
  check(clusters === indexed.size, 'the index holds clusters that no table lists', indexed.size);
  check(clusters === store.arena.i32[Global.clusterCount], 'the world miscounts its clusters', clusters);
  check(entities === store.size, 'the world miscounts its entities', entities);
  check(resident === store.directory.countIds(), 'the directory holds dead ids', resident);
  validateLookups(store);
}

/** Checks that a space's clusters say that they are its own, and that it counts their entities. */
function validateMembers(store: Store, space: Space): void {
  const { spaces, arena, coldLand } = store;
  const sizes = new Map(store.allTables.map((table) => [table, 0]));
  for (const cluster of space.grid.listAllClusters()) {
    check(spaces.of(cluster) === space, 'a cluster lies in the grid of another space', cluster);
    const table = store.tableOf(cluster);
    sizes.set(table, (sizes.get(table) ?? 0) + entityCount(arena.i32, cluster));
  }
  const problem = `space '${space.name}' miscounts its entities`;
  const agrees = (count: number, inMemory: number): boolean =>
    count === inMemory || (count > inMemory && coldLand?.isEmpty === false);
  check(
    agrees(
      spaces.sizeOf(space),
      [...sizes.values()].reduce((sum, size) => sum + size, 0),
    ),
    problem,
    spaces.sizeOf(space),
  );
  for (const [table, size] of space === spaces.main ? [] : sizes)
    check(agrees(spaces.tableSizeIn(space, table), size), problem, size);
}

function validateGrid(store: Store, { grid }: Space, indexed: Set<number>): void {
  const { i32 } = store.arena;
  const cells = new Int32Array(Level.maxCell + 1);
  grid.forEachNode((x, y, level, node) => {
    const parent = level === Level.top ? 0 : grid.nodeAt(x >> 2, y >> 2, level + 1);
    const isLinked = level === Level.top || i32[parent + GridNode.nodes + childIndex(x, y)] === node;
    check(isLinked && i32[node + GridNode.parent] === parent, 'a grid node is missing from its parent', level);
    check((i32[node + GridNode.cellBits] | i32[node + GridNode.nodeBits]) !== 0, 'a grid node is empty', level);
    for (let index = 0; index < 16; index++) {
      const root = i32[node + GridNode.roots + index];
      const child = i32[node + GridNode.nodes + index];
      const bits = ((i32[node + GridNode.cellBits] >> index) & 1) + ((i32[node + GridNode.nodeBits] >> index) & 1);
      check(bits === +(root !== 0) + +(child !== 0), 'a grid node disagrees with its children', level);
      if (root === 0) continue;
      cells[level - 1]++;
      check(grid.parentOf(root) === node, 'a cell is filed wrongly', root);
      check(
        child === 0 || i32[grid.record + SpaceRecord.lowestStartLevel] >= level,
        'scans would start below a cell',
        root,
      );
      validateBlock(store, root, 0, indexed);
      for (const cluster of listClusters(i32, root)) validateSummaries(i32, node, index, cluster);
    }
  });
  check(
    cells.every((count, level) => count === i32[grid.record + SpaceRecord.cellCounts + level]),
    'the grid miscounts its cells',
    cells[0],
  );
  if (grid.oversizedRoot !== 0) validateBlock(store, grid.oversizedRoot, 0, indexed);
}

function validateSummaries(i32: Int32Array, lowest: number, lowestIndex: number, cluster: number): void {
  for (let node = lowest, index = lowestIndex; node !== 0; node = i32[node + GridNode.parent]) {
    const missingTable = (1 << i32[cluster + Cluster.table]) & ~i32[node + GridNode.tables + index];
    const missingCategories = i32[cluster + Cluster.categoryUnion] & ~i32[node + GridNode.categories + index];
    check((missingTable | missingCategories) === 0, 'a grid node does not know of a table or category', cluster);
    index = childIndex(i32[node + GridNode.x], i32[node + GridNode.y]);
  }
}

function validateBlock(store: Store, block: number, parent: number, indexed: Set<number>): void {
  const { i32, f32 } = store.arena;
  check(i32[block + Block.parentEntry] === parent && i32[block + Block.count] > 0, 'an index block is astray', block);
  for (let position = 0; position < i32[block + Block.count]; position++) {
    const entry = entryIn(block, position);
    for (let column = BlockColumn.min; parent !== 0 && column < BlockColumn.count; column++) {
      const inner = entryWord(entry, column);
      const outer = entryWord(parent, column);
      const sideHolds = column < BlockColumn.max ? f32[outer] <= f32[inner] : f32[outer] >= f32[inner];
      const holds = column < BlockColumn.categories ? sideHolds : (i32[inner] & ~i32[outer]) === 0;
      check(holds, 'an index entry does not hold its children', block);
    }
    const child = childAt(i32, entry);
    if (i32[block + Block.height] > 0) validateBlock(store, child, entry, indexed);
    else {
      check(i32[child + Cluster.indexEntry] === entry, 'a cluster has lost its index entry', child);
      indexed.add(child);
    }
  }
}

function validateCluster(store: Store, table: Archetype, cluster: number): void {
  const { i32, f32 } = store.arena;
  const flags = i32[cluster + Cluster.flags];
  const entry = i32[cluster + Cluster.indexEntry];
  const beyond = nextLane(
    i32[cluster + Cluster.occupancyLow],
    i32[cluster + Cluster.occupancyHigh],
    i32[cluster + Cluster.capacity],
  );
  const fitsPage = beyond === Limit.lanes || (flags & Flag.unloaded) !== 0;
  check(entityCount(i32, cluster) > 0 && fitsPage, 'a cluster is empty or overfull', cluster);
  check(store.tableOf(cluster) === table, 'a cluster is listed by the wrong table', cluster);
  check(
    i32[entryWord(entry, BlockColumn.categories)] === i32[cluster + Cluster.categoryUnion],
    'the index has stale categories',
    cluster,
  );
  store.filing.place.locateCluster(cluster);
  check((store.filing.findLeaf(table) === cluster) === !(flags & Flag.retired), 'a cluster is misfiled', cluster);
  for (let axis = 0; axis < 2 && !(flags & Flag.oversized); axis++) {
    const overhang = Math.max(
      -f32[entryWord(entry, BlockColumn.min + axis)],
      f32[entryWord(entry, BlockColumn.max + axis)] - store.filing.place.widthCells(axis),
    );
    check(overhang <= reachCells(store.arena), 'a cluster reaches further than queries look', cluster);
  }
  if (!(flags & Flag.unloaded)) forEachLane(i32, cluster, (lane) => validateEntity(store, table, cluster, lane));
}

function validateEntity(store: Store, table: Archetype, cluster: number, lane: number): void {
  const { arena } = store;
  const { i32, body } = arena;
  const id = idAt(arena, cluster, lane);
  check(store.directory.find(id) === locationOf(cluster, lane), 'the directory has lost an entity', id);
  check(id < store.ids.bound, 'the id counter is behind an entity', id);
  const category = readNumber(arena, cluster, lane, table.category);
  const summaryErrors =
    (category & ~i32[cluster + Cluster.categoryUnion]) | (~category & i32[cluster + Cluster.categoryIntersection]);
  check(summaryErrors === 0, "an entity's category is missing from its cluster's", id);

  readBody(arena, table, cluster, lane, body);
  const entry = i32[cluster + Cluster.indexEntry];
  for (let axis = 0; axis < table.axes; axis++) {
    const half = table.isBox ? 0 : halfExtentOf(table, body, axis);
    const min = table.isBox ? body[axis] : centerOf(table, body, axis) - half;
    const max = table.isBox ? body[table.axes + axis] : centerOf(table, body, axis) + half;
    const isInside =
      worldSide(arena, entry, BlockColumn.min, axis) <= min && max <= worldSide(arena, entry, BlockColumn.max, axis);
    check(isInside && min <= max, "an entity lies outside its cluster's box", id);
  }
  if (i32[cluster + Cluster.flags] & Flag.exactOnly) return;
  const scale = arena.f32[cluster + Cluster.stepsPerCell] * arena.cellsPerUnit;
  for (const { index, axis } of table.geometry) {
    const stored =
      (arena.u16[
        i32[cluster + Cluster.hotPage] * 2 + (HotLane.filter / 2 + index) * i32[cluster + Cluster.capacity] + lane
      ] <<
        16) >>
      16;
    const steps = (body[index] - (axis < 0 ? 0 : originOf(arena, cluster, axis))) * scale;
    check(Math.abs(stored - steps) <= MAX_FILTER_ERROR, "an entity's filter is stale", id);
    const isHidden = axis < 0 && stored !== 0 && !(i32[cluster + Cluster.flags] & Flag.hasRadii);
    check(!isHidden, 'a cluster of points holds a radius', id);
  }
}
