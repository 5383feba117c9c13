// What `tick()` does to the layout: it empties retired clusters, merges sparse ones, refiles entities that have left
// their cluster's home, and tightens boxes. Work is counted in entities, never in time, so the layout is the same on
// every machine.

import { isOutOfMemory } from '../base/errors.js';
import { entityCount, isEmpty } from '../entities/page.js';
import { Cluster, Flag } from '../layout/clusters.js';
import { Global } from '../layout/globals.js';
import { Scratch } from '../layout/scratch.js';
import type { Archetype } from '../schema/archetype.js';
import type { Store } from '../store.js';
import { fileAgain, isRoomy, SPARSE_COUNT } from './migration.js';
import { dropUnusedParking } from './parking.js';

/** What a tick may do even when nothing was written. */
const BASE_BUDGET = 1024;
/** What each waiting cluster adds, so that a backlog of any size clears in a few dozen ticks. */
const BACKLOG_WORK = 4;
/** Looking at an entity costs this much of moving it. */
const LOOK_COST = 1 / 8;
/** One repair can queue another, so this limit ends a tick even if its budget is infinite. */
const MAX_PASSES = 64;
const USUAL_CANDIDATES_PER_HIT = 3;
const MAX_URGENCY = 4;
/** With more spaces than this, their maps are shrunk less often than every tick. */
const SPACES_A_TICK = 16;
const MOST_TICKS_BETWEEN_SHRINKS = 256;

export class Upkeep {
  private readonly store: Store;
  private readonly setting: number | 'adaptive' | undefined;
  /** The query tallies at the last adaptive tick. A restore sets them, so that the next tick does what it first did. */
  candidatesBefore = 0;
  hitsBefore = 0;

  constructor(store: Store, setting: number | 'adaptive' | undefined) {
    this.store = store;
    this.setting = setting;
  }

  run(): void {
    const { store, setting } = this;
    const earned = beginRepairs(store);
    repairWithin(store, setting === 'adaptive' ? earned * this.takeUrgency() : (setting ?? earned));
    store.trim();
    this.releaseMemory();
  }

  private releaseMemory(): void {
    const { store } = this;
    store.clusters.releaseSpareHeaders();
    try {
      store.spaces.main.grid.shrink();
      store.jumps.shrink();
      const { others } = store.spaces;
      // A power of two, or a number of spaces that changes every tick could skip each turn.
      const period = 2 ** Math.ceil(Math.log2(Math.max(others.size / SPACES_A_TICK, 1)));
      if (store.ticks % Math.min(period, MOST_TICKS_BETWEEN_SHRINKS) === 0) {
        dropUnusedParking(store);
        for (const space of others.values()) store.spaces.shrink(space);
      }
      store.directory.shrink();
      for (const table of store.allTables) {
        table.gridPartitions.shrink();
        table.mergedPartitions.shrink();
        table.oversizedPartitions.shrink();
      }
    } catch (error) {
      if (!isOutOfMemory(error)) throw error;
    }
  }

  /** A factor for the budget: the candidates for each hit in the queries since the last tick, relative to the usual. */
  private takeUrgency(): number {
    const { scratchF64 } = this.store.arena;
    const candidates = scratchF64[Scratch.candidates / 2] - this.candidatesBefore;
    const hits = scratchF64[Scratch.hits / 2] - this.hitsBefore;
    this.candidatesBefore += candidates;
    this.hitsBefore += hits;
    const urgency = candidates / Math.max(hits, 1) / USUAL_CANDIDATES_PER_HIT;
    return Math.min(Math.max(urgency, 1 / MAX_URGENCY), MAX_URGENCY);
  }
}

/** A tick's repairs, with the default budget. Unlike `Upkeep.run`, it drops no space. */
export function repairLayout(store: Store): void {
  repairWithin(store, beginRepairs(store));
}

/** Ends every walk, and returns the budget that the writes since the last repairs have earned. */
function beginRepairs(store: Store): number {
  const { f64 } = store.arena;
  store.beginWrite();
  store.clock.reshuffledAt = store.clock.now;
  const earned = BASE_BUDGET + store.repairQueue.length * BACKLOG_WORK + f64[Global.earnedRepair / 2];
  f64[Global.earnedRepair / 2] = 0;
  return earned;
}

function repairWithin(store: Store, budget: number): void {
  const { repairQueue } = store;
  const postponed: number[] = [];
  let left = budget;
  for (let visits = (repairQueue.length + 1) * MAX_PASSES; left > 0 && repairQueue.length > 0 && visits > 0; visits--) {
    const cluster = repairQueue.take();
    const { i32 } = store.arena;
    if (isEmpty(i32, cluster) || i32[cluster + Cluster.flags] & Flag.unloaded) continue;
    const flags = i32[cluster + Cluster.flags];
    i32[cluster + Cluster.flags] &= ~Flag.updatedThisTick;
    // A cluster that is updated every tick needs no repair, since the next update refiles its strays.
    if (flags & Flag.updatedThisTick && !(flags & Flag.retired)) {
      postponed.push(cluster);
      continue;
    }
    try {
      left -= repair(store, store.tableOf(cluster), cluster, left);
    } catch (error) {
      // Queries are still right without the repair, so it waits until there is memory.
      if (!isOutOfMemory(error)) throw error;
      postponed.push(cluster);
      break;
    }
  }
  for (const cluster of postponed) repairQueue.add(cluster);
}

/** Returns the work done. */
function repair(store: Store, table: Archetype, cluster: number, budget: number): number {
  const { arena, filing } = store;
  const count = entityCount(arena.i32, cluster);
  if (!(arena.i32[cluster + Cluster.flags] & Flag.retired) && count <= SPARSE_COUNT) {
    const isTooLarge = isRoomy(count, arena.i32[cluster + Cluster.capacity]) && filing.hasGrown(table, cluster);
    const isInGrid = !(arena.i32[cluster + Cluster.flags] & Flag.oversized);
    const isMerged = filing.merge(table, cluster) || (isInGrid && store.cellSizing.mergeAround(cluster));
    if (!isMerged && isTooLarge) filing.unlink(table, cluster);
  }
  const flags = arena.i32[cluster + Cluster.flags];
  const empties = (flags & Flag.retired) !== 0 && (!(flags & Flag.overflow) || count <= SPARSE_COUNT);
  const moved = empties || flags & Flag.hasStrays ? moveOut(store, table, cluster, empties, budget) : 0;
  if (!isEmpty(arena.i32, cluster)) {
    if (moved >= budget) store.repairQueue.add(cluster);
    else arena.i32[cluster + Cluster.flags] &= ~Flag.hasStrays;
    arena.kernels.refit(cluster, 0);
    store.clusters.recountCategories(cluster);
    store.index.tighten(cluster);
  }
  return moved + count * LOOK_COST;
}

/** Files the cluster's entities again: all of them, or those away from home. Returns how many moved. */
function moveOut(store: Store, table: Archetype, cluster: number, all: boolean, budget: number): number {
  const { arena } = store;
  const { i32, scratchI32 } = arena;
  if (!all) arena.kernels.findStrays(cluster);
  const low = all ? i32[cluster + Cluster.occupancyLow] : scratchI32[Scratch.lanes];
  const high = all ? i32[cluster + Cluster.occupancyHigh] : scratchI32[Scratch.lanes + 1];
  const moved = fileAgain(store, table, cluster, low, high, !all, budget);
  arena.f64[Global.repairedEntities / 2] += moved;
  return moved;
}
