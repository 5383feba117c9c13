import { expect, test } from 'vitest';
import { read } from './pages.js';

const reference = read('docs/reference.md');
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, capture]) => capture);

test('the reference has a row for every error code, and for no other', () => {
  const [union] = captures(read('dist/storage/base/errors.d.ts'), /type ErrorCode =([^;]+);/g);
  const [section] = captures(reference, /^## Errors$(.+?)^## /gms);
  expect(captures(section, /^\| `([A-Z_]+)` \|/gm).sort()).toEqual(captures(union, /([A-Z_]+)/g).sort());
});

test('the reference names everything that each entry point exports', () => {
  const entries = Object.values<{ types?: string }>(JSON.parse(read('package.json')).exports);
  const names = entries
    .flatMap(({ types }) => (types === undefined ? [] : read(types)))
    .flatMap((declarations) => [
      ...captures(declarations, /^export (?:type )?\{([^}]+)\}/gm).flatMap((list) =>
        captures(list, /(\w+)\s*(?:,|$)/g),
      ),
      ...captures(declarations, /^export (?:declare )?(?:class|const|function|interface|type) (\w+)/gm),
    ]);
  expect(names).toContain('World');
  expect(names.filter((name) => !new RegExp(`\`(await )?${name}\\b`).test(reference))).toEqual([]);
});
