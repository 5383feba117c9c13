// Compiled, never run: a tasks module and its callers agree on names, arguments and results.
import { type Snapshot, World, type WorldReader } from 'hinterland';
import { type SharedWorld, startWorkers } from 'hinterland/workers';

const MONSTER = { shape: 'circle', fields: { hp: 'u16' } } as const;
const countNear = (world: WorldReader, x: number): number => world.query().circle(x, 0, 10).count();

function setUp(world: SharedWorld) {
  const monsters = world.table('monster', MONSTER);
  // @ts-expect-error: no such field
  world.commands.spawn(monsters, { x: 0, y: 0, mana: 1 });
  return { near: (x: number) => countNear(world, x), hp: async (id: number) => monsters.get(id, 'hp') };
}

const world = new World();
const workers = await startWorkers<typeof setUp>(world);
export const snapshot: Snapshot = world.snapshot();
export const counts: number[] = [countNear(world, 5), ...(await world.share(() => workers.run('near', 5)))];
export const hp: number | undefined = await world.share(() => workers.runOn(0, 'hp', 1));
// @ts-expect-error: no such task
workers.run('far', 5);
// @ts-expect-error: x is a number
workers.run('near', '5');
