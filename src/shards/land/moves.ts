// Claiming, draining and rebalancing, each as a series of requests for slices of land.

import { checkOptions, isNumber } from '../../../storage/base/checks.js';
import { fail } from '../../../storage/base/errors.js';
import { checkOption } from '../../../storage/base/option-checks.js';
import type { World } from '../../world/world.js';
import type { Context } from '../delivery/context.js';
import { type HandOffs, MAX_DEPARTURES } from '../entities/hand-offs.js';
import { EVERYWHERE, hasArea, type LandBox, overlaps, subtract } from '../realm/boxes.js';
import { findMember } from '../realm/charter.js';
import { callRoll } from '../realm/registry.js';
import type { Grants } from './grants.js';
import { sideFacing } from './slices.js';

/** The charter has to fit one message of the broker's. */
const MAX_DEEDS = 4096;
/** `drain` gives away up to this many small spaces at a time. Each takes a letter with the whole charter. */
const MAX_SPACES_AT_ONCE = 16;
/** `rebalance` leaves two neighbours alone if their loads differ by less than this share of the mean. */
const NEIGHBOUR_TOLERANCE = 0.05;
/** Giving land to a shard that is no neighbour makes a new border, so it takes a larger difference. */
const STRANGER_TOLERANCE = 0.25;

/** The whole cells that a box touches. */
export function roundToCells(box: LandBox, cellSize: number): LandBox {
  checkOptions(box, ['minX', 'minY', 'maxX', 'maxY'], 'the box of claim');
  const { minX, minY, maxX, maxY } = box;
  const isBox = [minX, minY, maxX, maxY].every(isNumber) && hasArea(box);
  checkOption('the box of claim', box, isBox, 'minX, minY, maxX and maxY, with each max above its min');
  const down = (edge: number): number => Math.floor(edge / cellSize) * cellSize + 0;
  const up = (edge: number): number => Math.ceil(edge / cellSize) * cellSize + 0;
  return { minX: down(minX), minY: down(minY), maxX: up(maxX), maxY: up(maxY) };
}

/** The entities that go with land: not the parked ones, nor those of the shape 'none'. */
export function countPlaced({ spaces }: World): number {
  return spaces.reduce((sum, { size }) => sum + size, 0);
}

export class LandMoves {
  private readonly context: Context;
  private readonly grants: Grants;
  private readonly handOffs: HandOffs;

  constructor(context: Context, grants: Grants, handOffs: HandOffs) {
    this.context = context;
    this.grants = grants;
    this.handOffs = handOffs;
  }

  async claim(box: LandBox, space: string): Promise<void> {
    const { name, membership } = this.context;
    if (membership.charter.deeds.length >= MAX_DEEDS)
      fail('INVALID_OPTION', `a realm's land may have at most ${MAX_DEEDS} pieces; reuse the names of spaces`);
    this.becomeActive();
    // Land that has been here is not asked for again, or two claims could take it from each other for ever.
    for (let rest = [box]; ; ) {
      rest = subtract(rest, membership.land.plotsOf(name, space));
      if (rest.length === 0) return;
      if (membership.self.role !== 'active') fail('REALM_UNAVAILABLE', 'claim was cut short by drain');
      const plot = membership.land.plotsIn(space).find((other) => overlaps(other, rest[0]));
      await this.grants.ask(plot?.owner as string, { kind: 'give', to: name, space, box: rest[0] });
    }
  }

  async drain(): Promise<void> {
    const { name, membership } = this.context;
    try {
      do {
        membership.updateSelf({ role: 'draining' });
        await this.giveEverything();
        membership.updateSelf({ role: 'drained' });
        // Each answer follows the last entity or land that its shard will ever send here.
        const others = membership.charter.members.filter(
          (m) => m.name !== name && (m.isJoined || m.owes.includes(name)),
        );
        await Promise.all(others.map((member) => this.grants.ask(member.name, { kind: 'learn' })));
      } while (this.ownsAnything());
    } catch (error) {
      this.becomeActive();
      throw error;
    }
  }

  async rebalance(): Promise<void> {
    this.becomeActive();
    await this.context.membership.sync();
    const loads = await this.findLoads();
    const mean = [...loads.values()].reduce((sum, load) => sum + load, 0) / loads.size;
    const exhausted = new Set<string>();
    // A shard cuts the same slice for all whom it does not touch, and the emptiest of those is tried first.
    const routeOf = (from: string, to: string): string => `${from}\0${this.touches(from, to) ? to : ''}`;
    for (;;) {
      const pairs = [...loads].flatMap(([from, high]) =>
        [...loads].map(([to, low]) => ({ from, to, gap: high - low })),
      );
      const open = pairs
        .filter(({ gap }) => gap >= 2 && gap > mean * NEIGHBOUR_TOLERANCE)
        .sort((a, b) => b.gap - a.gap)
        .filter(({ from, to }) => !exhausted.has(routeOf(from, to)));
      // A shard with no land counts as everyone's neighbour.
      const pair =
        open.find(({ from, to }) => this.touches(from, to) || !this.hasLand(to)) ??
        open.find(({ gap }) => gap > mean * STRANGER_TOLERANCE);
      if (pair === undefined) return;
      const { from, to, gap } = pair;
      const count = await this.grants.ask(from, { kind: 'shed', to, count: Math.floor(gap / 2) });
      if (count === 0) exhausted.add(routeOf(from, to));
      loads.set(from, (loads.get(from) as number) - count).set(to, (loads.get(to) as number) + count);
    }
  }

  private becomeActive(): void {
    const { membership } = this.context;
    if (membership.self.role !== 'active') membership.updateSelf({ role: 'active' });
  }

  /** How many entities stand on each running shard's land, of the shards that take land. */
  private async findLoads(): Promise<Map<string, number>> {
    const { wire, membership } = this.context;
    const present = [...(await callRoll(wire, membership.charter))].filter(([name]) => this.isActive(name));
    return new Map(present.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, { placed }]) => [name, placed]));
  }

  private isActive(name: string): boolean {
    const member = findMember(this.context.membership.charter, name);
    return member?.role === 'active' && member.isJoined;
  }

  private touches(from: string, to: string): boolean {
    const { land } = this.context.membership;
    return land.spaces.some((space) => {
      const others = land.plotsOf(to, space);
      return land.plotsOf(from, space).some((plot) => others.some((other) => sideFacing(plot, other)));
    });
  }

  private hasLand(name: string): boolean {
    const { land } = this.context.membership;
    return land.defaultOwner === name || land.spaces.some((space) => land.plotsOf(name, space).length > 0);
  }

  private ownsAnything(): boolean {
    const { name, world } = this.context;
    return this.hasLand(name) || world.size > 0;
  }

  private async giveEverything(): Promise<void> {
    const { name, membership, links } = this.context;
    let heirs: string[] = [];
    while (this.ownsAnything()) {
      if (membership.self.role !== 'draining') fail('REALM_UNAVAILABLE', 'drain was cut short by claim or rebalance');
      heirs = heirs.filter((heir) => this.isActive(heir) && !links.find(heir)?.isSilent);
      if (heirs.length === 0) heirs = await this.findHeirs();
      const spaces = this.nextSpacesToGive();
      if (spaces.length === 0) await this.giveTheRest(heirs[0]);
      const { land } = membership;
      const requests = spaces.map((space) => {
        const [plot] = land.plotsOf(name, space);
        const to = heirs.find((heir) => land.plotsOf(heir, space).some((other) => sideFacing(plot, other))) ?? heirs[0];
        return this.grants.ask(name, { kind: 'give', to, space, box: EVERYWHERE });
      });
      await Promise.all(requests);
    }
  }

  /** One space in which this shard has land, or several that together hold no more than a slice. */
  private nextSpacesToGive(): string[] {
    const { name, world, membership } = this.context;
    const { land } = membership;
    // A space with no deed and no entity goes with the rest of the unnamed land.
    const sizes = new Map(world.spaces.filter(({ size }) => size > 0).map((space) => [space.name, space.size]));
    const chosen: string[] = [];
    let total = 0;
    for (const space of new Set([...land.spaces, ...sizes.keys()])) {
      if (land.plotsOf(name, space).length === 0) continue;
      total += sizes.get(space) ?? 0;
      if (chosen.length === MAX_SPACES_AT_ONCE || (chosen.length > 0 && total > MAX_DEPARTURES)) break;
      chosen.push(space);
    }
    return chosen;
  }

  /** The least loaded first. */
  private async findHeirs(): Promise<string[]> {
    const loads = await this.findLoads();
    if (loads.size === 0) fail('REALM_UNAVAILABLE', 'no other shard is running that could take over');
    return [...loads].sort(([, a], [, b]) => a - b).map(([name]) => name);
  }

  /** The land that no deed names, and the entities that have no place. */
  private async giveTheRest(to: string): Promise<void> {
    const { world, links } = this.context;
    this.grants.giveDefault(to);
    const ids = world.tables.flatMap((table) => (table.schema.shape === 'none' ? [] : [...table]));
    // All that may own an item leave first, so that `onDepart` can send their items after them.
    const placeless =
      ids.length > 0
        ? ids.filter((id) => world.spaceOf(id) === undefined)
        : world.tables.flatMap((table) => [...table]);
    for (let at = 0; at < placeless.length; at++) {
      if (at % MAX_DEPARTURES === MAX_DEPARTURES - 1 || !links.to(to).hasRoom)
        await this.grants.ask(to, { kind: 'learn' });
      if (!this.isActive(to)) break;
      if (world.store.owns(placeless[at]) && world.spaceOf(placeless[at]) === undefined)
        this.handOffs.depart(placeless[at], to);
    }
    await this.grants.ask(to, { kind: 'learn' });
  }
}
