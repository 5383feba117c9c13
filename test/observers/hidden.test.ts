import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { READERS, watch } from './support.js';

const [BOSS, HIDDEN, DEAD] = [2, 2 ** 31, 8];
const ranges = [{ radius: 1000, any: BOSS, none: DEAD }];

function createLair() {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const category = [HIDDEN, BOSS, BOSS + HIDDEN, BOSS + DEAD, HIDDEN];
  const [hero, boss, hiddenBoss, , friend] = units.spawnMany({ x: [0, 500, 600, 700, 5000], y: 0, category });
  return { world, units, hero, boss, hiddenBoss, friend };
}

describe.each(READERS)('read by %s', (reader) => {
  test("the observer's none holds for its ranges, but not for follow and always", async () => {
    const { world, units, hero, boss, hiddenBoss, friend } = createLair();
    const options = { follow: hero, radius: 95, none: HIDDEN, ranges, always: [friend] };
    const { observer, look, reset } = await watch(reader, world, options);
    expect(await look()).toEqual([hero, boss, friend]);
    observer.configure({ none: undefined });
    expect(await look()).toEqual([hero, boss, hiddenBoss, friend]);
    observer.configure({ none: HIDDEN });
    reset();
    expect(await look()).toEqual([hero, boss, friend]);
    observer.configure({ ranges: [{ radius: 650 }] });
    units.set(boss, 'category', BOSS + HIDDEN);
    expect(await look()).toEqual([hero, friend]);
  });

  test('it holds for the ranges of a box, and when it is a getter', async () => {
    const { world, boss } = createLair();
    class Options {
      box = [-5, -5, 5, 5];
      ranges = ranges;
      get none() {
        return HIDDEN;
      }
    }
    expect(await (await watch(reader, world, new Options())).look()).toEqual([boss]);
  });
});
