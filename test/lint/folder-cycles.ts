// Fails if two folders of the source import each other, directly or through others. Imports of types count too.

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** For each folder, the folders that it imports, each with one file that does so. */
const imports = new Map<string, Map<string, string>>();

for (const root of ['src', 'query', 'storage']) {
  for (const name of readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'))) {
    const file = join(root, name);
    const folder = dirname(file);
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']*)'/g)) {
      const target = dirname(join(folder, path));
      if (target !== folder) imports.set(folder, (imports.get(folder) ?? new Map()).set(target, file));
    }
  }
}

const finished = new Set<string>();

function visit(folder: string, path: string[]): void {
  if (path.includes(folder)) {
    const cycle = [...path.slice(path.indexOf(folder)), folder];
    const steps = cycle.slice(1).map((next, index) => `  ${imports.get(cycle[index])?.get(next)} imports ${next}/`);
    console.error(`These folders are in an import cycle:\n${steps.join('\n')}`);
    process.exitCode = 1;
  } else if (!finished.has(folder)) {
    for (const target of imports.get(folder)?.keys() ?? []) visit(target, [...path, folder]);
    finished.add(folder);
  }
}

for (const folder of imports.keys()) visit(folder, []);
