// The map of who owns what land, made of deeds. At each point the deed with the highest epoch counts.
//
// Only the owner of some land writes a deed for it, with a higher epoch than any that it knows. So two deeds for one
// point are never concurrent, and any two maps can be merged without a vote.

import { boxOf, coalesce, EVERYWHERE, holds, type LandBox, subtract } from './boxes.js';
import { addTo } from './lists.js';

export interface Deed extends LandBox {
  /** `null` stands for all land that no other deed names, in every space. */
  readonly space: string | null;
  readonly owner: string;
  readonly epoch: number;
}

/** A rectangle of one shard's land. Plots do not overlap. */
export interface Plot extends LandBox {
  /** The shard's name. */
  readonly owner: string;
}

function bySpace(deeds: readonly Deed[]): Map<string | null, Deed[]> {
  const groups = new Map<string | null, Deed[]>();
  for (const deed of deeds) addTo(groups, deed.space, deed);
  return groups;
}

const keys = new WeakMap<Deed, string>();

/** Two owners may write deeds with the same epoch for different land, so only all of a deed tells it from the others. */
export function keyOf(deed: Deed): string {
  const { epoch, owner, space, minX, minY, maxX, maxY } = deed;
  if (!keys.has(deed)) keys.set(deed, `${JSON.stringify([epoch, owner, space])} ${minX} ${minY} ${maxX} ${maxY}`);
  return keys.get(deed) as string;
}

/** Newest first, without those that newer ones cover. The result does not depend on the order of `deeds`. */
export function mergeDeeds(deeds: readonly Deed[]): Deed[] {
  const sorted = deeds.toSorted((a, b) => b.epoch - a.epoch || (keyOf(a) < keyOf(b) ? -1 : 1));
  const kept = new Set<Deed>();
  for (const group of bySpace(sorted).values()) {
    const newer: Deed[] = [];
    for (const deed of group) {
      if (subtract([deed], newer).length === 0) continue;
      newer.push(deed);
      kept.add(deed);
    }
  }
  return sorted.filter((deed) => kept.delete(deed));
}

export class Land {
  /** The owner of all land that no deed names. */
  readonly defaultOwner: string;
  private readonly deeds: Map<string | null, Deed[]>;
  private readonly plots = new Map<string, readonly Plot[]>();

  /** `deeds` come from `mergeDeeds`. */
  constructor(deeds: readonly Deed[]) {
    this.deeds = bySpace(deeds);
    this.defaultOwner = this.deedsIn(null)[0].owner;
  }

  /** The spaces that some deed names. */
  get spaces(): string[] {
    return [...this.deeds.keys()].filter((space) => space !== null);
  }

  deedsIn(space: string | null): readonly Deed[] {
    return this.deeds.get(space) ?? [];
  }

  ownerAt(space: string, x: number, y: number): string {
    return this.deedsIn(space).find((deed) => holds(deed, x, y))?.owner ?? this.defaultOwner;
  }

  /** They cover the whole space. */
  plotsIn(space: string): readonly Plot[] {
    if (!this.deeds.has(space)) return [{ ...EVERYWHERE, owner: this.defaultOwner }];
    if (!this.plots.has(space)) this.plots.set(space, this.survey(space));
    return this.plots.get(space) as readonly Plot[];
  }

  plotsOf(owner: string, space: string): Plot[] {
    return this.plotsIn(space).filter((plot) => plot.owner === owner);
  }

  private survey(space: string): Plot[] {
    const deeds: readonly Plot[] = [...this.deedsIn(space), { ...EVERYWHERE, owner: this.defaultOwner }];
    const byOwner = new Map<string, LandBox[]>();
    deeds.forEach((deed, at) => {
      for (const box of subtract([deed], deeds.slice(0, at))) addTo(byOwner, deed.owner, box);
    });
    return [...byOwner].flatMap(([owner, boxes]) => coalesce(boxes).map((box) => ({ ...boxOf(box), owner })));
  }
}
