import { mkdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { importNew, Shell } from './support.js';

const CSV = 'name,x,y\nRat,1,2\n';
const bytes = (text: string) => Buffer.from(text, 'latin1');
const zipOf = (entry: string) => bytes(`PK\x03\x04${'\0'.repeat(26)}${entry}\xff`);

test.for([
  ['a.csv.gz', CSV],
  ['a.jsonl.gz', '{"name":"Rat","x":1,"y":2}\n'],
  ['a.json.GZ', '[{"name":"Rat","x":1,"y":2}]'],
])('%s is unpacked as it is read', async ([name, content]) => {
  const { entities } = await importNew(name, gzipSync(content));
  expect(entities.a).toMatchObject([{ name: 'Rat', x: 1, y: 2 }]);
});

test.for<[string, string, string | Uint8Array]>([
  ['a.xml', 'this is XML', '<?xml version="1.0"?>\n<spawns><spawn x="1" y="2"/></spawns>'],
  ['a.txt', 'this is XML', '<spawns>\n  <spawn x="1" y="2"/>\n</spawns>'],
  ['a.tsj', 'this is a Tiled tileset', '{"type":"tileset"}'],
  ['a.json', 'this is TopoJSON', '{"type":"Topology"}'],
  ['a.json', "if 'spawns' holds the rows", '{"spawns":[{"x":1,"y":2}]}'],
  ['a.kml', 'convert it to GeoJSON', '<kml/>'],
  ['a.yaml', 'this format is not read', '- x: 1\n  y: 2\n'],
  ['a.xlsx', 'this is a workbook', zipOf('other')],
  ['a.csv', 'this is a workbook', zipOf('[Content_Types].xml')],
  ['a.zip', 'this is an archive', zipOf('a.csv')],
  ['a.tar.gz', 'this is an archive', gzipSync('a.csv'.padEnd(257, '\0') + 'ustar'.padEnd(255, '\0') + CSV)],
  ['a.csv.zst', 'unpack it first', bytes('\x28\xb5\x2f\xfd\0')],
  ['a.db', 'this is an SQLite database', 'SQLite format 3\0'],
  ['a.png', 'this is a binary file', bytes('\x89PNG\r\n\x1a\n\0\0\0\rIHDR')],
  ['a.csv', 'pass --encoding utf-16le', Buffer.from(CSV, 'utf16le')],
  ['a.csv.gz', 'its gzip data is damaged or cut short', gzipSync(CSV).subarray(0, -4)],
])('%s is refused: %s', async ([name, message, content]) => {
  const shell = new Shell();
  shell.write(name, content);
  expect(await shell.fail(`import world ${name}`)).toContain(message);
});

test('a directory is refused as one', async () => {
  const shell = new Shell();
  mkdirSync(shell.path('a.world'));
  expect(await shell.fail('import world a.world')).toContain('it is a directory');
});
