// Decides what one observer's packets say for an `entity` field: its id, or 0 while that entity is concealed.
//
// An entity is concealed by `hide`, or by a category that the masks of no range pass. Where it is makes no difference,
// so the field tells nothing of that.

import { wordColumn } from '../../../storage/entities/page.js';
import { Lane } from '../../../storage/layout/clusters.js';
import { clusterAt, laneAt } from '../../../storage/layout/lanes.js';
import { AimFlag } from '../../../storage/layout/scratch.js';
import type { Archetype } from '../../../storage/schema/archetype.js';
import type { Store } from '../../../storage/store.js';
import type { Range, View } from '../view.js';

/** What the masks need to know of an entity. */
interface Traits {
  readonly table: Archetype;
  readonly category: number;
}

const hasMasks = ({ filter }: Range): boolean => (filter.flags & AimFlag.usesCategories) !== 0;

export class Concealment {
  private readonly store: Store;
  /** Copied from the view. Holding that would keep an observer alive after the game has dropped it. */
  private follow = 0;
  private always: ReadonlySet<number> | undefined = undefined;
  private hidden: ReadonlySet<number> | undefined = undefined;
  private ranges: readonly Range[] = [];
  private usesMasks = false;
  /** What the disk said of some ids at the clock's time `coldAt`, so that it is not asked again for each observer. */
  private readonly cold = new Map<number, Traits | undefined>();
  private coldAt = 0;

  constructor(store: Store) {
    this.store = store;
  }

  get mayConceal(): boolean {
    return this.usesMasks || this.hidden !== undefined;
  }

  /** Call it before each packet. */
  begin({ follow, alwaysSet, hidden, ranges }: View): void {
    this.follow = follow;
    this.always = alwaysSet;
    this.hidden = hidden;
    if (ranges !== this.ranges) this.usesMasks = ranges.some(hasMasks);
    this.ranges = ranges;
  }

  /** What to send for a field that holds `id`, to a replica that has `sent` in it. It may load a cold entity. */
  filter(id: number, sent: number): number {
    if (id === 0 || this.hidden?.has(id)) return 0;
    if (!this.usesMasks || id === this.follow) return id;
    const traits = this.traitsOf(id);
    const isShard = this.store.ghostTables.length > 0;
    // A shard cannot tell a dead entity from a concealed one beyond its border, so it gives away no such id.
    const passes = traits === undefined ? !isShard || id === sent : this.passesMasks(traits);
    return passes || this.always?.has(id) ? id : 0;
  }

  /** `undefined` for a dead id. */
  private traitsOf(id: number): Traits | undefined {
    const { store, cold } = this;
    if (!store.isPersistent || store.directory.liveEntry(id) !== 0) return this.traitsAt(store.directory.find(id));
    if (this.coldAt !== store.clock.now) cold.clear();
    this.coldAt = store.clock.now;
    if (!cold.has(id)) cold.set(id, this.traitsAt(store.directory.find(id)));
    return cold.get(id);
  }

  private traitsAt(location: number): Traits | undefined {
    if (location === 0) return undefined;
    const { i32 } = this.store.arena;
    const cluster = clusterAt(location);
    return {
      table: this.store.tableOf(cluster),
      category: i32[wordColumn(i32, cluster, Lane.category) + laneAt(location)],
    };
  }

  /** The ranges that take the entity's table decide. If there are none, all do, since `tables` conceals nothing. */
  private passesMasks({ table, category }: Traits): boolean {
    const { ranges } = this;
    let isTaken = false;
    let passesAny = false;
    for (let at = 0; at < ranges.length; at++) {
      const { filter } = ranges[at];
      if (filter.hasTable(table) && filter.hasCategory(category)) return true;
      isTaken ||= filter.hasTable(table);
      passesAny ||= filter.hasCategory(category);
    }
    return passesAny && !isTaken;
  }
}
