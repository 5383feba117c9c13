import { appendFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { boxesOf, importNew, Shell, tiled } from './support.js';

const FEATURE = '{"type":"Feature","geometry":{"type":"Point","coordinates":[1,2]},"properties":{"hp":3}}';

test('JSON Lines may nest a position and differ in their keys, and their strings stay strings', async () => {
  const lines = '{"position":{"x":1,"y":2},"code":"12"}\r\n\r\n{"tags":["a"],"position":{"y":4,"x":3},"hp":7}';
  expect((await importNew('a.jsonl', lines)).entities.a).toEqual([
    { id: 1, x: 1, y: 2, radius: 0, category: 1, code: '12', tags: '', hp: 0 },
    { id: 2, x: 3, y: 4, radius: 0, category: 1, code: '', tags: '["a"]', hp: 7 },
  ]);
});

test.for(['a.json', 'a.jsonl'])('a JSON array of objects in %s is read as rows', async (name) => {
  expect((await importNew(name, '[{"x":1,"y":2,"ok":true}]')).entities.a).toMatchObject([{ x: 1, y: 2, ok: true }]);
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

test('GeoJSON may have a member named layers', async () => {
  for (const content of [`{"layers":[],"features":[${FEATURE}]}`, FEATURE.replace('{', '{"layers":[{}],')])
    expect((await importNew('a.json', content)).entities.a).toMatchObject([{ minX: 1, hp: 3 }]);
});

test('a feature that crosses longitude 180 gets a box on each side', async () => {
  const geometries = [
    '{"type":"MultiLineString","coordinates":[[[170,45],[180,46]],[[-180,46],[-170,47]],[[160,40],[175,41]]]}',
    '{"type":"MultiPoint","bbox":[177,-20,5,-178,-16,9],"coordinates":[[177,-20,5],[-178,-16,9]]}',
    '{"type":"LineString","coordinates":[[-180,-90],[180,-60]]}',
    '{"type":"MultiPoint","coordinates":[[-180,500],[180,600]]}',
    '{"type":"LineString","coordinates":[[170,1],[-170,2]]}',
  ];
  const lines = geometries.map((geometry, id) => `{"type":"Feature","id":${id},"geometry":${geometry}}`);
  const { entities, said } = await importNew('a.geojsonl', lines.join('\n'));
  expect(boxesOf(entities.a)).toEqual([
    [160, 40, 180, 46],
    [-180, 46, -170, 47],
    [177, -20, 180, -16],
    [-180, -20, -178, -16],
    [-180, -90, 180, -60],
    [-180, 500, 180, 600],
    [-170, 1, 170, 2],
  ]);
  expect(entities.a.map((entity) => entity?.featureId)).toEqual([0, 0, 1, 1, 2, 3, 4]);
  expect(said).toContain('became a box on each side: 2');
});

test.for([
  ['a.jsonl', '{"x":1,"y":2}\n{"x":1,', 'line 2 is not valid JSON'],
  ['a.jsonl', '{"x":1,"y":2}\n{"x":1,"y":null}', "line 2, column 'y': it is empty"],
  ['a.jsonl', '[1,2]', 'line 1 is not a JSON object'],
  ['a.json', '{"hello":1}', 'it is not a Tiled map, an LDtk project, GeoJSON or an array of objects'],
  ['a.geojson', '{"type":"Point","coordinates":["1",null]}', 'feature 1 has no valid geometry'],
  ['a.geojson', '{"type":"LineString","coordinates":[[1,2],[3]]}', 'feature 1 has no valid geometry'],
  ['a.json', '[]', 'it has no objects'],
  ['a.json', '[{"x":1,"y":2},]', 'an extra comma after 1 object'],
  ['a.json', '[{"x":1,"y":2} {"x":1,"y":2}]', 'object 1 is not valid JSON'],
  ['a.json', '[{"x":1,"y":2}}', 'is not valid JSON'],
  ['a.json', '[{"x":1,"y":2}] and so on', 'is not valid JSON'],
  ['a.json', '[{"x":1,"y":2}]\n[{"x":1,"y":2}]', 'more JSON follows its array'],
  ['a.json', '[{"x":1,"y":2},{"x":1,"y":2}', 'it ends inside object 2'],
  ['a.json', '{\n"x":1,"y":2}\n{\n"x":1,"y":2}', 'put each on one line'],
  ['a.jsonl', '{\n"x":1,"y":2}', 'put each on one line'],
  ['a.geojson', `{"features":[${FEATURE}]`, 'the text around its features is not valid JSON'],
  ['a.geojsonl', `${FEATURE}\n\n{"x":1,"y":2}`, 'line 3 has no valid geometry'],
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

test('--columns may name a radius that only a late object has', async () => {
  const objects = `[${'{"x":1,"y":2},'.repeat(20_000)}{"x":3,"y":4,"size":5}]`;
  const { entities } = await importNew('a.json', objects, '--columns radius=size');
  expect(entities.a.at(-1)).toEqual({ id: 20_001, x: 3, y: 4, radius: 5, category: 1 });
});

test('nested keys that would get the same name both keep their values', async () => {
  const { entities } = await importNew('a.jsonl', '{"x":1,"y":2,"a":{"b_c":3},"a_b":{"c":4}}');
  expect(entities.a).toMatchObject([{ a_b_c: 3, a_b: '{"c":4}' }]);
});

test.for([
  ['a.geojsonl', `${FEATURE}\n${FEATURE}\n`],
  ['a.geojsons', `\x1e${FEATURE}\n\x1e${FEATURE}\n`],
  ['a.ndjson', `${FEATURE}\r${FEATURE}\r`],
  ['a.geojson', `${FEATURE}\r\n${FEATURE}`],
  ['a.json', `[${FEATURE},${FEATURE}]`],
  ['a.jsonl', `{"type":"FeatureCollection","features":[${FEATURE},${FEATURE}]}`],
  [
    'a.txt',
    `{"bbox":[1,2,1,2],"meta":{"features":[1]},"features" :\n[${FEATURE},${FEATURE}],"type":"FeatureCollection"}`,
  ],
])('the features in %s are read as GeoJSON', async ([name, content]) => {
  const box = { minX: 1, minY: 2, maxX: 1, maxY: 2, category: 1, hp: 3 };
  expect((await importNew(name, content)).entities.a).toEqual([1, 2].map((id) => ({ id, ...box })));
});

test.for(['a.json', 'a.geojson'])('%s gives what JSON.parse does, wherever the chunks end', async (name) => {
  const marks = ['"', '\\', '],[', '},{', '\\"', 'é😀', '"features":['];
  const notes = Array.from({ length: 3000 }, (_, at) => marks[at % marks.length].repeat(at % 211));
  const features = notes.map((note) => ({ ...JSON.parse(FEATURE), properties: { note } }));
  const root =
    name === 'a.json' ? notes.map((note) => ({ x: 1, y: 2, note })) : { type: 'FeatureCollection', features };
  const { entities } = await importNew(name, JSON.stringify(root, null, 1));
  expect(entities.a.map((entity) => entity?.note)).toEqual(notes);
});

test.for([
  ['a.json', '[', '{"x":1,"y":2,"hp":3}', ']'],
  ['a.geojson', '{"features":[', FEATURE, ']}'],
])('%s may be larger than the heap', async ([name, start, item, end]) => {
  const shell = new Shell();
  shell.write(name, start + Array(20_000).fill(item.padEnd(3000)).join() + end);
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=48');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await shell.json(`import world ${name}`)).toMatchObject({ rows: 20_000 });
});

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
const repeated = (count: number, text: (at: number) => string) => Array.from({ length: count }, (_, at) => text(at));
const withOwnKeys = (value: string) => repeated(20_000, (at) => `{"x":1,"y":2,"k${at}":${value}}`);
const lateZ = [...repeated(20_000, () => '{"x":1,"y":2}'), '{"x":1,"y":2,"z":3}'];

test('JSON may nest 1,000 levels deep, and fill every field of a table', async () => {
  const fields = repeated(239, (at) => `"k${at}":1`).join();
  const { entities } = await importNew('a.jsonl', `{"id":5,"x":1,"y":2,"category":2,${fields},"deep":${nested(999)}}`);
  expect(entities.a).toMatchObject([{ k238: 1, deep: nested(999) }]);
});

test.for([
  ['a.jsonl', "line 20001 has the coordinate 'z', which the first ones lack", lateZ.join('\n')],
  ['a.json', "object 20001 has the coordinate 'z', which the first ones lack", `[${lateZ}]`],
  [
    'a.jsonl',
    "line 249, key 'k248': each distinct key is a field, and the table has more than 240",
    withOwnKeys('1').join('\n'),
  ],
  ['a.json', 'the table has more than 240 fields', `[${withOwnKeys('1')}]`],
  ['a.jsonl', 'more than 16,384 distinct keys', withOwnKeys('null').join('\n')],
  [
    'a.geojson',
    'the table has more than 240 fields',
    `{"features":[${repeated(300, (at) => FEATURE.replace('hp', `k${at}`))}]}`,
  ],
  [
    'a.tmj',
    'the table has more than 240 fields',
    tiled(repeated(300, String).map((key) => ({ x: 1, y: 2, properties: { [key]: 1 } }))),
  ],
  ['a.jsonl', 'line 1 has more than 1,000 levels of nesting', `{"x":1,"y":2,"a":${nested(1000)}}`],
  ['a.json', 'object 1 has more than 1,000 levels of nesting', nested(1e5)],
  [
    'a.geojson',
    'feature 1 has more than 1,000 levels of nesting',
    `{"features":[${FEATURE.replace('[1,2]', nested(1e5))}]}`,
  ],
  ['a.tmj', 'it has more than 1,000 levels of nesting', `${'{"layers":['.repeat(1e4)}${']}'.repeat(1e4)}`],
])('%s is refused: %s', async ([name, message, content]) => {
  const shell = new Shell();
  shell.write(name, content);
  expect(await shell.fail(`import world ${name}`)).toContain(message);
});

test('a line of 600 MB is refused at the limit', async () => {
  const shell = new Shell();
  shell.write('a.jsonl', gzipSync('{"x":1,"y":2}\n{"x":1,"y":2,"note":"'));
  const tenMegabytes = gzipSync('n'.repeat(10e6));
  for (let count = 0; count < 60; count++) appendFileSync(shell.path('a.jsonl'), tenMegabytes);
  expect(await shell.fail('import world a.jsonl')).toContain('line 2 has more than 500,000,000 characters');
});
