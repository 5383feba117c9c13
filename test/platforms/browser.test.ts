import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { openSite, skipBrowserTests } from '../support/browser.js';
import { play } from './programs/game.js';

function bundle(contents: string) {
  const stdin = { contents, resolveDir: import.meta.dirname };
  return buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false }).outputFiles[0].text;
}

test.skipIf(skipBrowserTests)('a page with no cross-origin isolation plays the same game as Node', async () => {
  const script = bundle("import { play } from './programs/game.js'; window.result = play();");
  const page = await openSite(({ url }, response) => {
    response.setHeader('content-type', `${url === '/' ? 'text/html' : 'text/javascript'}; charset=utf-8`);
    response.setHeader('content-security-policy', "script-src 'self' 'wasm-unsafe-eval'");
    response.end(url === '/' ? '<script type="module" src="game.js"></script>' : script);
  });
  expect(await page.evaluate('[crossOriginIsolated, typeof SharedArrayBuffer]')).toEqual([false, 'undefined']);
  const expected = play();
  expect(new Set(expected.hashes).size).toBe(5);
  expect(expected.found).toBe(78);
  expect(await page.evaluate('JSON.stringify(result)')).toBe(JSON.stringify(expected));
});

test('the bundles stay small', () => {
  const sizeOf = (entry: string) => gzipSync(bundle(`export * from '${entry}';`)).length;
  expect(sizeOf('hinterland')).toBeLessThan(200_000);
  expect(sizeOf('hinterland/replica')).toBeLessThan(12_000);
});
