import { openWorld } from 'hinterland/lmdb';
import { expect, test } from 'vitest';
import { ITEM, MEMBER } from '../database/support.js';
import { everything } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { Shell } from './support.js';

const ITEMS = 3000;

async function createMarket(): Promise<Shell> {
  const shell = new Shell();
  await shell.create('world', (world) => {
    const [members, cave] = [world.table('member', MEMBER), world.space('=cave')];
    const [ada] = members.spawnMany({ x: [1, 2], y: 0, name: ['ada', 'bo'], badge: [1, 2] });
    world.park(ada);
    world.park(members.spawn({ x: 3, y: 0, name: 'cy', badge: 3 }, { space: cave }));
    cave.drop();
    world.table('item', ITEM).spawnMany({ owner: times(ITEMS, (n) => 1 + (n % 3)), kind: 'gem', x: 7 });
  });
  return shell;
}

test.for([
  ['all.csv', ''],
  ['all.jsonl', ' --memory 1'],
])('parked entities, items and look-ups survive an export to %s', async ([file, options]) => {
  const shell = await createMarket();
  await shell.succeed(`export world ${file}`);
  await shell.succeed(`import copy ${file}${options}`);
  expect(await shell.read('copy')).toEqual(await shell.read('world'));
  const [copy, original] = await Promise.all(['copy', 'world'].map((name) => openWorld(shell.path(name))));
  expect([copy.hash(), everything(copy)]).toEqual([original.hash(), [2]]);
  expect(copy.table('item', ITEM).findAll('owner', 3)).toHaveLength(ITEMS / 3);
  await Promise.all([copy.close(), original.close()]);
  expect((await shell.json('stats copy')).clusterFill).toBeLessThanOrEqual(1);
  expect(await shell.succeed('get copy ada')).toContain('ada');
});

test.for(['items.csv', 'items.jsonl'])('%s, which has no geometry at all, imports', async (file) => {
  const shell = await createMarket();
  await shell.succeed(`export world ${file} --table item`);
  await shell.succeed(`import copy ${file}`);
  expect((await shell.read('copy')).entities.item).toEqual((await shell.read('world')).entities.item);
});

test('a file that names its table fills one with no position, and a bad row changes nothing', async () => {
  const shell = await createMarket();
  shell.write('item.csv', '$table,kind,owner\nitem,sword,2\n');
  await shell.succeed('import world item.csv');
  const before = await shell.read('world');
  expect(before.entities.item.at(-1)).toMatchObject({ kind: 'sword', owner: 2 });
  shell.write('member.csv', 'x,y,name,badge\n0,0,di,4\n0,0,ada,5\n');
  expect(await shell.fail('import world member.csv')).toMatch(/line 3.*unique/);
  shell.write('item.csv', '$table,kind,$parked\nitem,sword,main\n');
  expect(await shell.fail('import world item.csv')).toMatch(/line 2.*\$parked/);
  expect((await shell.read('world')).entities).toEqual(before.entities);
});
