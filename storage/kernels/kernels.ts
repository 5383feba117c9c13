import { kernelsBase64 } from './binary.js';

type FourCounts = [doubles: number, words: number, halves: number, bytes: number];

/** The SIMD inner loops. Each is documented where it is written, in `assembly/`. Booleans cross as 0 and 1. */
export interface Kernels {
  attach(scratch: number, cellSize: number, latticeStep: number): void;
  makeShuffles(): void;

  // Single reads
  readNumber(cluster: number, lane: number, type: number, offset: number, axis: number): number;
  copyLaneIds(cluster: number, low: number, high: number): number;
  copyLaneValues(cluster: number, low: number, high: number, type: number, offset: number, axis: number): void;

  // Areas
  scan(mode: number, room: number): number;
  findWindow(): number;
  findStartNodes(lowestLevel: number): number;
  childrenInWindow(x: number, y: number, level: number): number;
  childrenPassing(node: number): number;
  copyRunColumn(count: number): void;
  copyIds(first: number, count: number, lanesOffset: number, targetOffset: number, room: number): number;
  match(cluster: number, low: number, high: number, contained: number): void;

  // Searches and pairs
  firstChild(block: number): number;
  nextChild(block: number): number;
  pickLanes(cluster: number, wanted: number): number;
  pickWaitingLanes(cluster: number): void;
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

  // Single writes
  placeBody(cluster: number, lane: number): void;
  compareBody(cluster: number, lane: number): number;
  centerBody(shape: number, x: number, y: number, z: number): void;
  planMove(cluster: number, lane: number): number;
  fetchMoves(start: number, end: number): void;
  findAway(start: number, end: number): number;
  writeMoves(start: number, end: number, stamp: number): number;
  findStampedAfter(cluster: number, headerOffset: number, laneOffset: number, stamp: number): void;
  fillLanes(cluster: number, laneOffset: number, low: number, high: number, value: number): void;
  writeId(cluster: number, lane: number, id: number): void;
  placeSpawn(cluster: number, lane: number, stamp: number): void;
  stampLanes(cluster: number, headerOffset: number, laneOffset: number, low: number, high: number, stamp: number): void;
  carryLane(
    from: number,
    fromLane: number,
    to: number,
    toLane: number,
    stamp: number,
    ...widthCounts: FourCounts
  ): void;
  copyPages(cluster: number, page: number, hotPage: number, capacity: number, ...widthCounts: FourCounts): void;

  // The boxes of an index
  boxChanged(cluster: number): void;
  widenAncestors(entry: number): void;
  enclose(block: number): void;
  reclassifyReach(oldClass: number, overhangCells: number): number;

  // Bulk writes
  refit(cluster: number, staleColumns: number): void;
  refitChanged(entryCount: number, staleColumns: number): void;
  gather(entryCount: number, columnCount: number): void;
  scatter(entryCount: number, columnCount: number, stamp: number): void;
  scatterRows(rowCount: number, columnCount: number, targetRows: number): void;
  writeIds(cluster: number, low: number, high: number, idRows: number): void;
  findSuspectCenters(entryCount: number, a: number, b: number, rowsA: number, rowsB: number): void;
  findSuspectBoxes(entryCount: number, axis: number, lowRows: number, highRows: number): void;
  findSuspectRadii(entryCount: number, radiusRows: number): void;
  findStrays(cluster: number): void;
  advance(entryCount: number, columnCount: number, time: number, stamp: number): number;
  copyRows(source: number, target: number, count: number): void;
  rowsAreWithin(rows: number, count: number, low: number, high: number, whole: number): number;
  rowsDiffer(first: number, second: number, count: number): number;

  // Checkpoints
  touchForPacking(cluster: number, laneBytes: number): void;
  packColumn(cluster: number, low: number, high: number, laneOffset: number, width: number, target: number): void;
  packLengths(cluster: number, low: number, high: number, laneOffset: number, target: number): number;
  packContents(cluster: number, low: number, high: number, laneOffset: number, target: number): number;
  packIds(cluster: number, low: number, high: number, target: number): void;
  packLattice(cluster: number, low: number, high: number, laneOffset: number, index: number, target: number): void;
}

function decodeBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  return new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
}

const modules = new Map<string, WebAssembly.Module>();

/** @internal Compiles a module that `build.js` has embedded, once for each thread. */
export function compile(base64: string): WebAssembly.Module {
  const module = modules.get(base64) ?? new WebAssembly.Module(decodeBase64(base64));
  modules.set(base64, module);
  return module;
}

/** @internal */
export function instantiateKernels(memory: WebAssembly.Memory): Kernels {
  const { exports } = new WebAssembly.Instance(compile(kernelsBase64), { env: { memory } });
  return { ...exports } as unknown as Kernels;
}
