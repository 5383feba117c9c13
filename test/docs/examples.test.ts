import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkout, pages, read, tokensOf } from './pages.js';

const examples = pages
  .filter((page) => ['.', 'docs'].includes(dirname(page)))
  .flatMap((page) =>
    tokensOf(page)
      .flatMap((token) => (token.type === 'code' && token.lang === 'ts' ? [token.text as string] : []))
      .map((code, index) => {
        const text = read(page);
        // Blank lines make the line in an error the line on the page.
        const padding = text.slice(0, Math.max(text.indexOf(code), 0)).replace(/[^\n]/g, '');
        return { page, number: index + 1, name: `${page.replace(/\W/g, '-')}-${index + 1}`, source: padding + code };
      }),
  );

const scratch = mkdtempSync(join(tmpdir(), 'hinterland-docs-'));
const project = join(scratch, 'project');

function run(cwd: string, command: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, encoding: 'utf8', timeout: 60_000 });
  return status === 0 ? 'passed' : `exit code ${status}\n${stdout}${stderr}`;
}

let compilation = 'not run';

beforeAll(() => {
  mkdirSync(join(project, 'node_modules'), { recursive: true });
  symlinkSync(checkout, join(project, 'node_modules', 'hinterland'), 'junction');
  symlinkSync(join(checkout, 'node_modules'), join(scratch, 'node_modules'), 'junction');
  const compilerOptions = {
    target: 'es2023',
    lib: ['es2023'],
    module: 'nodenext',
    moduleDetection: 'force',
    types: ['node'],
    strict: true,
    skipLibCheck: true,
  };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  for (const { name, source } of examples) writeFileSync(join(project, `${name}.ts`), source);
  compilation = run(checkout, 'npx', '--no', '--', 'tsc', '-p', project);
}, 120_000);

afterAll(() => rmSync(scratch, { recursive: true }));

test('every example in the manual compiles as strict TypeScript', () => {
  expect(examples).not.toEqual([]);
  expect(compilation).toBe('passed');
});

test.for(examples)('example $number of $page runs in an empty directory', ({ name }) => {
  expect(run(mkdtempSync(join(scratch, 'cwd-')), process.execPath, join(project, `${name}.js`))).toBe('passed');
});
