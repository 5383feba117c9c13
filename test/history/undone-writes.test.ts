// History records writes lazily, and an undo hides them again. With so few ids, every order of the two soon comes up.
import assert from 'node:assert/strict';
import { World } from 'hinterland';
import { test } from 'vitest';
import { undone } from '../database/support.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';

interface Unit {
  readonly x: number;
  readonly space: string;
  /** Each is a new symbol after a spawn, and after a teleport. */
  readonly birth: symbol;
  readonly jump: symbol;
}

const IDS = [1, 2, 3];
const SPACES = ['main', 'cave'];
const HISTORY = 3;

test.each(times(6, (seed) => seed))('past ticks are exact through undone writes: seed %d', (seed) => {
  const random = new Random(seed);
  const world = new World();
  const units = world.table('unit', { shape: 'circle', history: HISTORY });
  let present = new Map<number, Unit>();
  const past = [new Map(present)];

  function write(): void {
    const id = random.pick(IDS);
    const [x, space, unit] = [random.integer(0, 500) * 2, random.pick(SPACES), present.get(id)];
    const choice = random.integer(0, 3);
    if (unit === undefined) {
      units.spawn({ id, x, y: 0 }, { space: world.space(space) });
      present.set(id, { x, space, birth: Symbol(), jump: Symbol() });
    } else if (choice === 0) {
      world.despawn(id);
      present.delete(id);
    } else if (choice === 1) {
      world.teleport(id, { space: world.space(space), x, y: 0 });
      present.set(id, { ...unit, x, space, jump: Symbol() });
    } else {
      world.move(id, x, 0);
      present.set(id, { ...unit, x });
    }
  }

  function expectedAt(moment: number, space: string): number[][] {
    return IDS.flatMap((id) => {
      const [from, to] = [Math.floor(moment), Math.ceil(moment)].map((tick) => past[tick].get(id));
      if (from === undefined || to === undefined || from.birth !== present.get(id)?.birth) return [];
      return from.space === space ? [[id, from.jump === to.jump ? (from.x + to.x) / 2 : from.x]] : [];
    });
  }

  function check(): void {
    const moment = Math.max(world.ticks - random.integer(0, HISTORY * 2) / 2, 0);
    for (const space of SPACES) {
      const cursor = world.query({ space: world.space(space) }).at(moment);
      const found = Array.from(cursor.box(-1, -1, 1001, 1), (id) => [id, cursor.current.x]);
      assert.deepEqual(found, expectedAt(moment, space), `at ${moment} of ${world.ticks}, in ${space}`);
    }
  }

  function undo(): void {
    const before = new Map(present);
    undone(world, () => times(random.integer(1, 5), () => random.pick([write, write, write, check])()));
    present = before;
  }

  function tick(): void {
    world.tick();
    past.push(new Map(present));
  }

  for (const space of SPACES) world.space(space);
  times(6000, () => random.pick([write, write, undo, undo, check, tick])());
});
