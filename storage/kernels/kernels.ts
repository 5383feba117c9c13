import { Buffer } from 'node:buffer';
import { kernelsBase64 } from './binary.js';
import type { BulkKernels } from './bulk-kernels.js';
import type { PackKernels } from './pack-kernels.js';
import type { SearchKernels } from './search-kernels.js';
import type { WriteKernels } from './write-kernels.js';

/** The SIMD inner loops. Each is documented where it is written, in `assembly/`. Booleans cross as 0 and 1. */
export interface Kernels extends SearchKernels, BulkKernels, PackKernels, WriteKernels {
  attach(scratch: number, cellSize: number, latticeStep: number): void;
  admit(testLanes: number): number;
  copyRunColumn(count: number): void;
  copyRunIds(first: number, count: number, room: number): number;
  match(cluster: number, low: number, high: number, contained: number): void;
}

let compiled: WebAssembly.Module | undefined;

/** @internal */
export function instantiateKernels(memory: WebAssembly.Memory): Kernels {
  compiled ??= new WebAssembly.Module(Buffer.from(kernelsBase64, 'base64'));
  const { exports } = new WebAssembly.Instance(compiled, { env: { memory } });
  return { ...exports } as unknown as Kernels;
}
