// An observer as the Map of entities that it saw at its last poll.
import assert from 'node:assert/strict';
import { type RegionAim, regionTest } from './aims.js';
import { centerOf, surfaceDistance, type Vector } from './bodies.js';
import { assertSameIds } from './lists.js';
import { type Entity, type Filter, type Oracle, passes } from './oracle.js';

export interface Range extends Filter {
  radius?: number;
  leaveRadius?: number;
}

export interface View extends Range {
  center?: Vector;
  follow?: number;
  box?: { min: Vector; max: Vector };
  ranges?: Range[];
  always?: number[];
  maxEnters?: number;
}

export type Events = Record<'entered' | 'left' | 'changed', Iterable<number>>;

/** What happened between two sets of entities. An id in another life has both left and entered. */
export function difference(before: Map<number, Entity>, after: Map<number, Entity>): Record<keyof Events, number[]> {
  const survived = (id: number) => before.get(id)?.bornAt === after.get(id)?.bornAt;
  return {
    entered: [...after.keys()].filter((id) => !survived(id)),
    left: [...before.keys()].filter((id) => !survived(id)),
    changed: [...after.keys()].filter((id) => survived(id) && before.get(id) !== after.get(id)),
  };
}

export function assertSameEvents(actual: Events, expected: Events): void {
  for (const list of ['entered', 'left', 'changed'] as const) assertSameIds(actual[list], expected[list], list);
}

export class ObserverOracle {
  seen = new Map<number, Entity>();
  view: View;
  private readonly oracle: Oracle;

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
      if (this.seen.get(entity.id)?.bornAt === entity.bornAt) {
        if (stays(entity)) visible.set(entity.id, entity);
      } else if (enters(entity)) arrivals.push(entity);
    }
    for (const entity of this.admit(arrivals, new Set(events.entered))) visible.set(entity.id, entity);
    assertSameEvents(events, difference(this.seen, visible));
    this.seen = visible;
  }

  private center(): Vector {
    const { follow, center, box } = this.view;
    if (box) return centerOf({ ...box, dimensions: box.min.length, radius: 0 });
    if (follow === undefined) return center as Vector;
    const { body } = this.oracle.get(follow);
    return centerOf(body).slice(0, body.dimensions);
  }

  private isAlwaysSeen({ id }: Entity): boolean {
    return id === this.view.follow || (this.view.always?.includes(id) ?? false);
  }

  private viewTest(edge: 'radius' | 'leaveRadius'): (entity: Entity) => boolean {
    const { view } = this;
    const center = this.center();
    const tests = [view, ...(view.ranges ?? [])].map((range) => {
      const radius = (range[edge] ?? range.radius) as number;
      const aim: RegionAim =
        range === view && view.box ? { kind: 'box', ...view.box } : { kind: 'ball', center, radius };
      const matches = regionTest(aim);
      return (entity: Entity) => passes(entity, range) && matches(entity.body);
    });
    return (entity) => this.isAlwaysSeen(entity) || tests.some((test) => test(entity));
  }

  /** Under `maxEnters`, equally near arrivals may come in any order, so the real choice is checked and adopted. */
  private admit(arrivals: Entity[], entered: Set<number>): Entity[] {
    const { maxEnters = Infinity } = this.view;
    if (arrivals.length <= maxEnters) return arrivals;
    const admitted = arrivals.filter(({ id }) => entered.has(id));
    assert.equal(admitted.length, maxEnters, 'entered under maxEnters');
    const center = this.center();
    const distances = (entities: Entity[]) =>
      entities.filter((entity) => !this.isAlwaysSeen(entity)).map(({ body }) => surfaceDistance(body, center));
    const furthestAdmitted = Math.max(...distances(admitted));
    const nearestDeferred = Math.min(...distances(arrivals.filter(({ id }) => !entered.has(id))));
    assert.ok(
      furthestAdmitted <= nearestDeferred,
      `one at ${furthestAdmitted} entered before one at ${nearestDeferred}`,
    );
    return admitted;
  }
}
