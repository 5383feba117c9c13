import { Buffer } from 'node:buffer';
import { kernelsBase64 } from './binary.js';
import type { WriteKernels } from './write-kernels.js';

/** The SIMD inner loops. Each is documented where it is written, in `assembly/`. Booleans cross as 0 and 1. */
export interface Kernels extends WriteKernels {
  attach(scratch: number, cellSize: number, latticeStep: number): void;
  admit(testLanes: number): number;
  copyAdmittedIds(first: number, count: number, room: number): number;
  admitEntries(block: number): number;
  match(cluster: number, low: number, high: number, contained: number): void;
  measure(cluster: number, low: number, high: number): void;
  join(
    first: number,
    firstLow: number,
    firstHigh: number,
    firstCenters: number,
    second: number,
    secondLow: number,
    secondHigh: number,
    secondCenters: number,
    laterOnly: number,
  ): void;
  refit(cluster: number, staleColumns: number): void;

  gather(entryCount: number, laneOffset: number, type: number, axis: number, rows: number): void;
  scatter(
    entryCount: number,
    laneOffset: number,
    type: number,
    axis: number,
    rows: number,
    stampOffset: number,
    stamp: number,
  ): void;
  findSuspects(entryCount: number, axis: number, lowRows: number, highRows: number, cellHomeReach: number): void;
  findSuspectRadii(entryCount: number, radiusRows: number): void;
  copyRows(source: number, target: number, count: number): void;
  rowsAreWithin(rows: number, count: number, low: number, high: number, whole: number): number;
  rowsDiffer(first: number, second: number, count: number): number;
}

let compiled: WebAssembly.Module | undefined;

/** @internal */
export function instantiateKernels(memory: WebAssembly.Memory): Kernels {
  compiled ??= new WebAssembly.Module(Buffer.from(kernelsBase64, 'base64'));
  const { exports } = new WebAssembly.Instance(compiled, { env: { memory } });
  return { ...exports } as unknown as Kernels;
}
