type FourCounts = [doubles: number, words: number, halves: number, bytes: number];

/** The kernels behind single writes, which `assembly/writes.ts` exports. */
export interface WriteKernels {
  placeBody(cluster: number, lane: number): number;
  compareBody(cluster: number, lane: number): number;
  centerBody(shape: number, x: number, y: number, z: number): void;
  stageMove(cluster: number, lane: number): number;
  fetchMoves(start: number, end: number): void;
  findAway(start: number, end: number): number;
  writeMoves(start: number, end: number): number;
  lanesAfter(cluster: number, laneOffset: number, stamp: number): void;
  fillLanes(cluster: number, laneOffset: number, low: number, high: number, value: number): void;
  fetchSpawns(start: number, end: number): void;
  writeSpawns(start: number, end: number, stamp: number): void;
  displaceStamp(
    cluster: number,
    headerOffset: number,
    laneOffset: number,
    low: number,
    high: number,
    stamp: number,
  ): void;
  carryLane(from: number, fromLane: number, to: number, toLane: number, ...widthCounts: FourCounts): number;
  copyPage(cluster: number, page: number, capacity: number, ...widthCounts: FourCounts): void;
}
