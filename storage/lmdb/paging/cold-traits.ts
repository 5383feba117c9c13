// Observers name entities that they cannot see, such as a friend who is offline, and ask about them in every packet.
// Remembering the answer spares a load each time. It is kept until the entity's region is written, since only that can
// change it.

import type { Traits } from '../../space/cold-land.js';
import { type Placed, PlaneMap } from '../format/plane-map.js';
import type { Region } from '../format/region.js';

/** About 30 MiB of them. */
const MAX_KNOWN = 2 ** 18;

/** The known ids of one region. */
interface KnownIds extends Placed<KnownIds> {
  readonly ids: number[];
}

export class ColdTraits {
  /** Goes up when it forgets an entity, so that a worker can tell when to forget its copies. */
  version = 0;
  private readonly byId = new Map<number, Traits>();
  private readonly byRegion = new PlaneMap<KnownIds>();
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

  forgetRegion({ space, x, y }: Region | KnownIds): void {
    const known = this.byRegion.size === 0 ? undefined : this.byRegion.get(space, x, y);
    if (known === undefined) return;
    for (const id of known.ids) this.byId.delete(id);
    this.byRegion.delete(known);
    this.version++;
  }

  forgetSpace(space: number): void {
    for (const known of this.byRegion.valuesIn(space)) this.forgetRegion(known);
  }

  /** Call it at each eviction, which may take an entity that was spawned with a dead id. */
  forgetDead(): void {
    if (this.deadIds.size > 0) this.deadIds.clear();
  }

  clear(): void {
    this.byId.clear();
    this.byRegion.clear();
    this.forgetDead();
    this.version++;
  }
}
