import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, skipBrowserTests } from '../support/browser.js';
import { play } from './programs/game.js';

function bundle(contents: string) {
  const stdin = { contents, resolveDir: import.meta.dirname };
  return buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false }).outputFiles[0].text;
}

test.skipIf(skipBrowserTests)('a page with no cross-origin isolation plays the same game as Node', async () => {
  const script = bundle("import { play } from './programs/game.js'; window.result = play();");
  const server = createServer(({ url }, response) => {
    response.setHeader('content-type', `${url === '/' ? 'text/html' : 'text/javascript'}; charset=utf-8`);
    response.setHeader('content-security-policy', "script-src 'self' 'wasm-unsafe-eval'");
    response.end(url === '/' ? '<script type="module" src="game.js"></script>' : script);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`, { timeout: 0 });
  expect(errors).toEqual([]);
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
