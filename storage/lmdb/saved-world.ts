// The records of one world, and what turns the arena's changes into them. After `stage` they describe exactly the
// world as it is, so any commit that follows a `stage` with no write between is a checkpoint.

import type { Buffer } from 'node:buffer';
import { History } from '../history/history.js';
import { Cluster } from '../layout/clusters.js';
import { Level } from '../layout/grid.js';
import { countBits } from '../layout/lanes.js';
import type { Store } from '../store.js';
import type { CommandQueue } from '../writes/commands/commands.js';
import type { Records } from './file/records.js';
import { ATLAS_PREFIX, Atlas, type Contents } from './format/atlas.js';
import { encodeHead, FORMAT, HEAD_KEY, type Head, readHead } from './format/head.js';
import { ID_PREFIX, IdBook } from './format/id-book.js';
import { Layouts } from './format/layouts.js';
import { PAGES_PREFIX, type Region, SUMMARY_PREFIX } from './format/region.js';
import { RegionLoader } from './format/region-loader.js';
import { RegionWriter } from './format/region-writer.js';
import { stageCommands } from './format/saved-commands.js';
import { SavedLookups } from './format/saved-lookups.js';
import { listOversized } from './format/summary.js';
import { Regions } from './paging/regions.js';
import { SpaceCatalog } from './space-catalog.js';

export class SavedWorld {
  readonly store: Store;
  readonly records: Records;
  readonly head: Head;
  readonly spaces: SpaceCatalog;
  readonly atlas: Atlas;
  readonly ids: IdBook;
  readonly layouts: Layouts;
  readonly lookups: SavedLookups;
  readonly loader: RegionLoader;
  readonly regions: Regions;
  private readonly queue: CommandQueue;
  private readonly writer: RegionWriter;
  private stagedAt = 0;
  private stagedHead: Buffer;

  constructor(store: Store, queue: CommandQueue, records: Records, head: Head) {
    this.store = store;
    this.queue = queue;
    this.records = records;
    this.head = head;
    this.stagedHead = encodeHead(head);
    this.spaces = new SpaceCatalog(store, records, head);
    this.atlas = new Atlas(records, this.spaces.saved);
    this.ids = new IdBook(records, head, this.spaces.saved);
    this.layouts = new Layouts(head);
    this.lookups = new SavedLookups(records, head);
    this.loader = new RegionLoader(store, records, this.layouts);
    this.writer = new RegionWriter(store, records, this.layouts, this.ids.changes);
    this.regions = new Regions(store, this.atlas, this.loader);
  }

  /** Takes up what the head describes, once its tables are declared and while the arena is empty. */
  open(): void {
    const { store, head, regions } = this;
    this.atlas.forget();
    this.ids.forget();
    this.lookups.open();
    for (const table of store.tables.filter(({ isDropped }) => !isDropped)) {
      const { size, layouts, version } = head.tables.find(({ name }) => name === table.name) as Head['tables'][number];
      this.layouts.adopt(table, layouts);
      this.layouts.versions[table.ordinal] = version;
      this.loader.coldCounts[table.ordinal] = size;
      store.countEntities(table, size);
    }
    regions.recount();
    store.ids.markIssued(head.nextId - 1);
    this.spaces.open();
    for (const region of listOversized(this.records, this.spaces.saved)) regions.loadOversized(region);
    this.stagedAt = store.clock.read();
  }

  /** Moves a read-only world on to a newer commit, if there is one. `declareTables` runs while the arena is empty. */
  refresh(declareTables: () => void): boolean {
    const { store, regions, records } = this;
    records.tree.freeze();
    const head = readHead(records);
    if (head.checkpoint === this.head.checkpoint) return false;
    store.clock.read();
    store.advanceClock();
    store.clock.reshuffledAt = store.clock.restoredAt = store.clock.now;
    for (const region of [...regions.grid.values(), ...regions.oversized.values()]) regions.evict(region);
    regions.clear();
    Object.assign(this.head, { commandParts: undefined, lookups: undefined }, head);
    declareTables();
    this.open();
    return true;
  }

  /** If it throws, it can be run again. */
  stage(): void {
    const { store, regions, head, records } = this;
    // This may load regions, so it comes first.
    stageCommands(store, this.queue.list, records, head);
    // A staged region may be evicted, and its writes could then no longer be recorded.
    History.of(store).record();
    // Reading makes the next write advance the clock, and so touch its cluster again.
    const now = store.clock.read();
    this.spaces.beginStage();
    for (const region of regions.dirty) this.stageRegion(region);
    this.ids.save();
    this.lookups.stage();
    regions.markAllClean();
    this.spaces.endStage();
    this.stagedAt = now;

    head.nextId = store.ids.next;
    head.tables = this.layouts.describe(store);
    if (records.pending.isEmpty && encodeHead(head).equals(this.stagedHead)) return;
    head.checkpoint++;
    head.format = FORMAT;
    this.stagedHead = encodeHead(head);
    records.put(HEAD_KEY, this.stagedHead);
  }

  /** Removes every saved entity, around a call that empties the arena. */
  clear(emptyArena: () => void): void {
    const { records, regions } = this;
    const keys = [SUMMARY_PREFIX, PAGES_PREFIX, ATLAS_PREFIX, ID_PREFIX].flatMap((prefix) => [...records.keys(prefix)]);
    regions.evictSummaries();
    emptyArena();
    for (const key of keys) records.remove(key);
    this.spaces.noteCleared();
    regions.clear();
    this.atlas.forget();
    this.ids.forget();
    this.stage();
  }

  private stageRegion(region: Region): void {
    const clusters = region.clusters(this.store);
    const since = this.store.clock.stampOf(this.stagedAt);
    const summary = this.store.workspace.use('a checkpoint', () => this.writer.write(region, clusters, since));
    this.spaces.noteChange(region.space);
    this.count(region, -1);
    summary.measure(region, this.store.arena.cellSize);
    this.count(region, 1);
    if (!region.isOversized)
      this.atlas.set(region.space, region.x, region.y, Level.region, this.contentsOf(region, clusters));
    region.weigh(this.store, clusters);
  }

  private contentsOf({ cells }: Region, clusters: readonly number[]): Contents {
    const { store } = this;
    const contents = { children: cells, tables: 0, categories: 0 };
    for (const cluster of clusters) {
      contents.tables |= this.layouts.savedBitOf(store.tableOf(cluster).ordinal);
      contents.categories |= store.arena.i32[cluster + Cluster.categoryUnion];
    }
    return contents;
  }

  private count({ space, isOversized, parts, cells, overhang }: Region, sign: number): void {
    const totals = this.spaces.saved.totalsOf(space);
    if (parts === 0) return;
    if (isOversized) totals.oversizedRegions += sign;
    else {
      totals.regions += sign;
      totals.cells += sign * countBits(cells);
      while (totals.overhangs.length <= overhang) totals.overhangs.push(0);
      totals.overhangs[overhang] += sign;
    }
  }
}
