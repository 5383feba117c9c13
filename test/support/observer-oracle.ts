// An observer as the Map of entities that it saw at its last poll.
import assert from 'node:assert/strict';
import { type RegionAim, regionTest } from './aims.js';
import { centerOf, surfaceDistance, type Vector } from './bodies.js';
import { assertSameIds } from './lists.js';
import { type Entity, type Filter, type Oracle, passes, uniformFilter } from './oracle.js';

export interface Range extends Filter {
  radius?: number;
  leaveRadius?: number;
}

export interface View extends Range {
  space?: string;
  center?: Vector;
  follow?: number;
  box?: { min: Vector; max: Vector };
  ranges?: Range[];
  always?: number[];
  owns?: number[];
  group?: number[];
  hide?: number[];
  eyes?: number[];
  maxEnters?: number;
}

export type Events = Record<'entered' | 'left' | 'changed', Iterable<number>>;

/** What happened between two sets of entities. An id in another life has both left and entered. */
export function difference(before: Map<number, Entity>, after: Map<number, Entity>): Record<keyof Events, number[]> {
  const events: Record<keyof Events, number[]> = { entered: [], left: [], changed: [] };
  for (const entity of after.values()) {
    const earlier = before.get(entity.id);
    if (earlier?.bornAt !== entity.bornAt) events.entered.push(entity.id);
    else if (earlier !== entity) events.changed.push(entity.id);
  }
  for (const { id, bornAt } of before.values()) if (after.get(id)?.bornAt !== bornAt) events.left.push(id);
  return events;
}

export function assertSameEvents(actual: Events, expected: Events): void {
  for (const list of ['entered', 'left', 'changed'] as const) assertSameIds(actual[list], expected[list], list);
}

export class ObserverOracle {
  seen = new Map<number, Entity>();
  view: View;
  private readonly oracle: Oracle;
  private seenBeforeReset = new Set<number>();
  /** For how many polls `maxEnters` has held each id back. */
  private waits = new Map<number, number>();

  constructor(oracle: Oracle, view: View) {
    this.oracle = oracle;
    this.view = view;
  }

  /** Checks one poll of the real observer, and remembers what is now in view. */
  checkPoll(events: Events): void {
    const [enters, stays] = [this.viewTest('radius'), this.viewTest('leaveRadius')];
    const visible = new Map<number, Entity>();
    const arrivals: Entity[] = [];
    for (const entity of this.oracle.entities.values()) {
      // What is near enough to enter is near enough to stay.
      if (!stays(entity)) continue;
      if (this.seen.get(entity.id)?.bornAt === entity.bornAt) visible.set(entity.id, entity);
      else if (enters(entity)) arrivals.push(entity);
    }
    for (const entity of this.admit(arrivals, events.entered)) visible.set(entity.id, entity);
    assertSameEvents(events, difference(this.seen, visible));
    this.seen = visible;
    this.seenBeforeReset.clear();
  }

  reset(): void {
    for (const id of this.seen.keys()) this.seenBeforeReset.add(id);
    this.seen.clear();
  }

  center(): Vector {
    const { follow, center, box } = this.view;
    if (box) return box.min.map((min, axis) => (min + box.max[axis]) / 2);
    return follow === undefined ? (center as Vector) : this.centerOf(follow);
  }

  space(): string {
    const { follow, space = 'main' } = this.view;
    return follow === undefined ? space : this.oracle.get(follow).space;
  }

  private centerOf(id: number): Vector {
    const { body } = this.oracle.get(id);
    return centerOf(body).slice(0, body.dimensions);
  }

  private viewpoints(): { center: Vector; space: string }[] {
    const eyes = (this.view.eyes ?? []).filter((id) => this.oracle.entities.has(id));
    return [
      { center: this.center(), space: this.space() },
      ...eyes.map((id) => ({ center: this.centerOf(id), space: this.oracle.get(id).space })),
    ];
  }

  private alwaysSeen(): number[] {
    const { follow, always = [], owns = [], group = [] } = this.view;
    return [...(follow === undefined ? [] : [follow]), ...always, ...owns, ...group];
  }

  /** Whether an `entity` field that holds this id must read 0. */
  conceals(id: number): boolean {
    const { view, oracle } = this;
    if (view.hide?.includes(id)) return true;
    const item = oracle.itemOwners.has(id) ? ({ category: 1 } as Entity) : undefined;
    const entity = oracle.entities.get(id) ?? oracle.parked.get(id) ?? item;
    if (entity === undefined || this.alwaysSeen().includes(id)) return false;
    const ranges = [view, ...(view.ranges ?? [])];
    const taking = ranges.filter(({ tables }) => passes(entity, uniformFilter({ tables })));
    const deciding = taking.length > 0 ? taking : ranges;
    const passesMasks = deciding.some(({ any, all, none }) => passes(entity, { tables: undefined, any, all, none }));
    return !(passesMasks && passes(entity, uniformFilter({ none: view.none })));
  }

  viewTest(edge: 'radius' | 'leaveRadius'): (entity: Entity) => boolean {
    const { view } = this;
    const { hide = [] } = view;
    const centers = this.viewpoints();
    const tests = [view, ...(view.ranges ?? [])].flatMap((range) =>
      centers.map(({ center, space }) => {
        const radius = (range[edge] ?? range.radius) as number;
        const aim: RegionAim =
          range === view && view.box ? { kind: 'box', ...view.box } : { kind: 'ball', center, radius };
        return { space, filter: uniformFilter(range), matches: regionTest(aim) };
      }),
    );
    const always = this.alwaysSeen();
    const ownNone = uniformFilter({ none: view.none });
    return (entity) => {
      if (hide.includes(entity.id)) return false;
      if (always.includes(entity.id)) return true;
      if (!passes(entity, ownNone)) return false;
      for (const { space, filter, matches } of tests)
        if (entity.space === space && passes(entity, filter) && matches(entity.body)) return true;
      return false;
    };
  }

  /** `maxEnters` leaves some choice among equals, so the real choice is checked against its rules and adopted. */
  private admit(arrivals: Entity[], enteredIds: Iterable<number>): Entity[] {
    const { maxEnters = Infinity } = this.view;
    const [entered, always] = [new Set(enteredIds), this.alwaysSeen()];
    const unseen = arrivals.filter(({ id }) => !this.seen.has(id) && !this.seenBeforeReset.has(id));
    const strangers = unseen.filter(({ id }) => !always.includes(id));
    const admitted = strangers.filter(({ id }) => entered.has(id));
    const deferred = strangers.filter(({ id }) => !entered.has(id));
    const waitOf = ({ id }: Entity) => this.waits.get(id) ?? 0;

    const waiting = strangers.filter(waitOf).length;
    const places = Math.max(maxEnters - (unseen.length - strangers.length), maxEnters > 0 && waiting > 0 ? 1 : 0);
    assert.equal(admitted.length, Math.min(places, strangers.length), 'strangers that entered under maxEnters');
    if (deferred.length > 0) {
      const byWait = Math.min(Math.ceil(places / 2), waiting);
      const longestWait = deferred.reduce((most, entity) => Math.max(most, waitOf(entity)), 0);
      const points = this.viewpoints();
      const distanceOf = ({ body, space }: Entity) =>
        Math.min(...points.filter((point) => point.space === space).map(({ center }) => surfaceDistance(body, center)));
      const least = deferred.reduce((near, entity) => Math.min(near, distanceOf(entity)), Infinity);
      const oldest = admitted.filter((entity) => waitOf(entity) >= longestWait);
      const further = admitted.filter((entity) => distanceOf(entity) > least);
      assert.ok(oldest.length >= byWait, 'half of the places go to those that waited longest');
      assert.ok(further.length <= byWait, 'the other places go to the nearest');
      assert.ok(
        further.every((entity) => waitOf(entity) >= Math.max(longestWait, 1)),
        'only a wait beats nearness',
      );
    }
    this.waits = new Map(deferred.map((entity) => [entity.id, waitOf(entity) + 1]));
    return arrivals.filter(({ id }) => !this.waits.has(id));
  }
}
