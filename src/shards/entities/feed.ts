// The stream of ghosts to one neighbour: what enters, changes and leaves in the areas that it can see.

import { Filter } from '../../../query/shapes/filter.js';
import { ScanRow } from '../../../storage/layout/clusters.js';
import { clusterAt } from '../../../storage/layout/lanes.js';
import { Observer } from '../../observers/observer.js';
import type { SpaceHandle } from '../../world/space.js';
import type { World } from '../../world/world.js';
import type { Context } from '../delivery/context.js';
import { boxOf, grow, type LandBox, overlaps } from '../realm/boxes.js';
import type { GhostFrame, GhostRows, RemoteEvent } from '../realm/protocol.js';
import { RowWriter } from './ghost-rows.js';
import { AXES_OF_LISTS, MoveWriter } from './move-coding.js';
import type { WrittenColumns } from './written-columns.js';

/** An area outlasts the land that it was for, so that observers which are still on their way out keep their view. */
const LINGER_STEPS = 20;
const KEEP_ALIVE_MS = 500;

export interface Area extends LandBox {
  readonly space: string;
}

interface Watch {
  readonly area: Area;
  readonly observer: Observer;
  endsAt: number;
}

interface Listing {
  /** How many areas hold the entity. */
  areaCount: number;
  /** Whether it left the areas by a hand-off, and so is alive even if this world lacks it. */
  wasHandedOff: boolean;
  readonly writer: RowWriter;
}

type Writers = (RowWriter | undefined)[];

function observeOwned({ poller }: World, space: SpaceHandle, box: LandBox): Observer {
  const observer = new Observer(poller, { box: boxOf(box), space });
  const filter = new Filter(space.state, undefined, { owned: true }, false);
  observer.view.setRanges(observer.view.ranges.map((range) => ({ ...range, filter })));
  return observer;
}

export class Feed {
  /** Whether the next frame replaces all that came before. */
  needsWhole = true;
  private readonly context: Context;
  private readonly written: WrittenColumns;
  private readonly peer: string;
  private readonly watches = new Map<string, Watch>();
  private readonly listed = new Map<number, Listing>();
  /** Listed entities that are in no area. One that has just been handed off stays listed for a while. */
  private readonly leavers = new Set<number>();
  /** By space, and then by a table's ordinal. */
  private readonly writers = new Map<string, Writers>();
  private readonly moves = AXES_OF_LISTS.map((axes) => new MoveWriter(axes));
  private serial = 0;
  private sentAt = 0;

  constructor(context: Context, written: WrittenColumns, peer: string) {
    this.context = context;
    this.written = written;
    this.peer = peer;
  }

  get isActive(): boolean {
    return this.watches.size + this.listed.size > 0;
  }

  setAreas(areas: readonly Area[]): void {
    const { world, steps } = this.context;
    for (const watch of this.watches.values()) watch.endsAt = Math.min(watch.endsAt, steps + LINGER_STEPS);
    for (const area of areas) {
      const space = world.space(area.space);
      const key = [space.state.id, area.minX, area.minY, area.maxX, area.maxY].join();
      const observer = this.watches.get(key)?.observer ?? observeOwned(world, space, area);
      this.watches.set(key, { area, observer, endsAt: Infinity });
    }
  }

  /**
   * Sends a frame if anything has happened. `departures` has the entities that were handed off lately. Those that
   * `diedOnArrival` were never in an area, but the neighbour may have their ghosts from the last owner.
   */
  update(
    departures: ReadonlyMap<number, unknown>,
    emitted: readonly RemoteEvent[],
    diedOnArrival: readonly number[],
  ): void {
    const { listed, leavers, needsWhole } = this;
    if (needsWhole) this.startAgain();
    for (const [key, watch] of this.watches) this.poll(key, watch);
    const gone = this.isActive ? diedOnArrival.map((id) => -id) : [];
    for (const id of leavers) {
      const listing = listed.get(id) as Listing;
      const isBack = listing.areaCount > 0;
      listing.wasHandedOff = !isBack && (listing.wasHandedOff || departures.has(id));
      if (!isBack && departures.has(id)) continue;
      leavers.delete(id);
      if (isBack) continue;
      listed.delete(id);
      listing.writer.sent.remove(id);
      gone.push(listing.wasHandedOff || this.context.world.has(id) ? id : -id);
    }
    const moves = this.moves.map((writer) => writer.take());
    const rows = this.takeRows();
    const events = emitted.filter((event) => this.reaches(event));
    this.needsWhole = false;
    if (needsWhole) this.send([++this.serial, moves, rows, gone, events, [...leavers]]);
    else if (gone.length + events.length > 0) this.send([++this.serial, moves, rows, gone, events]);
    else if (rows.length > 0) this.send([++this.serial, moves, rows]);
    else if (moves.some((list) => list.length > 0)) this.send([++this.serial, moves]);
  }

  /** An empty frame shows the neighbour whether it has missed the last one. */
  pulse(): void {
    if (this.isActive && !this.needsWhole && performance.now() - this.sentAt > KEEP_ALIVE_MS)
      this.send([++this.serial, []]);
  }

  dispose(): void {
    for (const { observer } of this.watches.values()) observer.dispose();
  }

  private reaches({ space, body }: RemoteEvent): boolean {
    const bounds = grow(body, body.radius);
    for (const { area } of this.watches.values()) if (area.space === space && overlaps(area, bounds)) return true;
    return false;
  }

  private send(frame: GhostFrame): void {
    this.sentAt = performance.now();
    this.context.wire.send(this.peer, 'ghosts', frame);
  }

  private startAgain(): void {
    for (const { observer } of this.watches.values()) observer.reset();
    for (const [id, listing] of this.listed) {
      listing.areaCount = 0;
      this.leavers.add(id);
    }
  }

  private poll(key: string, { area, observer, endsAt }: Watch): void {
    if (this.context.steps >= endsAt || observer.view.space.isDropped) {
      for (const id of observer.visible()) this.leave(id);
      observer.dispose();
      this.watches.delete(key);
      return;
    }
    const { entered, left, rows, length } = observer.look('poll');
    const writers = this.writers.get(area.space) ?? [];
    this.writers.set(area.space, writers);
    for (let at = 0; at < left.length; at++) this.leave(left.ids[at]);
    for (let at = 0; at < entered.length; at++) this.enter(writers, entered.ids[at]);
    for (let row = 0; row < length; row += ScanRow.words) {
      const cluster = rows[row + ScanRow.cluster];
      const low = rows[row + ScanRow.changed];
      const high = rows[row + ScanRow.changed + 1];
      if ((low | high) === 0) continue;
      this.writerOf(writers, cluster).addChanges(cluster, low, high, this.written.of(cluster, low, high));
    }
  }

  private enter(writers: Writers, id: number): void {
    const location = this.context.world.store.directory.find(id);
    const before = this.listed.get(id);
    const writer = this.writerOf(writers, clusterAt(location));
    before?.writer.sent.remove(id);
    this.listed.set(id, { writer, areaCount: (before?.areaCount ?? 0) + 1, wasHandedOff: false });
    writer.addWhole(id, location);
  }

  private leave(id: number): void {
    if (--(this.listed.get(id) as Listing).areaCount === 0) this.leavers.add(id);
  }

  private writerOf(writers: Writers, cluster: number): RowWriter {
    const { store } = this.context.world;
    const table = store.tableOf(cluster);
    writers[table.ordinal] ??= new RowWriter(store, table, this.moves[AXES_OF_LISTS.indexOf(table.axes)]);
    return writers[table.ordinal] as RowWriter;
  }

  private takeRows(): GhostRows[] {
    const rows: GhostRows[] = [];
    for (const [space, writers] of this.writers) {
      rows.push(...writers.map((writer) => writer?.take(space)).filter((group) => group !== undefined));
      if (!writers.some((writer) => writer?.sent.size)) this.writers.delete(space);
    }
    return rows;
  }
}
