// The stream of ghosts to one neighbour: what enters, changes and leaves in the areas that it can see.

import { Filter } from '../../../query/shapes/filter.js';
import { clusterAt } from '../../../storage/layout/lanes.js';
import { Observer } from '../../observers/observer.js';
import type { SpaceHandle } from '../../world/space.js';
import type { World } from '../../world/world.js';
import type { Context } from '../delivery/context.js';
import { boxOf, grow, type LandBox, overlaps } from '../realm/boxes.js';
import type { GhostFrame, GhostRows, RemoteEvent } from '../realm/protocol.js';
import { RowWriter, type SentState } from './ghost-rows.js';

/** An area outlasts the land that it was for, so that observers which are still on their way out keep their view. */
const LINGER_STEPS = 20;
const KEEP_ALIVE_MS = 500;
const NO_FRAME: Omit<GhostFrame, 'serial'> = { rows: [], gone: [], events: [] };

export interface Area extends LandBox {
  readonly space: string;
}

interface Watch {
  readonly area: Area;
  readonly observer: Observer;
  endsAt: number;
}

interface Listing extends SentState {
  /** How many areas hold the entity. */
  areaCount: number;
}

function observeOwned({ poller }: World, space: SpaceHandle, box: LandBox): Observer {
  const observer = new Observer(poller, { box: boxOf(box), space });
  const filter = new Filter(space.state, undefined, { owned: true }, false);
  observer.view.ranges = observer.view.ranges.map((range) => ({ ...range, filter }));
  return observer;
}

export class Feed {
  /** Whether the next frame replaces all that came before. */
  needsWhole = true;
  private readonly context: Context;
  private readonly peer: string;
  private readonly watches = new Map<string, Watch>();
  private readonly listed = new Map<number, Listing>();
  /** Listed entities that are in no area. One that has just been handed off stays listed for a while. */
  private readonly leavers = new Set<number>();
  /** By space; then by a table's ordinal, twice for changed rows and once more for new ones. */
  private readonly writers = new Map<string, (RowWriter | undefined)[]>();
  private serial = 0;
  private sentAt = 0;

  constructor(context: Context, peer: string) {
    this.context = context;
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

  /** Sends a frame if anything has happened. `departures` has the entities that were handed off lately. */
  update(departures: ReadonlyMap<number, unknown>, emitted: readonly RemoteEvent[]): void {
    const { listed, leavers, needsWhole } = this;
    if (needsWhole) this.startAgain();
    for (const [key, watch] of this.watches) this.poll(key, watch);
    const gone: number[] = [];
    for (const id of leavers) {
      const isBack = (listed.get(id) as Listing).areaCount > 0;
      if (!isBack && departures.has(id)) continue;
      leavers.delete(id);
      if (!isBack && listed.delete(id)) gone.push(id);
    }
    const rows = this.takeRows();
    const lost = new Set(emitted.length > 0 ? gone : []);
    const events = emitted.filter(({ target }) => {
      if ('from' in target) return listed.has(target.from) || lost.has(target.from);
      const reach = grow({ minX: target.x, minY: target.y, maxX: target.x, maxY: target.y }, target.radius);
      return [...this.watches.values()].some(({ area }) => area.space === target.space && overlaps(area, reach));
    });
    this.needsWhole = false;
    if (needsWhole) this.send({ rows, gone, events, kept: [...leavers] });
    else if (rows.length + gone.length + events.length > 0) this.send({ rows, gone, events });
  }

  /** An empty frame shows the neighbour whether it has missed the last one. */
  pulse(): void {
    if (this.isActive && !this.needsWhole && performance.now() - this.sentAt > KEEP_ALIVE_MS) this.send(NO_FRAME);
  }

  dispose(): void {
    for (const { observer } of this.watches.values()) observer.dispose();
  }

  private send(frame: Omit<GhostFrame, 'serial'>): void {
    this.sentAt = performance.now();
    this.context.wire.send(this.peer, 'ghosts', { ...frame, serial: ++this.serial });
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
    observer.poll(({ entered, left, changed }) => {
      const writers = this.writers.get(area.space) ?? [];
      this.writers.set(area.space, writers);
      for (const id of left) this.leave(id);
      for (const id of entered) {
        if (!this.listed.has(id)) this.listed.set(id, { areaCount: 0, blobs: [], jumpMark: 0 });
        (this.listed.get(id) as Listing).areaCount++;
        this.write(writers, id, true);
      }
      for (let at = 0; at < changed.length; at++) this.write(writers, changed[at], false);
    });
  }

  private leave(id: number): void {
    if (--(this.listed.get(id) as Listing).areaCount === 0) this.leavers.add(id);
  }

  private write(writers: (RowWriter | undefined)[], id: number, isNew: boolean): void {
    const { store } = this.context.world;
    const location = store.directory.find(id);
    const table = store.tableOf(clusterAt(location));
    const index = table.ordinal * 2 + Number(isNew);
    writers[index] ??= new RowWriter(store, table, isNew);
    writers[index].add(id, location);
    if (isNew || table.blobs.length > 0 || !store.jumps.isEmpty)
      writers[index].addDetails(id, location, this.listed.get(id) as Listing);
  }

  private takeRows(): GhostRows[] {
    const rows: GhostRows[] = [];
    for (const [space, writers] of this.writers) {
      const taken = writers.flatMap((writer) => writer?.take(space) ?? []);
      if (taken.length === 0) this.writers.delete(space);
      rows.push(...taken);
    }
    return rows;
  }
}
