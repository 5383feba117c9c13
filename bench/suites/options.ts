// What each option of an observer or a table adds to the interest tick with packets, on its own.
import { type ObserverOptions, type Schema, World } from 'hinterland';
import type { Side } from '../harness/race.js';
import type { Suite } from '../harness/suite.js';
import { idOf } from '../harness/tally.js';
import { asPoints } from '../workload/crowd.js';
import { Random } from '../workload/random.js';
import { makeScene, type Scene } from '../workload/scene.js';
import { CELL_SIZE } from '../workload/settings.js';
import { WALKER, type WalkerWorld, walkerColumns } from '../workload/worlds.js';
import { playTick } from './packets.js';

const IN_VIEW = 150;
const BOSS = 2;
const ENTITIES_PER_BOSS = 50;
const TELEPORTS = 5;
const EVENTS = 500;
const STATS = { hp: 'u16', mana: 'u16', kind: 'u8', level: 'u8', flags: 'u32', yaw: 'f32' } as const;

interface Option {
  schema?: Pick<Schema, 'precision' | 'tolerance' | 'replicate' | 'fields'>;
  /** `other` is the entity that the next observer follows. */
  observe?(radius: number, other: number): Partial<ObserverOptions>;
  /** Done before each tick. `pick` gives the index of an entity at random. */
  play?(world: World, scene: Scene, pick: () => number): void;
}

const OPTIONS: Record<string, Option> = {
  '`leaveRadius` 10% further': { observe: (radius) => ({ leaveRadius: radius * 1.1 }) },
  'a range twice as far for 2%': { observe: (radius) => ({ ranges: [{ any: BOSS, radius: radius * 2 }] }) },
  'one in `always`': { observe: (_, other) => ({ always: [other] }) },
  'one in `hide`': { observe: (_, other) => ({ hide: [other] }) },
  'a second eye': { observe: (_, other) => ({ eyes: [other] }) },
  'a replicated string': { schema: { replicate: ['name'] } },
  'six replicated numbers': { schema: { fields: STATS, replicate: Object.keys(STATS) } },
  '`tolerance`': { schema: { tolerance: 0.05 } },
  f32: { schema: { precision: 'f32' } },
  [`${TELEPORTS} teleports`]: {
    play(world, { crowd }, pick) {
      for (let count = 0; count < TELEPORTS; count++) {
        const index = pick();
        world.teleport(idOf(index), { x: crowd.x[index], y: crowd.y[index] });
      }
    },
  },
  [`${EVENTS} events`]: {
    play(world, _, pick) {
      for (let damage = 0; damage < EVENTS; damage++) world.emit({ from: idOf(pick()) }, 'hit', { damage });
    },
  },
};

function playing(name: string, scene: Scene, { schema, observe, play }: Option): Side {
  const { crowd, followed, radius } = scene;
  const world = new World({ cellSize: CELL_SIZE });
  const fields = { ...WALKER.fields, name: 'string', ...schema?.fields } as const;
  const walkers = world.table('walker', { ...WALKER, ...schema, fields });
  const category = crowd.x.map((_, index) => (index % ENTITIES_PER_BOSS === 0 ? BOSS : 1));
  walkers.spawnMany({ ...walkerColumns(crowd), category, name: 'goblin chief' });
  const observers = Array.from(followed, (index, at) =>
    world.observe({ follow: idOf(index), radius, ...observe?.(radius, idOf(followed[(at + 1) % followed.length])) }),
  );
  const game = { world, walkers: walkers as unknown as WalkerWorld['walkers'] };
  const random = new Random(crowd.size);
  return {
    name,
    run() {
      play?.(world, scene, () => random.below(crowd.size));
      return playTick(game, observers);
    },
  };
}

export const suite: Suite = {
  fixedSize: 1e5,
  async run(bench) {
    const scene = makeScene(asPoints(bench.crowd()), IN_VIEW);
    for (const [name, option] of Object.entries(OPTIONS)) {
      const [chosen, plain] = await bench.time([playing('with', scene, option), playing('without', scene, {})]);
      bench.compare('option', chosen, plain, name);
    }
  },
};
