import type { World } from 'hinterland';
import { expect, test } from 'vitest';
import { Shell } from './support.js';

const CSV = 'Map,x,y\ncave,1,1\n,2,2\n=town,1,1\ncave,3,3\n';

/** For each space, the x of its entities. */
const contentsOf = (world: World) =>
  Object.fromEntries(
    world.spaces.map((space) => {
      const ids = world.query({ space }).box(-Infinity, -Infinity, Infinity, Infinity).toArray();
      return [space.name, ids.map((id) => world.tableOf(id)?.get(id, 'x'))];
    }),
  );

async function shellWithMaps() {
  const shell = new Shell();
  shell.write('npc.csv', CSV);
  await shell.succeed('import world npc.csv --space-from map');
  return shell;
}

test('--space-from and --space put rows into spaces, and query looks in one', async () => {
  const shell = await shellWithMaps();
  shell.write('more.csv', 'x,y\n9,9\n');
  await shell.succeed('import world more.csv --space cave');
  await shell.create('world', (world) => {
    expect(contentsOf(world)).toEqual({ main: [2], cave: [1, 3, 9], '=town': [1] });
    expect(world.tables[0].schema.fields).toEqual({});
  });
  expect(await shell.succeed('query world box 0 0 5 5 --space cave --count')).toMatch(/^2\b/);
  expect(await shell.succeed('stats world')).toMatch(/cave +3/);
});

test('new ids follow the order of the rows, whatever their spaces', async () => {
  const shell = await shellWithMaps();
  await shell.succeed('import world npc.csv --space-from map');
  const { entities, nextId } = await shell.read('world');
  const xById = Object.fromEntries(entities.npc.map((npc) => [npc?.id, npc?.x]));
  expect(xById).toEqual({ 1: 1, 2: 2, 3: 1, 4: 3, 5: 1, 6: 2, 7: 1, 8: 3 });
  expect(nextId).toBe(9);
});

test('an import names its spaces, and a query with no hits names the one that it searched', async () => {
  const shell = new Shell();
  shell.write('npc.csv', CSV);
  expect(await shell.succeed('import world npc.csv --space cave')).toContain("1 space: 'cave'\n");
  expect(await shell.succeed('query world nearest 0 0')).toBe("0 hits in the space 'main'; see --space\n");
  expect(await shell.succeed('import world npc.csv --space-from map')).toContain("3 spaces: 'main', 'cave', '=town'\n");
});

test('an import points out spaces whose names look alike', async () => {
  const shell = new Shell();
  shell.write('npc.csv', 'map,x,y\ncave,1,1\ntown,2,2\nCAVE,3,3\ncaf\u00e9,4,4\ncafe\u0301,5,5\n');
  const said = await shell.succeed('import world npc.csv --space-from map');
  expect(said).toContain("separate spaces: 'cave', 'CAVE', 'caf\u00e9', 'cafe\u0301'\n");
});

test('--skip-bad-rows leaves out a row whose space has a bad name, and makes no space for a bad row', async () => {
  const shell = new Shell();
  shell.write('npc.csv', `map,x,y\ncave,1,1\n${'a'.repeat(201)},2,2\ntypo,abc,3\ncave,4,4\n`);
  expect(await shell.succeed('import world npc.csv --space-from map --skip-bad-rows')).toContain('Skipped 2 bad rows');
  await shell.create('world', (world) => expect(contentsOf(world)).toEqual({ main: [], cave: [1, 4] }));
});

test.for(['csv', 'jsonl'])(
  'an export as %s keeps spaces, empty ones too, and what is parked in them',
  async (format) => {
    const shell = await shellWithMaps();
    await shell.create('world', (world) => {
      world.space('empty');
      world.park(
        world
          .query({ space: world.space('cave') })
          .nearest(3, 3)
          .toArray()[0],
      );
    });
    await shell.succeed(`export world all.${format}`);
    await shell.succeed(`import copy all.${format}`);
    await shell.create('copy', (world) => {
      expect([...world.tables[0]].filter((id) => world.unpark(id))).toHaveLength(1);
      expect(contentsOf(world)).toEqual({ main: [2], cave: [1, 3], '=town': [1], empty: [] });
    });

    await shell.succeed(`export world cave.${format} --space cave`);
    await shell.succeed(`import instance cave.${format} --space copy`);
    await shell.create('instance', (world) => expect(contentsOf(world)).toEqual({ main: [], copy: [1] }));
  },
);

test('a missing column or space is refused by name', async () => {
  const shell = await shellWithMaps();
  await shell.succeed('export world all.csv');
  expect(await shell.fail('import other npc.csv --space-from zone')).toMatch(/zone.*no such column/);
  expect(await shell.fail('import other all.csv --space cave')).toMatch(/several spaces/);
  expect(await shell.fail('query world nearest 0 0 --space moon')).toMatch(/moon/);
});
