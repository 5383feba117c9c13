/** The kernels behind single writes, which `assembly/writes.ts` exports. */
export interface WriteKernels {
  placeBody(cluster: number, lane: number): number;
  compareBody(cluster: number, lane: number): number;
  placeBodyAtHome(cluster: number, lane: number): number;
  lanesAfter(cluster: number, laneOffset: number, stamp: number): void;
  fillLanes(cluster: number, laneOffset: number, low: number, high: number, value: number): void;
  copyColumn(cluster: number, laneOffset: number, page: number, capacity: number, bytes: number): void;
}
