import { openWorld } from 'hinterland/lmdb';
import { expect, test } from 'vitest';
import { importFiles, Shell, tiled } from './support.js';

async function importSkipping(name: string, content: string, options = '') {
  const { said, things, fields } = await importFiles({ [name]: content }, `--skip-bad-rows --json ${options}`);
  const { skipped, rows, tables } = JSON.parse(said);
  expect([rows, tables[0].rows]).toEqual([things.length, things.length]);
  return { things, fields, places: skipped.map(({ place }: { place: number }) => place) };
}

test('each bad row of a CSV file is listed once, and has no effect on the types', async () => {
  const bad = ['a,1,oops,1,many,1', 'a,1', 'a,1,2,-3,1,1', 'a,1,2,1,1,300', 'a,1e300,2,1,1,1', 'a,1,2,1,1,1,1'];
  const lines = Array.from({ length: 20_000 }, (_, at) => (at % 3001 === 5 ? bad[at % 6] : `${at},${at},2,1,7,8`));
  // The name is a number until the last good row, so the file is read twice.
  const csv = ['name,x,y,radius,hp,level', ...lines, 'last,1,2,1,7,8', 'Total,9,9,9,9,9'].join('\n');
  const { things, fields, places } = await importSkipping('a.csv', csv, '--types level=u8');
  expect(places).toEqual([...lines.flatMap((line, at) => (bad.includes(line) ? [at + 2] : [])), 20_003]);
  const good = lines.filter((line) => !bad.includes(line)).map((line) => line.split(',')[0]);
  expect(things.map((thing) => thing?.name)).toEqual([...good, 'last']);
  expect(fields).toEqual({ name: 'string', hp: 'i32', level: 'u8' });
});

const POINT = '{"type":"Feature","geometry":{"type":"Point","coordinates":[1,2]}}';

test.for<[string, string, number[]]>([
  ['a.jsonl', '{"x":\n{"x":1,"y":2}\n[3]\n{"x":1}', [1, 3, 4]],
  ['a.json', '[{"x":1,"y":2},{"x":1 "y":2},null]', [2, 3]],
  ['a.geojson', `{"features":[${POINT.replace('2', '"north"')},${POINT}]}`, [1]],
  [
    'a.tmj',
    tiled([
      { id: 7, x: 1 },
      { id: 8, x: 1, y: 2 },
    ]),
    [7],
  ],
])('the good row of %s is imported', async ([name, content, expected]) => {
  const { things, places } = await importSkipping(name, content);
  expect([things.length, places]).toEqual([1, expected]);
});

test('a row with a bad space is skipped, and a skipped row makes no space', async () => {
  const csv = `x,y,radius,map\n1,2,0,inn\n1,2,0,${'n'.repeat(5000)}\n1,2,-1,cave\n`;
  const { said, shell } = await importFiles({ 'a.csv': csv }, '--skip-bad-rows --space-from map');
  expect(said).toContain('Skipped 2 bad rows');
  const world = await openWorld(shell.path('world'), { readOnly: true });
  expect(world.spaces.map(({ name }) => name)).toEqual(['main', 'inn']);
  await world.close();
});

test('the report gives the reason for each row', async () => {
  const { said } = await importFiles({ 'a.csv': 'x,y\n1,2\n3,abc\n' }, '--skip-bad-rows');
  expect(said).toContain("Skipped 1 bad row:\n  a.csv: line 3, column 'y': 'abc' is not a number\n");
});

test.for([
  ['it has no good rows', 'x,y\n1,a\n'],
  ['is ambiguous', 'x;y\n1.530;2\nnote;3\n'],
  ['a quoted cell is not closed', 'x,y,name\n1,2,a\n1,2,"b\n3,4,c\n'],
  ['more than 100,000 bad rows', `x,y\n1,2\n${'1\n'.repeat(100_001)}`],
])('a file is still refused if %s', async ([message, content]) => {
  const shell = new Shell();
  shell.write('a.csv', content);
  expect(await shell.fail('import world a.csv --skip-bad-rows')).toContain(message);
});
