// Bundles the scripts that run outside the program's own thread, and embeds each in dist/ as text. A user's bundler
// then carries them along like any other module.

import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

function embed(entry, target, options) {
  const entryPoints = [fileURLToPath(new URL(entry, import.meta.url))];
  const [{ text }] = buildSync({ entryPoints, bundle: true, format: 'esm', write: false, ...options }).outputFiles;
  writeFileSync(new URL(target, import.meta.url), `export const script = ${JSON.stringify(text)};\n`);
}

embed('viewer/page/main.ts', '../dist/src/viewer/page-script.js', { platform: 'browser' });
embed('../dist/src/workers/thread-main.js', '../dist/src/workers/thread-script.js', {
  platform: 'node',
  minifyWhitespace: true,
  // Without a name, every line of a stack trace would hold the script's whole `data:` URL.
  footer: { js: '//# sourceURL=hinterland-worker.js' },
});
