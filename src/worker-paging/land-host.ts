// The owner's end: it answers the workers' questions, and makes every load wait until none of them is reading.

import { fail, HinterlandError } from '../../storage/base/errors.js';
import { Level } from '../../storage/layout/grid.js';
import type { ColdRegions } from '../../storage/lmdb/cold-regions.js';
import type { RegionKey, RegionSharing } from '../../storage/lmdb/paging/regions.js';
import type { SavedWorld } from '../../storage/lmdb/saved-world.js';
import { Need } from '../../storage/space/cold-land.js';
import type { Store } from '../../storage/store.js';
import type { LandLink } from './land-link.js';
import type { LandState, Question, Questions, Response } from './protocol.js';

/** To answer a question, the owner waits this long for the other workers to pause. After that it retries later. */
const QUESTION_PATIENCE_MS = 2;
/** The owner's own reads are synchronous and cannot be retried, so they wait far longer. */
const READ_PATIENCE_MS = 10_000;

function answerFrom({ store, regions, lookups }: SavedWorld): Questions {
  const land = store.coldLand as ColdRegions;
  return {
    contentsAt: (space, x, y, level) => land.contentsAt(space, x, y, level),
    loadRegion: (space, x, y, need) => {
      if (need === Need.pages || land.contentsAt(space, x, y, Level.region).children === 0)
        regions.require(space, x, y);
      else if (regions.grid.get(space, x, y) === undefined) regions.loadSummary(space, x, y);
      return regions.grid.get(space, x, y)?.isLoaded === true;
    },
    loadPage: (cluster) => land.loadPage(cluster),
    loadEntity: (id) => store.directory.find(id),
    traitsOf: (id) => store.traitsOf(id),
    loadTable: (table) => store.forEachPart(store.tables[table], () => {}),
    rootOfLookup: (table, field) => lookups.nodesOf(table, field).root,
    nodeOfLookup: (table, field, node) => lookups.nodesOf(table, field).read(node),
  };
}

export class LandHost implements RegionSharing {
  isShared = false;
  readonly store: Store;
  readonly links = new Set<LandLink>();
  private readonly saved: SavedWorld;
  private readonly questions: Questions;
  private patienceMs = READ_PATIENCE_MS;

  constructor(saved: SavedWorld) {
    this.store = saved.store;
    this.saved = saved;
    this.questions = answerFrom(saved);
    saved.regions.sharing = this;
  }

  describe(): Omit<LandState, 'evicted'> {
    const { store, regions, layouts } = this.saved;
    const tableBits = store.tables.map(({ ordinal }) => layouts.savedBitOf(ordinal));
    return { hasCold: regions.hasCold, tableBits, traitsVersion: regions.coldTraits.version };
  }

  beginShare(): void {
    this.store.eviction?.checkOpen();
    this.store.evictionHolds++;
    this.isShared = true;
  }

  /** Call it once no worker is reading. */
  endShare(isRejected: boolean): void {
    this.store.evictionHolds--;
    this.isShared = false;
    for (const { pins, reports } of this.links) for (const report of reports.splice(0)) pins.apply(report, isRejected);
  }

  afterTick(): void {
    for (const { pins } of this.links) pins.afterTick();
  }

  stopWorkers(): void {
    for (const link of this.links) link.stopWorker();
  }

  /** Undefined if the answer needs a load, and some worker has not paused yet. */
  tryToAnswer({ name, args }: Question): Response | undefined {
    this.patienceMs = QUESTION_PATIENCE_MS;
    try {
      return { value: Reflect.apply(this.questions[name], undefined, args) };
    } catch (error) {
      const code = error instanceof HinterlandError ? error.code : 'STORAGE_FAILED';
      return code === 'WORKER_FAILED' ? undefined : { code, message: (error as Error).message };
    } finally {
      this.patienceMs = READ_PATIENCE_MS;
    }
  }

  whileAlone<Result>(load: () => Result): Result {
    if (!this.isShared) return load();
    const gates = Array.from(this.links, ({ gate }) => gate);
    const deadline = Date.now() + this.patienceMs;
    for (const gate of gates) gate.close();
    try {
      if (gates.every((gate) => gate.waitUntilEmpty(deadline))) return load();
      return fail('WORKER_FAILED', 'this read needs cold land, and a task has not paused for it; await the task first');
    } finally {
      for (const gate of gates) gate.open(this.store.arena.i32.length);
    }
  }

  evicted(region: RegionKey | 'any'): void {
    for (const link of this.links) link.noteEviction(region);
  }
}
