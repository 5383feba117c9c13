// Finds what an aim met at a past tick, from two sources that never overlap:
// - Entities that have moved since then are in the frames of the later ticks.
// - The others, and the tables without history, are where they were, so an ordinary cursor finds them.

import { readBody, readNumber } from '../../storage/entities/page.js';
import { Step, stepStride } from '../../storage/history/frame.js';
import { History } from '../../storage/history/history.js';
import { findRow, Last } from '../../storage/history/last-bodies.js';
import { frameOf, type Track } from '../../storage/history/track.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Store } from '../../storage/store.js';
import type { Cursor } from '../cursor/cursor.js';
import { Ranking } from '../search/ranking.js';
import type { Filter } from '../shapes/filter.js';
import { FoundBodies } from './found-bodies.js';
import { FrameIndex } from './frame-index.js';
import { PastBody } from './past-body.js';
import type { Probe } from './probes.js';
import type { StepVisitor } from './step-tree.js';

/** All the cursors of a store share its indexes. They are listed by table ordinal, and then as the frames are. */
const indexesByStore = new WeakMap<Store, FrameIndex[][]>();

export class PastSearch implements StepVisitor {
  readonly history: History;
  readonly found = new FoundBodies();
  /** Ids to leave out. */
  readonly skipped = new Set<number>();
  wholeTick = 0;
  bound = 0.5;
  private fraction = 0.5;
  /** The clock's time at the aim. */
  private aimedAt = 0;
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly indexes: FrameIndex[][];
  private readonly body: PastBody;
  private readonly ranking = new Ranking();
  /** Hits nearer than this belong to an earlier search of the same aim. */
  private nearest = 0.5;
  private isRanked = false;
  /** What `visitSteps` reads: the frame's steps, and how far along them to look. */
  private probe!: Probe;
  private track!: Track;
  private steps!: Float64Array;
  private progress = 0.5;

  constructor(store: Store, filter: Filter) {
    this.store = store;
    this.filter = filter;
    this.history = History.of(store);
    this.body = new PastBody(filter.centers);
    this.indexes = indexesByStore.get(store) ?? [];
    indexesByStore.set(store, this.indexes);
  }

  /** Starts on a new aim. */
  reset(tick: number, aimedAt: number): void {
    this.wholeTick = Math.floor(tick);
    this.fraction = tick - this.wholeTick;
    this.aimedAt = aimedAt;
    this.found.length = 0;
    if (this.skipped.size > 0) this.skipped.clear();
  }

  /** Starts a search for the `wanted` nearest hits between two distances, or with `Infinity` for all of them. */
  start(wanted: number, nearest: number, furthest: number): void {
    this.history.record();
    this.found.length = 0;
    this.nearest = nearest;
    this.bound = furthest;
    this.isRanked = wanted < Infinity;
    if (this.isRanked) this.ranking.start(wanted, furthest);
  }

  /** Adds the hits that have moved since. */
  addMoved(probe: Probe): void {
    const { store, body, wholeTick } = this;
    const { ticks } = store;
    this.probe = probe;
    for (const track of this.history.tracks) {
      const table = store.tables[track.ordinal];
      if (!this.filter.hasTable(table)) continue;
      this.track = track;
      body.table = table;
      for (let tick = wholeTick + 1; tick <= ticks + 1; tick++) {
        const frame = frameOf(track, tick);
        if (frame.oldest > wholeTick) continue;
        this.steps = frame.steps;
        this.progress = tick === wholeTick + 1 ? this.fraction : 0;
        this.indexOf(track, tick).search(
          table,
          frame,
          this.filter.space.id,
          store.arena.cellSize,
          probe,
          this,
          this.progress > 0,
        );
      }
    }
  }

  /** Adds up to `most` of an ordinary cursor's hits, leaving out those that have moved since. */
  addUnmoved(present: Cursor<Archetype>, most: number): void {
    const { store, body, skipped } = this;
    const { current } = present;
    for (let added = 0; added < most && present.moveNext(); ) {
      const { id, table } = current;
      const track = this.trackOf(table);
      if (track !== undefined && this.lastOf(track, id, Last.movedAt) > this.wholeTick) continue;
      const distance = this.isRanked ? current.distance : 0;
      if (distance > this.bound) return;
      const location = track === undefined ? store.findSurvivor(id, this.aimedAt) : store.directory.find(id);
      if (location === 0 || distance < this.nearest || (skipped.size > 0 && skipped.has(id))) continue;
      body.id = id;
      body.table = table;
      readBody(store.arena, table, clusterAt(location), laneAt(location), body.columns);
      this.add(distance);
      added++;
    }
  }

  visitSteps(start: number, end: number): void {
    const { body, probe, steps, progress, wholeTick, skipped } = this;
    const { columns } = body;
    const { width } = this.track;
    const stride = stepStride(width);
    for (let step = start; step < end; step += stride) {
      if (steps[step + Step.since] > wholeTick) continue;
      for (let column = 0; column < width; column++) {
        const before = steps[step + Step.before + column];
        columns[column] = before + (steps[step + Step.before + width + column] - before) * progress;
      }
      probe.measure(body.tested);
      const { distance } = probe;
      if (!(distance <= this.bound && distance >= this.nearest)) continue;
      body.id = steps[step + Step.id];
      if (!(skipped.size > 0 && skipped.has(body.id)) && this.locate(body, this.track) !== 0) this.add(distance);
    }
  }

  /** Whether a hit that was found before a write is still one. A body from a table without history is read again. */
  confirm(body: PastBody, probes: readonly Probe[], furthest: number): boolean {
    this.history.record();
    const track = this.trackOf(body.table);
    const location = this.locate(body, track);
    if (location === 0 || track !== undefined) return location !== 0;
    readBody(this.store.arena, body.table, clusterAt(location), laneAt(location), body.columns);
    return probes.some((probe) => {
      probe.measure(body.tested);
      return probe.distance <= furthest;
    });
  }

  /** Where the entity is now; or 0 if it has died, if another has its id, or if it no longer passes the filter. */
  private locate({ id, table }: PastBody, track: Track | undefined): number {
    const { store, filter } = this;
    if (track !== undefined && this.lastOf(track, id, Last.bornAt) > this.wholeTick) return 0;
    if (filter.resident && store.directory.liveEntry(id) === 0) return 0;
    const location = track === undefined ? store.findSurvivor(id, this.aimedAt) : store.directory.find(id);
    if (location === 0 || store.tableOf(clusterAt(location)).original !== table.original) return 0;
    if (filter.owned && store.isGhost(id)) return 0;
    const space = store.spaces.of(clusterAt(location));
    if (track === undefined ? space !== filter.space : space.isHidden) return 0;
    const category = readNumber(store.arena, clusterAt(location), laneAt(location), table.category);
    return filter.hasCategory(category) ? location : 0;
  }

  private add(distance: number): void {
    const { ranking, body } = this;
    this.found.add(body, distance);
    if (!this.isRanked) return;
    ranking.reserve(1);
    ranking.push(body.id, distance);
    ranking.tighten();
    this.bound = ranking.bound;
  }

  /** One of the ticks in an entity's row, or `Infinity` if it has died and lost its row. */
  private lastOf({ last }: Track, id: number, column: Last): number {
    const row = findRow(last, id);
    return row < 0 ? Infinity : last.rows[row + column];
  }

  private trackOf({ ordinal }: Archetype): Track | undefined {
    for (const track of this.history.tracks) if (track.ordinal === ordinal) return track;
    return undefined;
  }

  private indexOf({ ordinal, frames }: Track, tick: number): FrameIndex {
    this.indexes[ordinal] ??= [];
    this.indexes[ordinal][tick % frames.length] ??= new FrameIndex();
    return this.indexes[ordinal][tick % frames.length];
  }
}
