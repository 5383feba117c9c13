import { readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const folder = join(import.meta.dirname, 'client');
const bundle = buildSync({ entryPoints: [join(folder, 'main.ts')], bundle: true, format: 'esm', write: false });

const FILES = new Map([
  ['/', { type: 'text/html', text: readFileSync(join(folder, 'index.html'), 'utf8') }],
  ['/main.js', { type: 'text/javascript', text: bundle.outputFiles[0].text }],
]);

/** The page, and its script bundled with `hinterland/replica`. */
export const servePage: RequestListener = ({ url = '' }, response) => {
  const file = FILES.get(url.split('?')[0]);
  if (file === undefined) response.writeHead(404).end();
  else response.writeHead(200, { 'content-type': `${file.type}; charset=utf-8` }).end(file.text);
};
