import { expect, test } from 'vitest';
import { Shell } from './support.js';

const PLAYER = { shape: 'circle', fields: { friend: 'entity' } } as const;
const toCsv = (rows: object[], delimiter = ',') =>
  [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join(delimiter)).join('\n');
const WRITERS: Record<string, (rows: object[]) => string> = {
  csv: toCsv,
  tsv: (rows) => toCsv(rows, '\t'),
  jsonl: (rows) => rows.map((row) => JSON.stringify(row)).join('\n'),
  json: (rows) => JSON.stringify(rows),
  geojson: (rows) =>
    JSON.stringify({
      type: 'FeatureCollection',
      features: rows.map((properties) => ({
        type: 'Feature',
        geometry: { type: 'Point', coordinates: [1, 2] },
        properties,
      })),
    }),
};
const rocks = (count: number, firstId = 1) =>
  Array.from({ length: count }, (_, row) => ({ id: firstId + row, x: (row * 7919) % 10_007, y: row }));

/** Players 1 and 2 are logged out, and player 3 is online. */
async function shellWithWorld() {
  const shell = new Shell();
  await shell.create('world', (world) => {
    const players = world.table('player', PLAYER);
    players.spawnMany({ x: [1, 2, 3], y: 0, friend: [2, 3, 1] });
    for (const id of [1, 2]) {
      world.meta.set(`character/${id}`, players.get(id));
      world.despawn(id);
    }
  });
  return shell;
}

test.for(Object.keys(WRITERS))("a rock in a %s file does not take a logged-out character's id", async (format) => {
  const shell = await shellWithWorld();
  const before = await shell.read('world');
  shell.write(`rock.${format}`, WRITERS[format](rocks(2)));
  expect(await shell.fail(`import world rock.${format}`)).toMatch(/column 'id'.*issued the id 1.*--new-ids/);
  expect(await shell.read('world')).toEqual(before);
  await shell.succeed(`import world rock.${format} --new-ids`);
  expect((await shell.read('world')).entities.rock).toMatchObject([
    { id: 4, source_id: 1 },
    { id: 5, source_id: 2 },
  ]);
});

test('nor in a file that is larger than --memory', async () => {
  const shell = await shellWithWorld();
  const before = await shell.read('world');
  shell.write('rock.csv', toCsv([...rocks(12_000, 4), ...rocks(1, 2)]));
  expect(await shell.fail('import world rock.csv --memory 1')).toContain("line 12002, column 'id'");
  expect(await shell.read('world')).toEqual(before);
});

test('ids that the world never issued are kept, and others only with --keep-ids', async () => {
  const shell = await shellWithWorld();
  shell.write('rock.csv', toCsv(rocks(1, 4)));
  await shell.succeed('import world rock.csv');
  shell.write('rock.csv', toCsv(rocks(1, 2)));
  await shell.succeed('import world rock.csv --keep-ids');
  expect((await shell.read('world')).entities.rock).toMatchObject([{ id: 2 }, { id: 4 }]);
});

test.for([
  [256, 1, ' --new-ids'],
  [1, 1, ' --new-ids'],
  [256, 0, ''],
] as const)(
  'with %i MiB and ids from %i, entity fields follow rows to their new ids',
  async ([memory, firstId, flag]) => {
    const shell = await shellWithWorld();
    const rows = rocks(12_000, firstId).map((rock) => ({ ...rock, next: (rock.id * 31) % 12_000, owner: 50_000 }));
    shell.write('rock.csv', toCsv(rows.map((row) => ({ ...row, next: row.next || '' }))));
    await shell.succeed(`import world rock.csv --types next=entity,owner=entity --memory ${memory}${flag}`);
    const imported = (await shell.read('world')).entities.rock;
    const fileIds = new Map(imported.map((rock) => [rock?.id, rock?.source_id])).set(0, 0);
    const asInFile = imported.map((rock) => ({ ...rock, id: rock?.source_id, next: fileIds.get(rock?.next) }));
    expect(imported[0]?.id).toBe(4);
    expect(asInFile).toMatchObject(rows);
  },
);

test('a reference to an id that several rows have is refused', async () => {
  const shell = await shellWithWorld();
  shell.write('rock.csv', 'id,x,y,next\n7,0,0,0\n7,1,1,0\n8,2,2,7\n');
  expect(await shell.fail('import world rock.csv --types next=entity')).toContain("line 4, column 'next'");
});

test("with --new-ids, an export's references to entities that it does not hold name nobody", async () => {
  const shell = await shellWithWorld();
  await shell.create('world', (world) => world.table('player', PLAYER).spawn({ x: 0, y: 0, friend: 3 }));
  await shell.succeed('export world all.csv');
  expect(await shell.fail('import world all.csv --new-ids')).toContain('--skip-meta');
  expect(await shell.succeed('import world all.csv --new-ids --skip-meta')).toContain('became 0: 1');
  expect((await shell.read('world')).entities.player.slice(2)).toMatchObject([
    { id: 5, source_id: 3, friend: 0 },
    { id: 6, source_id: 4, friend: 5 },
  ]);
});

test('meta is not merged unasked into a world that has issued ids', async () => {
  const shell = await shellWithWorld();
  await shell.succeed('export world all.csv');
  await shell.create('other', (world) => world.table('rock', { shape: 'circle' }).spawn({ x: 0, y: 0 }));
  expect(await shell.fail('import other all.csv')).toContain('its meta may hold ids');
});

test('a row that is added to an export with no id gets a new one, and a bad id is refused', async () => {
  const shell = await shellWithWorld();
  const text = await shell.succeed('export world --table player');
  shell.write('good.csv', `${text}player,,7,7,0,1,3,\n`);
  await shell.succeed('import copy good.csv');
  expect((await shell.read('copy')).entities.player).toMatchObject([
    { id: 3, friend: 1 },
    { id: 4, friend: 3 },
  ]);
  shell.write('bad.csv', `${text}player,new,7,7,0,1,3,\n`);
  expect(await shell.fail('import bad bad.csv')).toContain('every id must be');
  shell.write('bad.csv', `${text}player,9,7,7,0,,3,\n`);
  expect(await shell.fail('import bad bad.csv')).toContain('every category must be');
});
