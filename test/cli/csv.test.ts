import { existsSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { importNew, Shell } from './support.js';

const CLEAN = 'name,x,y,hp,speed,boss\nWolf,1.5,2.25,10,0.5,true\n"Bär, alt",-1234.75,4000,1200,1.25,false\n';
const ENTITIES = [
  { id: 1, x: 1.5, y: 2.25, radius: 0, category: 1, name: 'Wolf', hp: 10, speed: 0.5, boss: true },
  { id: 2, x: -1234.75, y: 4000, radius: 0, category: 1, name: 'Bär, alt', hp: 1200, speed: 1.25, boss: false },
];
const separated = (separator: string) => CLEAN.replace(/,(?! )/g, separator);
const withHeader = (header: string) => CLEAN.replace(/.*/, header);

test.for<[string, string | Uint8Array, string?]>([
  ['nothing unusual', CLEAN],
  ['a byte-order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
  ['mixed line ends and no last one', CLEAN.replace('\n', '\r\n').trimEnd()],
  ['semicolons and decimal commas', separated(';').replaceAll('.', ',')],
  ['quoted decimal commas', CLEAN.replace(/(-?\d+)\.(\d+)/g, '"$1,$2"')],
  ['tabs, in UTF-16', Buffer.from(`\uFEFF${separated('\t')}`, 'utf16le')],
  ['spaces after the commas', separated(', ')],
  ['spaces and capitals in the header', withHeader(' Name , X,Y ,HP,Speed,BOSS')],
  ['other usual names', withHeader('name,position_x,Position Y (m),hp,speed,boss')],
  ['empty rows', `\n${CLEAN.replaceAll('\n', '\n\n  \n,,,,,\n')}`],
  ['a title above the header', `Spawns of the north; draft, v2\n\n${CLEAN}`],
  ['a title that starts with a quote', `"North" spawns, v2\n${CLEAN}`],
  ['a title whose quote never closes', `"Spawns\n${CLEAN}`],
  ['a quoted title of two lines, padded with another separator', `"Spawns\nof the north";;\n${CLEAN}`],
  ['a separator at the end of each row', CLEAN.replaceAll('\n', ',\n')],
  ['gzip around it', gzipSync(CLEAN)],
  ['a title in brackets', `[draft] <north>\n${CLEAN}`],
  [
    'thousands separators and a named point',
    CLEAN.replace('-1234.75,4000,1200', '"-1,234.75",4 000,"1,200"'),
    '--decimal point',
  ],
  [
    'thousands separators and a named comma',
    separated(';').replaceAll('.', ',').replace('-1234,75;4000;1200', '-1.234,75;4.000;1.200'),
    '--decimal comma',
  ],
  ['a named encoding', Buffer.from(CLEAN, 'latin1'), '--encoding windows-1252'],
  ['named columns', withHeader('name,east,north,hp,speed,boss'), '--columns x=east,y=north'],
  ['y as the up axis', withHeader('name,x,z,hp,speed,boss'), '--up y'],
])('a file with %s gives the same world', async ([, content, options]) => {
  const { entities, schemas } = await importNew('npc.csv', content, options);
  expect(entities).toEqual({ npc: ENTITIES });
  expect(schemas.npc.fields).toEqual({ name: 'string', hp: 'i32', speed: 'f64', boss: 'bool' });
});

test('each column gets a type that loses nothing, and the command says what it did', async () => {
  const csv =
    'x,y,z,zip,serial,big,level,maxHp,count\n1,2,3,007,12345678901234567891,4000000000,3,,5\n4,5,6,12,1,1,n/a,9,6\n';
  const { entities, schemas, said } = await importNew('a.csv', csv, '--table npc');
  const fields = { zip: 'string', serial: 'string', big: 'u32', level: 'string', maxHp: 'i32', source_count: 'i32' };
  expect(schemas.npc).toMatchObject({ shape: 'sphere', fields });
  expect(entities.npc[0]).toMatchObject({ zip: '007', serial: '12345678901234567891', big: 4e9, level: '3', maxHp: 0 });
  expect(said).toContain("'level' is text, since line 3 has 'n/a'");
  expect(said).toContain("The column 'count' became the field 'source_count'");
});

test('a column that turns out to be text far into the file keeps its earlier spelling', async () => {
  const { entities } = await importNew('a.csv', `x,y,code\n${'1,2,1.50\n'.repeat(30_000)}3,4,"two\nlines"\n`);
  expect(entities.a.map((entity) => entity?.code)).toEqual([...Array(30_000).fill('1.50'), 'two\nlines']);
});

test('a column has one decimal mark, even if the coordinates do not show which', async () => {
  const { entities } = await importNew('a.csv', 'x;y;gold;speed\n1;2;12,5;0,5\n3;4;1.234;2\n');
  expect(entities.a).toMatchObject([
    { gold: '12,5', speed: 0.5 },
    { gold: '1.234', speed: 2 },
  ]);
});

test.for(['\r\n', '\r'])('a cell of several lines is the same when lines end in %j', async (end) => {
  const { entities } = await importNew('a.csv', 'x,y,note\n1,2,"a\nb"\n'.replaceAll('\n', end));
  expect(entities.a).toMatchObject([{ note: 'a\nb' }]);
});

test.for([
  ['\r', '\n'],
  ['\r', '\r\n'],
  ['\n', '\r'],
  ['\r\n', '\r'],
])('lines that end in %j may have %j inside a quoted cell', async ([end, inner]) => {
  for (const lines of [
    ['name,x,y', `"a${inner}b",1,2`, 'c,3,4', ''],
    ['x,y,name', `1,2,"a${inner}b"`, '3,4,c'],
  ]) {
    const { entities } = await importNew('a.csv', lines.join(end));
    expect(entities.a).toMatchObject([
      { name: 'a\nb', x: 1, y: 2 },
      { name: 'c', x: 3, y: 4 },
    ]);
  }
});

test.for<[string, string, object, string?]>([
  ['--decimal point', 'x;y;gold\n1.530;20;1.500', { x: 1.53, gold: 1.5 }, '--decimal point'],
  ['--decimal comma', 'x;y;gold\n1.530;20;1.500', { x: 1530, gold: 1500 }, '--decimal comma'],
  ['--decimal point, for commas', 'x;y;gold\n1,530;20;1,500', { x: 1530, gold: 1500 }, '--decimal point'],
  ['another coordinate', 'x;y;gold\n1,530;2,5;1,500', { x: 1.53, gold: 1.5 }],
  [
    'a coordinate far below',
    `x\ty\tgold\n1.530\t2\t1.500\n${'1\t2\t3\n'.repeat(30_000)}1\t0.125\t3`,
    { x: 1.53, gold: 1.5 },
  ],
  ['its own column', 'x;y;gold\n1;2;1,500\n1;2;0,25', { gold: 1.5 }],
  ['text in its column', 'x;y;gold\n1;2;1.500\n1;2;many', { gold: '1.500' }],
  ['--types', 'x;y;gold\n1;2;1.500', { gold: '1.500' }, '--types gold=string'],
  ['commas between the cells', 'x,y,gold\n1.530,20,1.500', { x: 1.53, gold: 1.5 }],
  ['an export', '$table\tx\ty\na\t1.125\t2', { x: 1.125 }],
])('a number such as 1.530 is decided by %s', async ([, content, entity, options]) => {
  expect((await importNew('a.csv', content, options)).entities.a[0]).toMatchObject(entity);
});

test('a header as wide as a spreadsheet is read', async () => {
  const { entities } = await importNew('a.csv', `x,y${','.repeat(16_382)}\n1,2${','.repeat(16_382)}\n`, '--json');
  expect(entities.a).toEqual([{ id: 1, x: 1, y: 2, radius: 0, category: 1 }]);
});

test('a row of an export may be longer than that of another file', async () => {
  const { entities } = await importNew('a.csv', `$table,x,y,note\na,1,2,${'n'.repeat(33e6)}\n`);
  expect(entities.a[0]?.note).toHaveLength(33e6);
});

const names = (count: number, prefix: string) => Array.from({ length: count }, (_, at) => prefix + at).join();

test.for<[string, () => string, string]>([
  ['100,000 columns', () => `x,y,${names(1e5, 'c')}\n1,2,${names(1e5, '')}\n`, 'line 1 has more than 16,384 columns'],
  ['100,000 long names', () => `${names(1e5, 'a_long_name')},x,y\n`, 'line 1 has more than 16,384 columns'],
  ['a name of 2 MB', () => `x,y,${'n'.repeat(2e6)}\n1,2,3\n`, 'no header ends within its first 1,000,000 characters'],
  [
    'an unquoted cell of 40 MB',
    () => `x,y,a\n1,2,${'n'.repeat(40e6)}\n`,
    'line 2: the row has more than 32,000,000 characters',
  ],
  ['an open quote above 40 MB', () => `x,y,a\n1,2,"n\n${'1,2,a\n'.repeat(7e6)}`, 'line 2: a quoted cell is not closed'],
  ['half a million spaces in a name', () => `x,y,a${' '.repeat(5e5)}b\n1,,3\n`, "line 2, column 'y': it is empty"],
  ['a million digits and a letter', () => `x,y\n1,${'1'.repeat(1e6)}a\n`, 'is not a number'],
])('a file with %s is refused for that reason', async ([, content, message]) => {
  const shell = new Shell();
  shell.write('a.csv', content());
  expect(await shell.fail('import world a.csv')).toContain(message);
});

test('with y up, the vertical axis becomes z', async () => {
  const { entities } = await importNew('a.csv', 'minX,minY,minZ,maxX,maxY,maxZ\n1,2,3,4,5,6\n', '--up y');
  expect(entities.a).toEqual([{ id: 1, minX: 1, minY: 3, minZ: 2, maxX: 4, maxY: 6, maxZ: 5, category: 1 }]);
});

test.for<[string, object[], string?]>([
  [
    '9,4\n5,2',
    [
      { id: 5, category: 2 },
      { id: 9, category: 4 },
    ],
  ],
  [
    '9,4\n5,2',
    [
      { id: 1, source_id: 9 },
      { id: 2, source_id: 5 },
    ],
    '--new-ids',
  ],
  [
    '0,4\n1,2',
    [
      { id: 1, source_id: 0 },
      { id: 2, source_id: 1 },
    ],
  ],
  [
    '7,orc\n7,elf',
    [
      { id: 1, source_id: 7, category: 1, source_category: 'orc' },
      { id: 2, source_id: 7 },
    ],
  ],
])('id and category columns of %j are used as such only if they can be', async ([rows, expected, options]) => {
  const { entities } = await importNew('a.csv', `x,y,id,category\n${rows.replace(/^/gm, '0,0,')}`, options);
  expect(entities.a).toMatchObject(expected);
});

test('coordinates in degrees get a cell size that suits them', async () => {
  const rows = Array.from({ length: 20_000 }, (_, row) => `${13 + (row % 200) / 200},${52 + row / 20_000}`);
  const { cellSize } = await importNew('a.csv', `lon,lat\n${rows.join('\n')}`);
  expect(cellSize).toBe(1 / 8);
});

test.for<[string | Uint8Array, string, string?]>([
  ['x,y\n1,2\n\n3,abc\n', "line 4, column 'y': 'abc' is not a number"],
  ['x,y,note\n1,2,"a\nb"\n,4,c\n', "line 4, column 'x': it is empty"],
  ['"North" spawns\n\nx,y\n1,a\n', "line 4, column 'y'"],
  ['"North" spawns\neast,north\n1,2\n', 'among the columns "east", "north"; name them'],
  ['x,y\n1\n', 'the row has 1 cell and the header has 2'],
  ['x,y\n0x10,2\n', "line 2, column 'x': '0x10' is not a number"],
  ['x,y\n1,1e999\n', "line 2, column 'y': '1e999' is not finite"],
  ['x,y\n"1,234",2.5\n', "line 2, column 'x': '1,234' is not a number; remove any thousands separators"],
  ['x;y\n1,5;2\n1.234;2\n', "line 3, column 'x': '1.234' is not a number"],
  [
    'name;x;y;gold\na;1.530;20;1.500\n',
    "line 2, column 'x': '1.530' is ambiguous; pass --decimal point for 1.53, or --decimal comma for 1530",
  ],
  [
    'x;y\n1;2\n3;-1,530\n',
    "line 3, column 'y': '-1,530' is ambiguous; pass --decimal point for -1530, or --decimal comma for -1.53",
  ],
  ['x;y;gold\n1;2;1.500\n', "column 'gold': '1.500' is ambiguous"],
  ['x|y|gold\n1|2|1,500\n', "column 'gold': '1,500' is ambiguous"],
  ['x\ty\tversion\n1.530\t2\t1.2\n', "column 'x': '1.530' is ambiguous"],
  ['x,y\n"1,530",2\n', 'name the decimal mark with --decimal'],
  ['x;y\n1.53;2\n', "'1.53' is not a number\n", '--decimal comma'],
  [
    'Spawns, north, v2, draft, old, new\nx,z,plane,id,name\nsee the wiki, page 2\n1,2,0,7,Rat,big,grey\n3,4,0\n',
    'among the columns "x", "z", "plane", "id", "name"; if x and z',
  ],
  [
    'east,north,name\n1,2,Rat,big,grey\na note, with, many, commas\n3,4,Bat\n',
    'among the columns "east", "north", "name"; name them',
  ],
  ['Rat,1,2\nBat,3,4\n', 'it has no header'],
  ['x y\n1 2\n', 'name its --delimiter'],
  ['x,y,radius\n1,2,-1\n', "line 2, column 'radius': -1 is not a radius"],
  ['minX,minY,maxX,maxY\n5,0,4,1\n', "line 2, column 'maxX': 4 is less than the minimum, 5"],
  ['x,y,hp\n1,2\n', "line 2, column 'hp': the row has 2 cells and the header has 3"],
  ['x,y\n1,5,2,5\n', 'line 2, column 3: the row has 4 cells'],
  ['x,y,name\n1,2,a\n3,4,"b\n5,6,c\n', 'line 3: a quoted cell is not closed'],
  ['x,y,hp\n1,2,300\n', "line 2, column 'hp': '300' does not fit the type u8", '--types hp=u8'],
  ['x,y,n\n1,2,76561198012345679\n', "'76561198012345679' does not fit the type f64", '--types n=f64'],
  ['x,y\n1,2\n1e300,2\n', 'line 3: '],
  ['name,x,y\na,1,2\nb,3,4\nTotal,4,6\n\n', 'line 4 looks like a row of totals'],
  ['name,x,y\na,1,2\nb,3,4\nAverage,2,3\n', 'line 4 looks like a row of totals'],
  ['id,x,y,foe\n0,1,2,1\n1,3,4,0\n', "line 3, column 'foe': 0 could mean no entity", '--types foe=entity'],
  ['x,y,X\n1,2,3\n', "two columns are named 'x'"],
  ['east,north\n1,2\n', 'among the columns "east", "north"; name them'],
  ['x,z\n1,2\n', 'pass --up y'],
  ['x,y\n1,2\n', 'there is no column "size"', '--columns radius=size'],
  ['x,y\n', 'it has no rows'],
  ['', 'it is empty'],
  [Buffer.from('x,y,name\n1,2,Bär\n', 'latin1'), 'it is not utf-8 text'],
])('%j is refused, and no world is left behind', async ([content, message, options = '']) => {
  const shell = new Shell();
  shell.write('a.csv', content);
  expect(await shell.fail(`import saves/world a.csv ${options}`.trim())).toContain(message);
  expect(existsSync(shell.path('saves'))).toBe(false);
});

test('a type that differs from the stored one is refused, with advice for the command line', async () => {
  const shell = new Shell();
  shell.write('a.csv', 'x,y,hp\n1,2,3\n');
  await shell.succeed('import world a.csv');
  expect(await shell.fail('import world a.csv --types hp=u8')).toContain('pass --types hp=i32');
});

test('an entity field holds any id that a world can issue', async () => {
  const { entities } = await importNew('a.csv', 'x,y,owner\n1,2,9007199254740991\n', '--types owner=entity');
  expect(entities.a).toMatchObject([{ owner: Number.MAX_SAFE_INTEGER }]);
});

test('with new ids, an entity field follows the row that it refers to', async () => {
  const { entities } = await importNew('a.csv', 'id,x,y,owner\n7,1,2,7\n', '--new-ids --types owner=entity');
  expect(entities.a).toMatchObject([{ id: 1, source_id: 7, owner: 1 }]);
});

test('rows may be numbered from 0 if no reference is 0, and a wrapped name is joined', async () => {
  const text = 'id,x,y,foe,"Max\r\nHP"\r\n0,1,2,1,5\r\n1,3,4,,6\r\n';
  const { entities } = await importNew('a.csv', text, '--types foe=entity');
  expect(entities.a).toMatchObject([
    { id: 1, foe: 2, 'max hp': 5 },
    { id: 2, foe: 0, 'max hp': 6 },
  ]);
});

test('--columns and --types may be repeated', async () => {
  const options = '--columns x=east --columns y=north --types zip=string --types hp=u8';
  const { schemas, entities } = await importNew('a.csv', 'east,north,zip,hp\n1,2,12345,3\n', options);
  expect(schemas.a.fields).toEqual({ zip: 'string', hp: 'u8' });
  expect(entities.a).toMatchObject([{ x: 1, y: 2, zip: '12345', hp: 3 }]);
});
