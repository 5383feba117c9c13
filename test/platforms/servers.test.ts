import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { play } from './programs/game.js';
import { checkout, newestNode, Project, skipToolTests, tools } from './support.js';

const project = new Project();
const saved = { secondWriter: 'WORLD_IN_USE', hits: [1, 2] };
const expected = `${JSON.stringify([play(), saved, [1, 2], true])}\n`;

function bundle(outfile: string, format: 'esm' | 'cjs') {
  const options = { absWorkingDir: project.directory, entryPoints: ['main.js'], outfile, format };
  expect(buildSync({ ...options, bundle: true, minify: true, platform: 'node' }).warnings).toEqual([]);
}

test.skipIf(skipToolTests)('the newest Node runs a server', () => {
  expect(project.run(newestNode, 'main.js')).toBe(expected);
});

test.skipIf(skipToolTests)('Deno runs a server', () => {
  expect(project.run(join(tools, '.bin/deno'), 'run', '--allow-all', 'main.js')).toBe(expected);
});

test.for([
  ['out/server.mjs', 'esm'],
  ['out/server.cjs', 'cjs'],
] as const)('a server bundled as %s runs', ([file, format]) => {
  bundle(file, format);
  expect(project.run(process.execPath, file)).toBe(expected);
});

test('a bundle that is far from the native packages says what it needs', () => {
  const elsewhere = mkdtempSync(join(tmpdir(), 'hinterland-bundle-'));
  onTestFinished(() => rmSync(elsewhere, { recursive: true }));
  bundle(join(elsewhere, 'server.mjs'), 'esm');
  expect(() => project.run(process.execPath, join(elsewhere, 'server.mjs'))).toThrow(/'lmdb'.*beside the bundle/);
});

test('the manual says to install every optional package beside a bundle, at the version that is tested', () => {
  const read = (name: string) => readFileSync(join(checkout, name), 'utf8');
  for (const [name, version] of Object.entries<string>(JSON.parse(read('package.json')).optionalDependencies))
    expect(read('docs/platforms.md')).toContain(` ${name}@${version.replace(/^\^(\d+).*/, '$1')}`);
});

test.skipIf(skipToolTests)('Jest runs a server as ES modules', () => {
  project.write(
    'server.test.js',
    `import { play } from './game.js';
    import { save, share, view } from './server.js';
    test('server', async () => {
      expect(JSON.stringify([play(), await save(), await share(), await view()])).toBe(${JSON.stringify(expected.trim())});
    }, 100_000);`,
  );
  const jest = [join(tools, 'jest/bin/jest.js'), '--json', '--no-cache', '--config', '{"transform":{}}'];
  const report = project.run(process.execPath, '--experimental-vm-modules', ...jest);
  expect(JSON.parse(report)).toMatchObject({ success: true, numPassedTests: 1 });
});

const COUNT = 'const count = (world: World): number => world.size;';

test.for([
  ['node16', 'a.mts', `import { World } from 'hinterland'; ${COUNT} console.log(count(new World()));`],
  [
    'node16',
    'b.cts',
    `import type { World } from 'hinterland' with { 'resolution-mode': 'import' }; ${COUNT}
    import('hinterland').then((hinterland) => console.log(count(new hinterland.World())));`,
  ],
  ['node20', 'c.cts', `import { World } from 'hinterland'; ${COUNT} console.log(count(new World()));`],
])('TypeScript with module %s compiles and runs %s', ([module, file, source]) => {
  project.write(file, source);
  const compilerOptions = { module, target: 'es2022', lib: ['es2022'], types: ['node'], strict: true };
  project.write('tsconfig.json', JSON.stringify({ compilerOptions, files: [file] }));
  project.run(join(checkout, 'node_modules/.bin/tsc'));
  expect(project.run(process.execPath, file.replace(/ts$/, 'js'))).toBe('0\n');
});
