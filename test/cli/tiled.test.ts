import { expect, test } from 'vitest';
import { boxesOf, importFiles, importNew, placesIn, Shell, tiled } from './support.js';

const tmx = (inside: string, attributes = 'orientation="orthogonal"') =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<map version="1.10" ${attributes}>${inside}</map>`;
const xmlProperties = (values: Record<string, number>) =>
  `<properties>${Object.entries(values)
    .map(([name, value]) => `<property name="${name}" type="int" value="${value}"/>`)
    .join('')}</properties>`;
const near = (box: number[]) => box.map((edge) => expect.closeTo(edge, 9));

test("a Tiled object's box follows its anchor, its outline and its rotation", async () => {
  const at = { x: 100, y: 200, width: 40, height: 10 };
  const objects = [
    at,
    { ...at, rotation: 90 },
    { ...at, gid: 3 },
    { ...at, gid: 3, rotation: 90 },
    { ...at, gid: 2 ** 31 + 50 },
    { ...at, ellipse: true, rotation: -90 },
    { x: 100, y: 200, point: true },
    {
      x: 100,
      y: 200,
      rotation: 180,
      polygon: [
        { x: 0, y: 0 },
        { x: 30, y: -5 },
        { x: 10, y: 20 },
      ],
    },
    { x: 0, y: 0, width: 10, height: 10, ellipse: true, rotation: 45 },
  ];
  const tilesets = [{ firstgid: 1 }, { firstgid: 50, objectalignment: 'center' }];
  const { entities } = await importNew('map.tmj', tiled(objects, { tilesets }));
  expect(boxesOf(entities.map)).toEqual([
    [100, 200, 140, 210],
    [90, 200, 100, 240],
    [100, 190, 140, 200],
    [100, 200, 110, 240],
    [80, 195, 120, 205],
    [100, 160, 110, 200],
    [100, 200, 100, 200],
    [70, 180, 100, 205],
    [-5, Math.sqrt(50) - 5, 5, Math.sqrt(50) + 5].map((edge) => expect.closeTo(edge, 9)),
  ]);
});

test('the offsets of Tiled groups add up, and properties become fields', async () => {
  const properties = [
    { name: 'gold', type: 'int', value: 5 },
    { name: 'name', type: 'string', value: 'own' },
  ];
  const loot = {
    name: 'loot',
    offsetx: 1,
    offsety: 2,
    objects: [{ id: 8, name: 'chest', class: 'box', x: 0, y: 0, properties }],
  };
  const layers = [
    { name: 'ground', data: [1] },
    { name: 'cave', offsetx: 100, layers: [{ name: 'deep', offsety: 50, layers: [loot] }] },
  ];
  const { entities } = await importNew('map.json', JSON.stringify({ layers }));
  expect(entities.map).toMatchObject([
    {
      minX: 101,
      minY: 52,
      tiledId: 8,
      layer: 'cave/deep/loot',
      name: 'chest',
      type: 'box',
      gold: 5,
      source_name: 'own',
    },
  ]);
});

test.for([
  ['a.tsx', '<?xml version="1.0"?>\n<tileset name="a > b" objectalignment="center">\n</tileset>', [80, 195, 120, 205]],
  ['a.tsx', '<?xml version="1.0"?>\n<tileset name="a"/>', [100, 190, 140, 200]],
  ['a.tsj', '{"type":"tileset","objectalignment":"topleft"}', [100, 200, 140, 210]],
] as const)('the anchor of a tile object comes from the external tileset %s', async ([source, content, box]) => {
  const shell = new Shell();
  const tilesets = [
    { firstgid: 1, source },
    { firstgid: 9, source: 'unused.tsx' },
  ];
  shell.write('map.tmj', tiled([{ x: 100, y: 200, width: 40, height: 10, gid: 3 }], { tilesets }));
  shell.write(source, content);
  await shell.succeed('import world map.tmj');
  expect(boxesOf((await shell.read('world')).entities.map)).toEqual([box]);
});

test('XML gives what JSON does', async () => {
  const xml = tmx(`<layer name="ground"><data encoding="csv">1,2</data></layer>
    <group name="cave" offsetx="5"><objectgroup name="R&amp;D" offsety="-1.5">
      <object id="1" name="007" class="door" x="1" y="2" width="30" height="10" rotation="90"><capsule/><properties>
        <property name="code" value="12"/><property name="open" type="bool" value="true"/>
        <property name="to" type="object" value="2"/><property name="speech">one\ntwo</property>
        <property name="lock" type="class"><properties><property name="pins" type="float" value="1.5"/></properties></property>
        <property name="keys" type="list"><item type="int" value="3"/></property>
      </properties></object>
      <object id="2"><polyline points="0,0 -4,2.5"/></object>
    </objectgroup></group>`);
  const properties = [
    { name: 'code', type: 'string', value: '12' },
    { name: 'open', type: 'bool', value: true },
    { name: 'to', type: 'object', value: 2 },
    { name: 'speech', type: 'string', value: 'one\ntwo' },
    { name: 'lock', type: 'class', value: { pins: 1.5 } },
    { name: 'keys', type: 'list', value: [{ type: 'int', value: 3 }] },
  ];
  const objects = [
    { id: 1, name: '007', type: 'door', x: 1, y: 2, width: 30, height: 10, rotation: 90, capsule: true, properties },
    {
      id: 2,
      x: 0,
      y: 0,
      polyline: [
        { x: 0, y: 0 },
        { x: -4, y: 2.5 },
      ],
    },
  ];
  const layers = [{ name: 'cave', offsetx: 5, layers: [{ name: 'R&D', offsety: -1.5, objects }] }];
  const { things } = await importFiles({ 'map.xml': xml });
  expect(things).toEqual((await importFiles({ 'map.tmj': { layers } })).things);
  expect(things).toMatchObject([
    { minX: -4, maxY: 30.5, layer: 'cave/R&D', name: '007', code: '12', open: true, lock: '{"pins":1.5}' },
    { minX: 1, minY: -1.5, maxX: 5, maxY: 1 },
  ]);
});

test('an object overrides its template, which overrides its tile, which overrides its class', async () => {
  const members = ['a', 'b', 'c', 'd'].map((name) => ({ name, type: 'int', value: 1 }));
  const { things, said } = await importFiles({
    'maps/map.tmx': tmx(`<tileset firstgid="10" source="../art/set.tsx"/><objectgroup>
      <object template="../parts/chest.tx" x="100" y="100">${xmlProperties({ d: 4 })}</object>
      <object template="../parts/chest.tx" name="big" type="other" x="100" y="100" width="8" height="6" rotation="0"/>
      <object gid="${2 ** 31 + 12}" x="0" y="0"/>
      <object template="../parts/pond.tj" x="0" y="0"/>
    </objectgroup>`),
    'parts/chest.tx': `<template><tileset firstgid="1" source="../art/set.tsx"/>
      <object name="small" gid="3" width="4" height="2" rotation="180">${xmlProperties({ c: 3, d: 3 })}</object></template>`,
    'parts/pond.tj': {
      object: { ellipse: true, width: 6, height: 4, properties: [{ name: 'sound', type: 'file', value: 'drip.ogg' }] },
    },
    'art/set.tsx': `<tileset tilewidth="16" tileheight="16">
      <tile id="2" type="chest">${xmlProperties({ b: 2, c: 2, d: 2 })}<image width="5" height="7"/></tile></tileset>`,
    'game.tiled-project': { folders: ['maps'], propertyTypes: [{ name: 'chest', type: 'class', members }] },
    'maps/other.tiled-project': { folders: ['elsewhere'] },
  });
  expect(things).toMatchObject([
    { name: 'small', type: 'chest', gid: 12, a: 1, b: 2, c: 3, d: 4 },
    { name: 'big', type: 'other', gid: 12, a: 0, b: 2, c: 3, d: 3 },
    { name: '', type: 'chest', gid: 2 ** 31 + 12, a: 1, b: 2, c: 2, d: 2 },
    { gid: 0, sound: '../parts/drip.ogg' },
  ]);
  expect(boxesOf(things)).toEqual([
    [96, 100, 100, 102],
    [100, 94, 108, 100],
    [0, -7, 5, 0],
    [0, 0, 6, 4],
  ]);
  expect(said).toContain('game.tiled-project');
});

test('a value of a class gets its defaults, and older files are understood', async () => {
  const member = (name: string, propertyType: string, value: object) => ({ name, type: 'class', propertyType, value });
  const properties = [{ name: 'gear', type: 'class', propertytype: 'Gear', value: { size: { h: 9 } } }];
  const tilesets = [{ firstgid: 1, tiles: { 0: { type: 'Old' } }, tileproperties: { 0: { weight: 2 } } }];
  const { things } = await importFiles({
    'map.tmj': tiled([{ x: 0, y: 0, gid: 1, properties }], { tilesets }),
    'types.xml':
      '<objecttypes><objecttype name="Old"><property name="hp" type="int" default="7"/></objecttype></objecttypes>',
    'a.tiled-project': {
      folders: ['.'],
      objectTypesFile: 'types.xml',
      propertyTypes: [
        { name: 'Gear', members: [member('size', 'Size', { w: 5 })] },
        { name: 'Size', members: ['w', 'h', 'd'].map((name) => ({ name, type: 'int', value: 1 })) },
      ],
    },
  });
  expect(things).toMatchObject([{ type: 'Old', hp: 7, weight: 2, gear: '{"size":{"w":5,"h":9,"d":1}}' }]);
});

test("a tileset's drawing offset stretches with the tile, and a capsule keeps its round ends", async () => {
  const tilesets = [{ firstgid: 1, tilewidth: 10, tileheight: 10, tileoffset: { x: 2, y: -3 } }];
  const objects = [
    { x: 0, y: 0, gid: 1, width: 20, height: 30 },
    { x: 0, y: 0, capsule: true, width: 30, height: 10, rotation: 45 },
  ];
  const { things } = await importFiles({ 'map.tmj': tiled(objects, { tilesets }) });
  const diagonal = Math.SQRT1_2;
  expect(boxesOf(things)).toEqual([
    [4, -39, 24, -9],
    near([-5, 10 * diagonal - 5, 20 * diagonal + 5, 30 * diagonal + 5]),
  ]);
});

// On this map, the ground's (x, y) is drawn at (x - y, (x + y) / 2).
test('on an isometric map, what Tiled draws is projected onto the ground', async () => {
  const at = 'x="100" y="200" width="40" height="10"';
  const { things } = await importFiles({
    'map.tmx': tmx(
      `<objectgroup><object ${at}/><object ${at} gid="1"/><object ${at} rotation="90"/><object ${at}><text/></object></objectgroup>
      <objectgroup offsetx="8" offsety="2"><object x="100" y="200"><point/></object></objectgroup>`,
      'orientation="isometric" tilewidth="64" tileheight="32"',
    ),
  });
  expect(boxesOf(things)).toEqual([
    [100, 200, 140, 210],
    [80, 180, 110, 210],
    [87.5, 192.5, 130, 250],
    [100, 180, 130, 210],
    [106, 198, 106, 198],
  ]);
  expect(things[1]).toMatchObject({ anchorX: 100, anchorY: 200 });
});

test('so it is on an oblique map', async () => {
  const map = { orientation: 'oblique', tilewidth: 16, tileheight: 16, skewx: 8 };
  const at = { x: 0, y: 0, width: 10, height: 20 };
  const { things } = await importFiles({ 'map.tmj': tiled([at, { ...at, gid: 1 }], map) });
  expect(boxesOf(things)).toEqual([
    [0, 0, 10, 20],
    [0, -20, 20, 0],
  ]);
});

test('fields have the declared types, so a second map fits the table of the first', async () => {
  const mapOf = (rotation: number, gid: number, value: number) =>
    tiled([{ x: 0, y: 0, rotation, gid, properties: [{ name: 'mass', type: 'float', value }] }]);
  const { shell, fields } = await importFiles({ 'a.tmj': mapOf(0, 1, 1), 'b.tmj': mapOf(1.5, 2 ** 31 + 1, 0.5) });
  expect(fields).toMatchObject({ rotation: 'f64', gid: 'u32', mass: 'f64' });
  await shell.succeed('import world b.tmj --table things');
  expect((await shell.read('world')).entities.things[1]).toMatchObject({ rotation: 1.5, gid: 2 ** 31 + 1, mass: 0.5 });
});

test('a world puts each of its maps in its place', async () => {
  const map = tmx('<objectgroup><object x="1" y="2"/></objectgroup>');
  const { things } = await importFiles({
    'all.world': {
      maps: [{ fileName: 'inside/inn.tmx', x: -50, y: 10 }],
      patterns: [{ regexp: 'land-(\\d+)-(\\d+)\\.tmx', multiplierX: 100, multiplierY: 200, offsetX: 5 }],
    },
    'inside/inn.tmx': map,
    'land-2-3.tmx': map,
  });
  expect(things).toMatchObject([
    { map: 'inside/inn', minX: -49, minY: 12 },
    { map: 'land-2-3', minX: 206, minY: 602 },
  ]);
});

test('maps go into spaces, from a world or one at a time', async () => {
  const objects = '<objectgroup><object x="1" y="2"/></objectgroup>';
  const files = {
    'all.world': { maps: ['inside/inn.tmx', 'Old Town.tmx'].map((fileName) => ({ fileName, x: 500, y: 500 })) },
    'inside/inn.tmx': tmx(objects),
    'Old Town.tmx': tmx(objects, 'orientation="isometric" tilewidth="64" tileheight="32"'),
  };
  const { shell } = await importFiles(files, '--space-from map');
  await shell.succeed('import world inside/inn.tmx --table things --space copy');
  expect(await placesIn(shell)).toEqual(['inside/inn', 'Old Town', 'copy'].map((space) => [space, 1, 2]));
  expect(await shell.fail('import other all.world')).toContain('pass --space-from map');
});

test.for([
  ['a.tmj', 'object 4: y is missing', tiled([{ id: 4, x: 1 }])],
  ['a.tmj', 'it has no objects', tiled([])],
  ['a.tmj', 'chest.tx: the map needs this file', tiled([{ x: 1, y: 2, template: 'chest.tx' }])],
  ['a.tmj', 'a.tmj: it is not a valid Tiled template', tiled([{ x: 1, y: 2, template: 'a.tmj' }])],
  ['a.tmj', 'a.tsx: the map needs', tiled([{ x: 1, y: 2, gid: 1 }], { tilesets: [{ firstgid: 1, source: 'a.tsx' }] })],
  ['a.tmj', 'tileheight or skew is not valid', tiled([], { orientation: 'isometric' })],
  ['a.tmx', "object 4: x cannot be '1,5'", tmx('<objectgroup><object id="4" x="1,5"/></objectgroup>')],
  ['a.tmx', 'it is not valid XML', tmx('<objectgroup>')],
  ['a.tmx', 'it is not valid XML', '<!DOCTYPE map [<!ENTITY a "b">]><map name="&a;"/>'],
  ['a.tmx', 'levels of nesting', tmx('<group>'.repeat(1e5) + '</group>'.repeat(1e5))],
  ['a.tmx', 'more than 5,000,000 tags', tmx('<a/>'.repeat(5e6))],
])('%s is refused: %s', async ([name, message, content]) => {
  const shell = new Shell();
  shell.write(name, content);
  expect(await shell.fail(`import world ${name}`)).toContain(message);
});
