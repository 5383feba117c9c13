import { expect, test } from 'vitest';
import { importNew, Shell } from './support.js';

const boxesOf = (entities: (Record<string, unknown> | undefined)[]) =>
  entities.map((entity) => [entity?.minX, entity?.minY, entity?.maxX, entity?.maxY]);

const tiled = (objects: object[], map = {}) => JSON.stringify({ ...map, layers: [{ name: 'things', objects }] });

test('JSON Lines may nest a position and differ in their keys, and their strings stay strings', async () => {
  const lines = '{"position":{"x":1,"y":2},"code":"12"}\r\n\r\n{"tags":["a"],"position":{"y":4,"x":3},"hp":7}';
  expect((await importNew('a.jsonl', lines)).entities.a).toEqual([
    { id: 1, x: 1, y: 2, radius: 0, category: 1, code: '12', tags: '', hp: 0 },
    { id: 2, x: 3, y: 4, radius: 0, category: 1, code: '', tags: '["a"]', hp: 7 },
  ]);
});

test('a JSON array of objects is read as rows', async () => {
  expect((await importNew('a.json', '[{"x":1,"y":2,"ok":true}]')).entities.a).toMatchObject([{ x: 1, y: 2, ok: true }]);
});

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

test('each GeoJSON feature becomes its bounds, with its properties', async () => {
  const point = { type: 'Point', coordinates: [1, 2, 30] };
  const polygon = {
    type: 'Polygon',
    coordinates: [
      [
        [0, 0],
        [4, -1],
        [3, 5],
        [0, 0],
      ],
    ],
  };
  const collection = { type: 'GeometryCollection', geometries: [polygon, { type: 'Point', coordinates: [-9, 9] }] };
  const features = [point, null, polygon, collection].map((geometry, id) => ({
    type: 'Feature',
    id,
    geometry,
    properties: { minX: 'own' },
  }));
  const { entities, said } = await importNew('a.geojson', JSON.stringify({ type: 'FeatureCollection', features }));
  expect(boxesOf(entities.a)).toEqual([
    [1, 2, 1, 2],
    [0, -1, 4, 5],
    [-9, -1, 4, 9],
  ]);
  expect(entities.a[1]).toMatchObject({ featureId: 2, source_minX: 'own' });
  expect(said).toContain('no geometry were skipped: 1');
});

test.for([
  ['a.jsonl', '{"x":1,"y":2}\n{"x":1,', 'line 2 is not valid JSON'],
  ['a.jsonl', '{"x":1,"y":2}\n{"x":1,"y":null}', "line 2, column 'y': it is empty"],
  ['a.jsonl', '[1,2]', 'line 1 is not a JSON object'],
  ['a.jsonl', '[\n{"x":1,"y":2}\n]', 'it is one JSON array'],
  ['a.json', '{"hello":1}', 'it is not a Tiled map, GeoJSON or an array of objects'],
  ['a.geojson', '{"type":"Point","coordinates":["1",null]}', 'feature 1 has no valid geometry'],
  ['a.geojson', '{"type":"LineString","coordinates":[[1,2],[3]]}', 'feature 1 has no valid geometry'],
  ['a.tmj', tiled([{ id: 4, x: 1 }]), 'object 4 needs numbers for x and y'],
  ['a.tmj', tiled([]), 'it has no objects'],
  ['a.tmx', '<map/>', 'export the map as JSON'],
])('%s holding %s is refused', async ([name, content, message]) => {
  const shell = new Shell();
  shell.write(name, content);
  expect(await shell.fail(`import world ${name}`)).toContain(message);
});

test.for([
  ['a.jsonl', '{"x":1,"y":2,PROPERTIES}'],
  ['a.geojson', '{"type":"Feature","geometry":{"type":"Point","coordinates":[1,2]},"properties":{PROPERTIES}}'],
])('a 64-bit number in %s keeps every digit', async ([name, content]) => {
  const properties = String.raw`"account": 76561198012345679,"round":10000000000000000,"share":0.12345678901234568,"note":"\":76561198012345679"`;
  const { entities } = await importNew(name, content.replace('PROPERTIES', properties));
  expect(entities.a).toMatchObject([
    { account: '76561198012345679', round: 1e16, share: 0.12345678901234568, note: '":76561198012345679' },
  ]);
});

test('a radius that first appears far into JSON Lines is a radius', async () => {
  const lines = `${'{"x":1,"y":2}\n'.repeat(20_000)}{"x":3,"y":4,"radius":5}`;
  const { entities } = await importNew('a.jsonl', lines);
  expect([entities.a[0], entities.a.at(-1)]).toEqual([
    { id: 1, x: 1, y: 2, radius: 0, category: 1 },
    { id: 20_001, x: 3, y: 4, radius: 5, category: 1 },
  ]);
});
