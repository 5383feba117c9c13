import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const checkout = join(import.meta.dirname, '..');
const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'hinterland-package-'));
const [staging, game] = [join(scratch, 'staging'), join(scratch, 'game')];
const installed = join(game, 'node_modules', 'hinterland');

const run = (cwd: string, command: string, ...args: string[]) => execFileSync(command, args, { cwd, encoding: 'utf8' });

beforeAll(() => {
  // `npm pack` always runs `prepare`, which would rebuild dist/ under the other tests, so pack a copy with no scripts.
  // The copy has no dependencies either: nothing is downloaded, and the import below proves that it needs only one.
  const { scripts, dependencies, optionalDependencies, peerDependencies, ...bare } = manifest;
  cpSync(join(checkout, 'dist'), join(staging, 'dist'), { recursive: true });
  writeFileSync(join(staging, 'package.json'), JSON.stringify(bare));
  const [{ filename }] = JSON.parse(run(staging, 'npm', 'pack', '--json'));
  mkdirSync(game);
  writeFileSync(join(game, 'package.json'), '{ "type": "module" }');
  run(game, 'npm', 'install', '--offline', '--no-audit', '--no-fund', join(staging, filename));
  for (const name of ['flatqueue', 'sorted-btree']) {
    cpSync(join(checkout, 'node_modules', name), join(game, 'node_modules', name), { recursive: true });
  }
}, 120_000);

afterAll(() => rmSync(scratch, { recursive: true }));

test('the packed package answers a query outside the checkout, with only two small packages installed beside it', () => {
  const program = `
    import { World } from 'hinterland';
    const world = new World();
    world.table('tree', { shape: 'circle' }).spawnMany({ x: [0, 3, 900], y: 4 });
    console.log(JSON.stringify(world.query().circle(0, 0, 5).toArray()));`;
  writeFileSync(join(game, 'main.js'), program);
  expect(readdirSync(join(game, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual([
    'flatqueue',
    'hinterland',
    'sorted-btree',
  ]);
  expect(JSON.parse(run(game, process.execPath, 'main.js'))).toEqual([1, 2]);
});

test('every file that the package exports is in it', () => {
  const targets = Object.values<string | object>(manifest.exports).flatMap((target) =>
    typeof target === 'string' ? [target] : Object.values(target),
  );
  expect(targets).toContain('./dist/src/index.d.ts');
  expect(targets.filter((file) => !existsSync(join(installed, file)))).toEqual([]);
});

test('installing from the registry needs no compiler', () => {
  expect(Object.keys(manifest.scripts).filter((name) => /^(pre|post)?install$/.test(name))).toEqual([]);
});
