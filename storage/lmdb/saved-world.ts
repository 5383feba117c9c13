// The records of one world, and what turns the arena's changes into them. That has two halves. `capture` copies what
// has changed, at one instant. `finishStep` then makes records of the copies, a little at a time, while the game goes on.
//
// To *stage* is to do both halves at once, which leaves the records in memory. To *seal* is to fix which records the
// next commit saves.

import type { Buffer } from 'node:buffer';
import { History } from '../history/history.js';
import type { Store } from '../store.js';
import type { CommandQueue } from '../writes/commands/commands.js';
import type { Records } from './file/records.js';
import { ATLAS_PREFIX, Atlas } from './format/atlas.js';
import { counterOf, encodeHead, FORMAT, HEAD_KEY, type Head, readHead } from './format/head.js';
import { ID_PREFIX, IdBook } from './format/id-book.js';
import type { IdChanges } from './format/id-changes.js';
import { Layouts } from './format/layouts.js';
import { JOURNAL_PREFIX, PAGES_PREFIX, type Region, SUMMARY_PREFIX } from './format/region.js';
import { RegionLoader } from './format/region-loader.js';
import { stageCommands } from './format/saved-commands.js';
import { SavedLookups } from './format/saved-lookups.js';
import { listOversized } from './format/summary.js';
import { Regions } from './paging/regions.js';
import { RegionSaver } from './saving/region-saver.js';
import { type RegionSave, writeRegion } from './saving/region-writer.js';
import { RowLog } from './saving/row-log.js';
import { SpaceCatalog } from './space-catalog.js';

/** What is left to do after a `capture`. */
interface Capture {
  readonly saves: RegionSave[];
  readonly regions: Region[];
  readonly ids: IdChanges;
  /** The id counter as of the capture before. */
  readonly newFrom: number;
  /** Whether its records belong to the commit that is being prepared, and not to the one after. */
  isSealed: boolean;
  steps?: Generator<void>;
}

export class SavedWorld {
  readonly store: Store;
  readonly records: Records;
  readonly head: Head;
  readonly spaces: SpaceCatalog;
  readonly atlas: Atlas;
  readonly ids: IdBook;
  readonly layouts: Layouts;
  readonly lookups: SavedLookups;
  readonly log: RowLog;
  readonly loader: RegionLoader;
  readonly regions: Regions;
  private readonly queue: CommandQueue;
  private readonly saver: RegionSaver;
  private unfinished: Capture | undefined = undefined;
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
    this.log = new RowLog(store, records, head, this.layouts);
    this.loader = new RegionLoader(store, records, this.spaces.saved, this.layouts);
    this.saver = new RegionSaver(store, records, this.spaces.saved, this.atlas, this.layouts);
    this.regions = new Regions(store, this.atlas, this.loader);
  }

  /** Loads the state that the head describes. Its tables must be declared, and the arena must be empty. */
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
    if (head.shard !== undefined) store.ids.restrictTo(head.shard.idRanges);
    store.ids.skipTo(counterOf(head));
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
    Object.assign(this.head, { commandParts: undefined, lookups: undefined, log: undefined }, head);
    declareTables();
    this.open();
    return true;
  }

  /** Makes the records describe exactly the world as it is. If it throws, it can be run again. */
  stage(): void {
    const { regions } = this;
    const before = regions.cleanBytes;
    this.capture();
    this.finish();
    regions.addedBytes += Math.max(regions.cleanBytes - before, 0);
  }

  /** Begins a checkpoint of this instant. Its records are complete once `finishStep` has returned false. */
  seal(): void {
    this.capture();
    this.records.pending.seal();
    if (this.unfinished !== undefined) this.unfinished.isSealed = true;
  }

  /** `seal` by way of the log, which leaves nothing to finish. False if the log cannot take these changes. */
  sealLogged(): boolean {
    const { store, records, head } = this;
    if (!this.log.add(this.regions.changed)) return false;
    store.beforeSave?.(true);
    this.noteIdRanges();
    stageCommands(store, this.queue.list, records, head);
    this.putHead(false);
    records.pending.seal();
    return true;
  }

  /** Does a little of what the last `seal` left. False if there was nothing. If it throws, it can be run again. */
  finishStep(): boolean {
    return this.unfinished?.isSealed === true && this.step(this.unfinished);
  }

  /** Makes the records agree with each other, as of the last capture. */
  finish(): void {
    while (this.unfinished !== undefined) this.step(this.unfinished);
  }

  private capture(): void {
    const { store, regions, head, records, saver } = this;
    this.log.close();
    this.finish();
    store.beforeSave?.(false);
    // This may load regions, so it comes before the rest.
    stageCommands(store, this.queue.list, records, head);
    // A staged region may be evicted, and its writes could then no longer be recorded.
    History.of(store).record();
    // Reading makes the next write advance the clock, so that its stamp is later than this checkpoint.
    const now = store.clock.read();
    this.spaces.beginStage();
    const hasChanges = regions.changed.size > 0 || !this.ids.changes.isEmpty;
    if (hasChanges) {
      const ids = this.ids.takeChanges();
      const capture: Capture = { saves: [], regions: [], ids, newFrom: head.nextId, isSealed: false };
      this.unfinished = capture;
      head.nextId = store.ids.bound;
      saver.beginCheckpoint(store.clock.stampOf(this.stagedAt));
      store.workspace.use('a checkpoint', () => {
        for (const region of regions.changed) {
          this.spaces.noteChange(region.space);
          capture.saves.push(saver.capture(region));
          capture.regions.push(region);
          regions.markCopied(region);
        }
      });
      regions.saves++;
    }
    this.lookups.stage();
    this.spaces.endStage();
    this.log.delete();
    this.stagedAt = now;
    head.nextId = store.ids.bound;
    this.noteIdRanges();
    head.tables = this.layouts.describe(store);
    this.putHead(hasChanges);
  }

  private noteIdRanges(): void {
    const { next, ranges } = this.store.ids;
    if (ranges !== undefined) this.head.shard = { nextId: next, idRanges: ranges };
  }

  private putHead(hasChanges: boolean): void {
    const { head, records } = this;
    if (!hasChanges && records.pending.isEmpty && encodeHead(head).equals(this.stagedHead)) return;
    head.checkpoint++;
    head.format = FORMAT;
    this.stagedHead = encodeHead(head);
    records.put(HEAD_KEY, this.stagedHead);
  }

  /** Removes every saved entity, around a call that empties the arena. */
  clear(emptyArena: () => void): void {
    const { records, regions } = this;
    this.finish();
    const keys = [SUMMARY_PREFIX, PAGES_PREFIX, JOURNAL_PREFIX, ATLAS_PREFIX, ID_PREFIX].flatMap((prefix) => [
      ...records.keys(prefix),
    ]);
    regions.evictSummaries();
    emptyArena();
    for (const key of keys) records.remove(key);
    this.spaces.noteCleared();
    regions.clear();
    this.atlas.forget();
    this.ids.forget();
    this.stage();
  }

  private step(capture: Capture): boolean {
    const steps = capture.steps ?? this.listSteps(capture);
    // A generator that has thrown is over, so the next try makes another.
    capture.steps = undefined;
    const { done } = capture.isSealed ? this.records.pending.addToSealed(() => steps.next()) : steps.next();
    capture.steps = steps;
    if (done) this.unfinished = undefined;
    return !done;
  }

  /** A region stays in memory until the id index is up to date, since that may still lead to it. */
  private *listSteps({ saves, regions, ids, newFrom }: Capture): Generator<void> {
    for (let save = saves.pop(); save !== undefined; save = saves.pop())
      yield* writeRegion(save, ids, this.records.pending);
    yield* this.ids.save(ids, newFrom);
    for (const region of regions.splice(0)) yield this.regions.markSaved(region);
  }
}
