// Saves a changed region, either by adding to its journal or by folding: writing all of it as a new base.

import { entityCount } from '../../entities/page.js';
import { Cluster, Run } from '../../layout/clusters.js';
import { Block, Level } from '../../layout/grid.js';
import { countBits, countLanes, RunList } from '../../layout/lanes.js';
import { childBit } from '../../space/grid.js';
import { blockOf } from '../../space/index-block.js';
import { forEachOccupiedSquare } from '../../space/occupied-squares.js';
import type { Contents } from '../../space/saved-land.js';
import type { Store } from '../../store.js';
import type { Records } from '../file/records.js';
import type { Atlas } from '../format/atlas.js';
import { Journal, PatchRecord } from '../format/journal.js';
import type { Layouts } from '../format/layouts.js';
import type { Region, RegionChanges } from '../format/region.js';
import type { SavedSpaces } from '../format/saved-spaces.js';
import { Entry } from '../format/summary.js';
import { RegionCopier, type RegionCopy } from './region-copy.js';
import type { RegionSave } from './region-writer.js';

/** A journal may grow to this share of the bytes of a fold. */
const MAX_JOURNAL_SHARE = 1 / 2;
/** A checkpoint spends this many bytes on folds that could wait, and as many again as it spends on journals. */
const MIN_FOLD_BUDGET = 2 ** 18;

/** A region is folded at once if this share of its clusters were written, and of the rows in a sample of them. */
const MOSTLY = 3 / 4;
const SAMPLE_SHARE = 1 / 16;
const MIN_SAMPLE = 4;

/** What the atlas and the summary say of a region as a whole. */
interface Outline extends Contents {
  readonly mergedSquares: number;
}

export class RegionSaver {
  private readonly store: Store;
  private readonly records: Records;
  private readonly spaces: SavedSpaces;
  private readonly atlas: Atlas;
  private readonly layouts: Layouts;
  private readonly copier: RegionCopier;
  /** The lanes to copy. */
  private readonly runs = new RunList();
  /** The stamp of the last checkpoint. */
  private since = 0;
  private foldBudget = 0;

  constructor(store: Store, records: Records, spaces: SavedSpaces, atlas: Atlas, layouts: Layouts) {
    this.store = store;
    this.records = records;
    this.spaces = spaces;
    this.atlas = atlas;
    this.layouts = layouts;
    this.copier = new RegionCopier(store, records.pending, layouts);
  }

  beginCheckpoint(since: number): void {
    this.since = since;
    this.copier.beginCheckpoint();
    this.foldBudget = MIN_FOLD_BUDGET;
  }

  /** Copies what it needs, and brings the atlas and the totals up to date. If it throws, it can be run again. */
  capture(region: Region): RegionSave {
    const changes = region.changes as RegionChanges;
    return this.chooseLanes(region, changes) ? this.addToJournal(region, changes) : this.fold(region);
  }

  /** Lists the lanes that differ from the base in `runs`. False if the region should be folded instead. */
  private chooseLanes({ base, baseBytes, journal }: Region, { written, destroyed }: RegionChanges): boolean {
    const { store, runs } = this;
    const { i32 } = store.arena;
    if (base === undefined || base.length === 0 || this.isMostlyChanged(written, base.length)) return false;
    const destroyedCount = destroyed?.size ?? 0;
    let journalBytes = (journal?.length ?? 0) + destroyedCount * PatchRecord.rows;
    let writtenBytes = 0;
    runs.length = 0;
    for (const cluster of written) {
      const patch = journal?.patches.get(cluster);
      let [low, high] = [patch?.low ?? 0, patch?.high ?? 0];
      for (const stamps of [store.changes, store.arrivals]) {
        stamps.findAfter(cluster, this.since);
        low = (low | stamps.low) & i32[cluster + Cluster.occupancyLow];
        high = (high | stamps.high) & i32[cluster + Cluster.occupancyHigh];
      }
      runs.push(cluster, low, high);
      const { rowBytes } = this.layouts.presentOf(store.tableOf(cluster));
      const addedRows = countLanes(low, high) - (patch === undefined ? 0 : countLanes(patch.low, patch.high));
      journalBytes += addedRows * rowBytes + (patch === undefined ? PatchRecord.rows : 0);
      writtenBytes += entityCount(i32, cluster) * rowBytes + Entry.bytes;
    }
    // The other clusters are taken to be of average size.
    const otherShare = Math.max(1 - (written.size + destroyedCount) / base.length, 0);
    const foldBytes = writtenBytes + otherShare * baseBytes;
    if (journalBytes >= foldBytes * MAX_JOURNAL_SHARE) return false;
    // The total cost is near its lowest if it folds once rewriting old patches has cost as much as one fold.
    const isFolded = (journal?.repeatedBytes ?? 0) >= foldBytes && this.foldBudget > 0;
    this.foldBudget += isFolded ? -foldBytes : journalBytes;
    return !isFolded;
  }

  /** Judges by a sample, which spares a world in full motion a look at every cluster's stamps. */
  private isMostlyChanged(written: ReadonlySet<number>, clusterCount: number): boolean {
    const { arena, changes } = this.store;
    if (written.size < clusterCount * MOSTLY) return false;
    let left = Math.max(written.size * SAMPLE_SHARE, MIN_SAMPLE);
    for (const cluster of written) {
      changes.findAfter(cluster, this.since);
      const low = changes.low & arena.i32[cluster + Cluster.occupancyLow];
      const high = changes.high & arena.i32[cluster + Cluster.occupancyHigh];
      if (countLanes(low, high) < entityCount(arena.i32, cluster) * MOSTLY) return false;
      if (--left <= 0) break;
    }
    return true;
  }

  private fold(region: Region): RegionSave {
    const { store, records, runs, copier } = this;
    const { i32, kernels, cellSize } = store.arena;
    const clusters = region.clusters(store);
    runs.length = 0;
    for (const cluster of clusters) kernels.touchForPacking(cluster, store.tableOf(cluster).laneBytes);
    for (const cluster of clusters)
      runs.push(cluster, i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh]);
    const copy = this.copy(region, this.outlineOf(region, clusters));

    if (clusters.length === 0) records.remove(region.summaryKey);
    for (let part = copy.parts.length; part < region.parts; part++) records.remove(region.partKey(part));
    if (region.journal !== undefined) records.remove(region.journalKey);
    this.count(region, -1);
    copier.summary.measure(region, cellSize);
    region.parts = copy.parts.length;
    region.journal = region.blobBytes = undefined;
    region.baseBytes = copy.parts.reduce((bytes, { length }) => bytes + length, copy.summary.length);
    this.count(region, 1);
    return { region, copy, destroyed: undefined };
  }

  private addToJournal(region: Region, { destroyed }: RegionChanges): RegionSave {
    const { store, copier } = this;
    const clusters = this.keepsOutline(region) ? undefined : region.clusters(store);
    if (clusters?.length === 0) return this.fold(region);
    const outline = clusters === undefined ? undefined : this.outlineOf(region, clusters);
    const copy = this.copy(region, outline);

    this.count(region, -1);
    region.cells = outline?.children ?? region.cells;
    region.mergedSquares = outline?.mergedSquares ?? region.mergedSquares;
    if (!region.isOversized)
      region.overhang = Math.max(region.overhang, copier.summary.measureOverhang(store.arena.cellSize));
    region.journal ??= new Journal();
    region.journal.mergedSquares = region.mergedSquares;
    region.journal.overhang = region.overhang;
    this.count(region, 1);
    return { region, copy, destroyed: destroyed ?? [] };
  }

  /** Without an outline, the atlas stays as it is. */
  private copy({ space, x, y, isOversized }: Region, outline: Outline | undefined): RegionCopy {
    const copy = this.copier.copy(this.runs, outline?.mergedSquares ?? 0, this.since);
    if (outline !== undefined && !isOversized) this.atlas.set(space, x, y, Level.region, outline);
    return copy;
  }

  /** Whether the clusters in `runs` leave the region's outline as it is. That spares a look at all the others. */
  private keepsOutline({ space, x, y, isOversized, changes }: Region): boolean {
    const { store, layouts, runs } = this;
    const { i32 } = store.arena;
    if (changes?.destroyed !== undefined) return false;
    if (isOversized) return true;
    const { children, tables, categories } = this.atlas.contentsAt(space, x, y, Level.region);
    for (let at = 0; at < runs.length; at += Run.words) {
      const cluster = runs.words[at + Run.cluster];
      const block = blockOf(i32, cluster);
      const gained =
        (childBit(i32[block + Block.cell], i32[block + Block.cell + 1]) & ~children) |
        (layouts.savedBitOf(i32[cluster + Cluster.table]) & ~tables) |
        (i32[cluster + Cluster.categoryUnion] & ~categories);
      if (gained !== 0 || i32[block + Block.level] > 0) return false;
    }
    return true;
  }

  private outlineOf({ isOversized }: Region, clusters: readonly number[]): Outline {
    const { store, layouts } = this;
    const { arena } = store;
    const outline = { children: 0, tables: 0, categories: 0, mergedSquares: 0 };
    const addMerged = (x: number, y: number): void => {
      outline.mergedSquares |= childBit(x, y);
    };
    for (const cluster of isOversized ? [] : clusters) {
      const block = blockOf(arena.i32, cluster);
      if (arena.i32[block + Block.level] > 0) forEachOccupiedSquare(arena, store.tableOf(cluster), cluster, addMerged);
      else outline.children |= childBit(arena.i32[block + Block.cell], arena.i32[block + Block.cell + 1]);
      outline.tables |= layouts.savedBitOf(arena.i32[cluster + Cluster.table]);
      outline.categories |= arena.i32[cluster + Cluster.categoryUnion];
    }
    outline.children |= outline.mergedSquares;
    return outline;
  }

  private count({ space, isOversized, parts, cells, overhang, journal }: Region, sign: number): void {
    const totals = this.spaces.totalsOf(space);
    if (parts === 0) return;
    if (journal !== undefined) totals.journals += sign;
    if (isOversized) totals.oversizedRegions += sign;
    else {
      totals.regions += sign;
      totals.cells += sign * countBits(cells);
      while (totals.overhangs.length <= overhang) totals.overhangs.push(0);
      totals.overhangs[overhang] += sign;
    }
  }
}
