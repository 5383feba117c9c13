// Compiles the AssemblyScript kernels and embeds them in dist/, so that the package reads no file at run time.

import { mkdirSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import binaryen from 'assemblyscript/binaryen';

const EXPORTED_V128_WARNING = '112';
/** V8 inlines nothing inside WebAssembly, and asc's own limit leaves the helpers of the inner loops as calls. */
const INLINE_MAX_SIZE = 260;
/** `--names` keeps the functions' names for a profiler. */
const keepsNames = process.argv.includes('--names');

const root = new URL('../../', import.meta.url);

/** Returns the module as base64. */
async function compile(entry) {
  let compiled;
  const { error } = await asc.main(
    [
      ...[entry, '--baseDir', fileURLToPath(root), '--outFile', 'kernels.wasm'],
      ...['-O1', '--debug', '--noAssert', '--runtime', 'stub', '--enable', 'simd,threads'],
      ...['--importMemory', '--noExportMemory', '--sharedMemory', '--initialMemory', '1', '--maximumMemory', '65536'],
      ...['--disableWarning', EXPORTED_V128_WARNING],
    ],
    {
      stderr: process.stderr,
      // The layout files are TypeScript modules too, so they import each other with a `.js` ending.
      readFile: (name, baseDir) => readFile(resolve(baseDir, name.replace('.js.ts', '.ts')), 'utf8').catch(() => null),
      writeFile(_name, bytes) {
        compiled = bytes;
      },
    },
  );
  if (error) throw error;

  const kernels = binaryen.readBinary(compiled);
  const features = [
    'Atomics',
    'BulkMemory',
    'BulkMemoryOpt',
    'MutableGlobals',
    'NontrappingFPToInt',
    'SignExt',
    'SIMD128',
  ];
  kernels.setFeatures(features.reduce((bits, name) => bits | binaryen.Features[name], 0));
  binaryen.setOptimizeLevel(3);
  binaryen.setShrinkLevel(0);
  binaryen.setDebugInfo(keepsNames);
  binaryen.setAlwaysInlineMaxSize(INLINE_MAX_SIZE);
  binaryen.setOneCallerInlineMaxSize(INLINE_MAX_SIZE);
  kernels.optimize();

  return Buffer.from(kernels.emitBinary()).toString('base64');
}

/** Writes a folder's binary.js, which exports a module for each entry point in its assembly/. */
async function embed(folder, entries) {
  let text = '';
  for (const [name, entry] of Object.entries(entries)) {
    text += `export const ${name} = '${await compile(`${folder}/assembly/${entry}`)}';\n`;
  }
  mkdirSync(new URL(`dist/${folder}`, root), { recursive: true });
  writeFileSync(new URL(`dist/${folder}/binary.js`, root), text);
}

await embed('storage/kernels', { kernelsBase64: 'index.ts' });
await embed('query/interest/packets', { kernelsBase64: 'index.ts', bridgeBase64: 'bridge.ts' });
