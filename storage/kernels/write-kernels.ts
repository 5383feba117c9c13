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
  copyColumn(cluster: number, laneOffset: number, page: number, capacity: number, bytes: number): void;
}
