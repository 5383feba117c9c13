// Compiles the AssemblyScript kernels and embeds them in dist/, so that the package reads no file at run time.

import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import binaryen from 'assemblyscript/binaryen';

// V8 inlines nothing inside WebAssembly, so the small helpers of the inner loops must be inlined here.
binaryen.setAlwaysInlineMaxSize(150);

const target = new URL('../../dist/storage/kernels/binary.js', import.meta.url);
const { error } = await asc.main(
  [
    ...['assembly/index.ts', '--baseDir', fileURLToPath(new URL('.', import.meta.url)), '--outFile', 'kernels.wasm'],
    ...['-O3', '--noAssert', '--disableWarning', '112', '--runtime', 'stub', '--enable', 'simd,threads'],
    ...['--importMemory', '--noExportMemory', '--sharedMemory', '--initialMemory', '1', '--maximumMemory', '65536'],
    ...process.argv.slice(2),
  ],
  {
    stderr: process.stderr,
    writeFile(_name, bytes) {
      mkdirSync(new URL('.', target), { recursive: true });
      writeFileSync(target, `export const kernelsBase64 = '${Buffer.from(bytes).toString('base64')}';\n`);
    },
  },
);
if (error) throw error;
