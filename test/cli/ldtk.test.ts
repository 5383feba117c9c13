import { expect, test } from 'vitest';
import { boxesOf, importFiles, placesIn, Shell } from './support.js';

const field = (__identifier: string, __type: string, __value: unknown) => ({ __identifier, __type, __value });

const CHEST = {
  iid: 'a-1',
  __identifier: 'Chest',
  __tags: ['loot', 'solid'],
  __pivot: [0.5, 1],
  px: [40, 32],
  width: 16,
  height: 8,
  fieldInstances: [
    field('gold', 'Int', 5),
    field('mass', 'Float', 2),
    field('locked', 'Bool', true),
    field('note', 'String', null),
    field('type', 'LocalEnum.Kind', 'Oak'),
    field('key', 'EntityRef', { entityIid: 'b-2', levelIid: 'c' }),
    field('path', 'Array<Point>', [{ cx: 1, cy: 2 }]),
  ],
};

function level(identifier: string, worldX: number, worldY: number, entityInstances: object[] = [CHEST]) {
  const layerInstances = [{ __identifier: 'Items', __pxTotalOffsetX: 1, __pxTotalOffsetY: 2, entityInstances }];
  return { identifier, worldX, worldY, pxWid: 300, pxHei: 200, layerInstances };
}

const project = (members: object) => ({ jsonVersion: '1.5.3', levels: [], ...members });

test('an entity becomes a box in the world, with fields of the declared types', async () => {
  const levels = [
    level('Hall', 1000, -500),
    { ...level('Cave', 0, 0), layerInstances: null, externalRelPath: 'a/Cave.ldtkl' },
  ];
  const { things, fields } = await importFiles({ 'a.ldtk': project({ levels }), 'a/Cave.ldtkl': level('Cave', 0, 0) });
  expect(boxesOf(things)).toEqual([
    [1033, -474, 1049, -466],
    [33, 26, 49, 34],
  ]);
  expect(things[0]).toMatchObject({ level: 'Hall', layer: 'Items', iid: 'a-1', type: 'Chest', tags: 'loot,solid' });
  expect(things[1]).toMatchObject({ gold: 5, locked: true, source_type: 'Oak', key: 'b-2', path: '[{"cx":1,"cy":2}]' });
  expect(fields).toMatchObject({ gold: 'i32', mass: 'f64', note: 'string' });
});

test('the levels of a linear world lie edge to edge', async () => {
  const levels = [level('One', -1, -1), level('Two', -1, -1)];
  const worlds = ['LinearHorizontal', 'LinearVertical'].map((name) => ({
    identifier: name,
    worldLayout: name,
    levels,
  }));
  const { things, said } = await importFiles({ 'a.json': project({ worlds }) });
  expect(things).toMatchObject([
    { world: 'LinearHorizontal', minX: 33, minY: 26 },
    { world: 'LinearHorizontal', minX: 333, minY: 26 },
    { world: 'LinearVertical', minX: 33, minY: 26 },
    { world: 'LinearVertical', minX: 33, minY: 226 },
  ]);
  expect(said).toContain('--space-from world');
});

test.for([
  [
    'Level',
    [
      ['Hall', 33, 26],
      ['Cave', 33, 26],
    ],
  ],
  [
    'world',
    [
      ['Up', 1033, 26],
      ['Down', 33, 526],
    ],
  ],
])('--space-from %s makes a space of each, with its own coordinates', async ([column, expected]) => {
  const worlds = [
    { identifier: 'Up', levels: [level('Hall', 1000, 0)] },
    { identifier: 'Down', levels: [level('Cave', 0, 500)] },
  ];
  const { shell } = await importFiles({ 'a.ldtk': project({ worlds }) }, `--space-from ${column}`);
  expect(await placesIn(shell)).toEqual(expected);
});

test('a level by itself has its own coordinates', async () => {
  expect(boxesOf((await importFiles({ 'a.ldtkl': level('Hall', 1000, 0) })).things)).toEqual([[33, 26, 49, 34]]);
});

test('a bad entity is named by its level', async () => {
  const shell = new Shell();
  shell.write('a.ldtk', JSON.stringify(project({ levels: [level('Hall', 0, 0, [CHEST, { ...CHEST, width: '3' }])] })));
  expect(await shell.fail('import world a.ldtk')).toContain("object 2, in the level Hall: width cannot be '3'");
});
