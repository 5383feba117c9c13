// History records writes lazily, and an undo hides them again. With so few ids, every order of the two soon comes up.
import assert from 'node:assert/strict';
import { World } from 'hinterland';
import type { PersistentWorld } from 'hinterland/lmdb';
import { test } from 'vitest';
import { undone } from '../database/support.js';
import { open, temporaryDirectory } from '../persistence/support.js';
import { plannedRuns } from '../simulation/run.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';

interface Unit {
  readonly x: number;
  readonly space: string;
  readonly isParked: boolean;
  /** Each is a new symbol after a spawn, and after a teleport. */
  readonly birth: symbol;
  readonly jump: symbol;
}

const IDS = [1, 2, 3];
const SPACES = ['main', 'cave'];
const HISTORY = 3;
const WIDTH = 4000;

test.each(plannedRuns({ runs: 8, steps: 3000 }))(
  'past ticks are exact through undone writes: seed $seed',
  async (run) => {
    const random = new Random(run.seed);
    const isSaved = run.seed % 4 === 3;
    const world: World = isSaved ? await open(temporaryDirectory()) : new World();
    const units = world.table('unit', { shape: 'circle', history: HISTORY });
    let present = new Map<number, Unit>();
    let past = [new Map(present)];

    function write(): void {
      const id = random.pick(IDS);
      const [x, space, unit] = [random.integer(0, WIDTH / 2) * 2, random.pick(SPACES), present.get(id)];
      const choice = random.pick(['despawn', 'teleport', 'park', 'move', 'move']);
      if (unit === undefined) {
        units.spawn({ id, x, y: 0 }, { space: world.space(space) });
        present.set(id, { x, space, isParked: false, birth: Symbol(), jump: Symbol() });
      } else if (choice === 'despawn') {
        world.despawn(id);
        present.delete(id);
      } else if (choice === 'teleport') {
        world.teleport(id, { space: world.space(space), x, y: 0 });
        present.set(id, { ...unit, x, space, isParked: false, jump: Symbol() });
      } else if (choice === 'park') {
        assert.ok(unit.isParked ? world.unpark(id) : world.park(id));
        present.set(id, { ...unit, isParked: !unit.isParked, jump: Symbol() });
      } else {
        world.move(id, x, 0);
        present.set(id, { ...unit, x });
      }
    }

    function expectedAt(moment: number, space: string): number[][] {
      return IDS.flatMap((id) => {
        const [from, to] = [Math.floor(moment), Math.ceil(moment)].map((tick) => past[tick].get(id));
        const now = present.get(id);
        if (from === undefined || to === undefined || from.birth !== now?.birth) return [];
        const isThere = from.space === space && !from.isParked && !now.isParked;
        return isThere ? [[id, from.jump === to.jump ? (from.x + to.x) / 2 : from.x]] : [];
      });
    }

    function check(): void {
      const moment = Math.max(world.ticks - random.integer(0, HISTORY * 2) / 2, 0);
      for (const space of SPACES) {
        const cursor = world.query({ space: world.space(space) }).at(moment);
        const found = Array.from(cursor.box(0, 0, WIDTH, 0), (id) => [id, cursor.current.x]);
        assert.deepEqual(found, expectedAt(moment, space), `at ${moment} of ${world.ticks}, in ${space}`);
      }
    }

    function playSome(steps: (() => void)[]): void {
      times(random.integer(1, 5), () => random.pick(steps)());
    }

    function undo(): void {
      const before = new Map(present);
      undone(world, () => playSome([write, write, write, write, check, check, undo]));
      present = before;
    }

    function tick(): void {
      world.tick();
      past.push(new Map(present));
    }

    function rollBack(): void {
      const [snapshot, presentBefore, pastBefore] = [world.snapshot(), new Map(present), [...past]];
      playSome([write, undo, check, tick]);
      world.restore(snapshot);
      [present, past] = [presentBefore, pastBefore];
    }

    const evict = () => (world as PersistentWorld).checkpoint();
    for (const space of SPACES) world.space(space);
    for (let step = 0; step < run.steps; step++)
      await random.pick([write, write, undo, undo, check, tick, isSaved ? evict : rollBack])();
  },
);
