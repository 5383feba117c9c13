// A copy of what a checkpoint saves of one region. Making these is all that a checkpoint does in one go, so it is kept
// to the least: `RegionWriter` turns them into records later, while the game goes on.

import type { Buffer } from 'node:buffer';
import { NO_WORDS } from '../../base/arrays.js';
import { firstIdOf } from '../../entities/page.js';
import { Cluster, Flag, Run } from '../../layout/clusters.js';
import { BlockColumn } from '../../layout/grid.js';
import type { RunList } from '../../layout/lanes.js';
import { worldSide } from '../../space/index-block.js';
import { Place } from '../../space/place.js';
import type { Store } from '../../store.js';
import type { PendingWrites } from '../file/pending-writes.js';
import type { Layout, Layouts } from '../format/layouts.js';
import { Entry, LEVEL_SHIFT, Role, Summary } from '../format/summary.js';
import { PagePacker } from './page-packer.js';

/** What a copy notes of each cluster. It starts like a `Run`, with the lanes that were copied. */
export const enum Copied {
  /** The lanes that were filled since the last checkpoint. */
  arrivedLow = 3,
  arrivedHigh = 4,
  /** Where its rows end in their part, in bytes. */
  end = 5,
  words = 6,
}

/** The buffers are in the form of a summary and of pages, and come from `PendingWrites.copy`. */
export interface RegionCopy {
  readonly summary: Buffer;
  readonly parts: readonly Buffer[];
  /** A `Copied` for each. It is valid until the next checkpoint begins. */
  readonly clusters: Int32Array;
}

export class RegionCopier {
  /** That of the last copy. */
  readonly summary = new Summary();
  private readonly store: Store;
  private readonly pending: PendingWrites;
  private readonly layouts: Layouts;
  private readonly place: Place;
  private readonly pages: PagePacker;
  /** The copies' `clusters` are cut from this. In arrays, the garbage collector would have to move them. */
  private notes = NO_WORDS;
  private notesEnd = 0;

  constructor(store: Store, pending: PendingWrites, layouts: Layouts) {
    this.store = store;
    this.pending = pending;
    this.layouts = layouts;
    this.place = new Place(store.arena, store.spaces);
    this.pages = new PagePacker(store);
  }

  beginCheckpoint(): void {
    if (this.notesEnd * 4 < this.notes.length) this.notes = NO_WORDS;
    this.notesEnd = 0;
  }

  /** `since` is the stamp of the last checkpoint. The caller has taken the workspace. */
  copy({ words, length }: RunList, mergedSquares: number, since: number): RegionCopy {
    const { store, pending, summary, pages } = this;
    const { arrivals } = store;
    const parts: Buffer[] = [];
    const clusters = this.takeNotes((length / Run.words) * Copied.words);
    summary.length = 0;
    summary.mergedSquares = mergedSquares;
    for (let at = 0, note = 0; at < length; at += Run.words, note += Copied.words) {
      const cluster = words[at + Run.cluster];
      const low = words[at + Run.low];
      const high = words[at + Run.high];
      const layout = this.layouts.presentOf(store.tableOf(cluster));
      if (!pages.hasRoomFor(low, high, layout)) parts.push(pending.copy(pages.take()));
      this.summarize(cluster, layout, parts.length);
      pages.add(cluster, low, high, layout);
      arrivals.findAfter(cluster, since);
      clusters[note + Run.cluster] = cluster;
      clusters[note + Run.low] = low;
      clusters[note + Run.high] = high;
      clusters[note + Copied.arrivedLow] = arrivals.low & low;
      clusters[note + Copied.arrivedHigh] = arrivals.high & high;
      clusters[note + Copied.end] = pages.length;
    }
    if (length > 0) parts.push(pending.copy(pages.take()));
    return { summary: pending.copy(summary.encode()), parts, clusters };
  }

  private takeNotes(words: number): Int32Array {
    const start = this.notesEnd;
    this.notesEnd += words;
    // Earlier copies keep the old array.
    if (this.notesEnd > this.notes.length) this.notes = new Int32Array(this.notesEnd * 2);
    return this.notes.subarray(start, this.notesEnd);
  }

  private summarize(cluster: number, layout: Layout, part: number): void {
    const { arena } = this.store;
    const { i32 } = arena;
    const entry = this.summary.extend(Entry.bytes);
    const { view } = this.summary;
    const low = i32[cluster + Cluster.occupancyLow];
    const high = i32[cluster + Cluster.occupancyHigh];
    const flags = i32[cluster + Cluster.flags];
    const role = flags & Flag.overflow ? Role.setAside : flags & Flag.retired ? Role.draining : Role.takesArrivals;
    view.setFloat64(entry + Entry.firstId, firstIdOf(arena, cluster), true);
    view.setInt32(entry + Entry.slotsLow, low, true);
    view.setInt32(entry + Entry.slotsHigh, high, true);
    view.setInt32(entry + Entry.categoryUnion, i32[cluster + Cluster.categoryUnion], true);
    view.setInt32(entry + Entry.categoryIntersection, i32[cluster + Cluster.categoryIntersection], true);
    view.setInt32(entry + Entry.layout, layout.id, true);
    view.setInt32(entry + Entry.part, part, true);
    view.setInt32(entry + Entry.offset, this.pages.length, true);
    this.summarizeBox(cluster, entry);
    this.summarizeHome(cluster, entry);
    view.setUint8(entry + Entry.role, role | (this.place.level << LEVEL_SHIFT));
  }

  private summarizeBox(cluster: number, entry: number): void {
    const { arena } = this.store;
    const { view } = this.summary;
    const indexEntry = arena.i32[cluster + Cluster.indexEntry];
    for (let axis = 0; axis < 3; axis++) {
      view.setFloat64(entry + Entry.min + axis * 8, worldSide(arena, indexEntry, BlockColumn.min, axis), true);
      view.setFloat64(entry + Entry.max + axis * 8, worldSide(arena, indexEntry, BlockColumn.max, axis), true);
    }
  }

  private summarizeHome(cluster: number, entry: number): void {
    const { place } = this;
    const { view } = this.summary;
    place.locateCluster(cluster);
    for (let axis = 0; axis < 3; axis++) {
      const homeHalfWidth = this.store.arena.f32[cluster + Cluster.homeHalfWidth + axis];
      view.setInt32(entry + Entry.cell + axis * 4, place.key[axis] * place.widthCells(axis), true);
      view.setUint16(entry + Entry.spot + axis * 2, place.spot[axis], true);
      const homes = homeHalfWidth > 0 ? place.widthCells(axis) / homeHalfWidth / 2 : 1;
      // The rounded base-two logarithm, at a fraction of the cost of `Math.log2`.
      view.setUint8(entry + Entry.depths + axis, 31 - Math.clz32(homes * Math.SQRT2));
    }
  }
}
