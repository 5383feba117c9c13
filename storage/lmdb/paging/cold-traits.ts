// Observers name entities that they cannot see, such as a friend who is offline, and ask about them in every packet.
// Remembering the answer spares a load each time. It holds until the entity's region is written, as any change must do.

import type { Traits } from '../../space/cold-land.js';
import { type Placed, PlaneMap } from '../format/plane-map.js';
import type { Region } from '../format/region.js';

/** About 30 MiB of them. */
const MAX_KNOWN = 2 ** 18;

/** The known ids of one region. */
interface Residents extends Placed<Residents> {
  readonly ids: number[];
}

export class ColdTraits {
  /** Counts the times that it forgot something, so that a worker can tell when to forget its copies. */
  forgettings = 0;
  private readonly byId = new Map<number, Traits>();
  private readonly byRegion = new PlaneMap<Residents>();
  private readonly deadIds = new Set<number>();

  get(id: number): Traits | undefined {
    return this.byId.get(id);
  }

  isDead(id: number): boolean {
    return this.deadIds.has(id);
  }

  /** For an entity whose region has just been loaded. */
  add(id: number, traits: Traits, { space, x, y }: Region): void {
    if (this.byId.size === MAX_KNOWN) this.clear();
    const { byRegion } = this;
    (byRegion.get(space, x, y) ?? byRegion.add({ space, x, y, ids: [], sibling: undefined })).ids.push(id);
    this.byId.set(id, traits);
  }

  addDead(id: number): void {
    if (this.deadIds.size === MAX_KNOWN) this.forgetDead();
    this.deadIds.add(id);
  }

  forgetRegion({ space, x, y }: Region | Residents): void {
    const residents = this.byRegion.size === 0 ? undefined : this.byRegion.get(space, x, y);
    if (residents === undefined) return;
    for (const id of residents.ids) this.byId.delete(id);
    this.byRegion.delete(residents);
    this.forgettings++;
  }

  forgetSpace(space: number): void {
    for (const residents of this.byRegion.valuesIn(space)) this.forgetRegion(residents);
  }

  /** Call it at each eviction, which may take an entity that was spawned with a dead id. */
  forgetDead(): void {
    if (this.deadIds.size > 0) this.deadIds.clear();
  }

  clear(): void {
    this.byId.clear();
    this.byRegion.clear();
    this.forgetDead();
    this.forgettings++;
  }
}
