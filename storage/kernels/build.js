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

let compiled;
const { error } = await asc.main(
  [
    ...['assembly/index.ts', '--baseDir', fileURLToPath(new URL('.', import.meta.url)), '--outFile', 'kernels.wasm'],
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

const target = new URL('../../dist/storage/kernels/binary.js', import.meta.url);
mkdirSync(new URL('.', target), { recursive: true });
writeFileSync(target, `export const kernelsBase64 = '${Buffer.from(kernels.emitBinary()).toString('base64')}';\n`);
