// Writing while walking: the dead and the newborn never come, the moved at most once, the rest exactly once.
import assert from 'node:assert/strict';
import { aimCursor } from '../../support/aims.js';
import type { Entity } from '../../support/oracle.js';
import { expectedIds } from '../hits.js';
import type { Operation, Simulation } from '../simulation.js';
import { flush } from './commands.js';
import { checkRandomQuery, randomQuery } from './drains.js';
import { ENTITY_WRITES } from './writes.js';

const WRITES_PER_WALK = 60;

/** Disturbs a walk, and remembers the world as it was when the walk began. */
export class Meddler {
  private readonly simulation: Simulation;
  private readonly before: Map<number, Entity>;
  private readonly matches: number[];
  private writesLeft = WRITES_PER_WALK;

  constructor(simulation: Simulation, matches: number[]) {
    this.simulation = simulation;
    this.before = simulation.oracle.copyEntities();
    this.matches = matches;
  }

  assertSurvivor(id: number): void {
    const now = this.simulation.oracle.entities.get(id);
    if (!now) assert.fail(`${id} was yielded after its despawn`);
    if (now.bornAt !== this.before.get(id)?.bornAt) assert.fail(`${id} was spawned during the walk, and yielded`);
  }

  stayedPut(id: number): boolean {
    return this.simulation.oracle.entities.get(id)?.placedAt === this.before.get(id)?.placedAt;
  }

  /** Writes to the entity just yielded, to another match, or to any entity. */
  meddle(yieldedId: number): void {
    const { simulation } = this;
    const { random, oracle } = simulation;
    while (this.writesLeft > 0 && random.chance(0.6)) {
      this.writesLeft--;
      const id = random.pick([yieldedId, random.pick(this.matches), 0]);
      const entity = oracle.entities.get(id) ?? simulation.generate.entity();
      if (entity) simulation.draw(ENTITY_WRITES).write(simulation, entity);
      if (random.chance(0.02)) flush(simulation);
      if (random.chance(0.01)) checkRandomQuery(simulation);
    }
  }
}

function writeWhileWalking(simulation: Simulation): void {
  const { cursor, filter } = randomQuery(simulation);
  const aim = simulation.generate.aim();
  // With a finite k, an entity that moves closer may rightly take the place of an untouched one.
  if (aim.kind === 'nearest') aim.k = Infinity;
  const matches = new Set(expectedIds(simulation, aim, filter));
  const meddler = new Meddler(simulation, [...matches]);
  const buffer = new Float64Array(simulation.random.pick([1, 3, 40]));
  const take = (): number[] => {
    if (simulation.random.chance(0.5)) return [...buffer.subarray(0, cursor.fill(buffer))];
    return cursor.moveNext() ? [cursor.current.id] : [];
  };

  const yielded = new Set<number>();
  aimCursor(cursor, aim);
  if (simulation.random.chance(0.3)) meddler.meddle(0);
  try {
    for (let ids = take(); ids.length > 0; ids = take()) {
      for (const id of ids) {
        meddler.assertSurvivor(id);
        if (yielded.has(id)) assert.fail(`${id} was yielded twice`);
        if (!matches.has(id) && meddler.stayedPut(id)) assert.fail(`${id} was yielded, but is no match`);
        yielded.add(id);
      }
      meddler.meddle(ids[0]);
    }
    for (const id of matches)
      if (!yielded.has(id) && meddler.stayedPut(id)) assert.fail(`untouched ${id} was not yielded`);
  } finally {
    simulation.note({ aim, filter });
  }
}

export const walkOperations: Operation[] = [{ name: 'write while walking', weight: 5, run: writeWhileWalking }];
