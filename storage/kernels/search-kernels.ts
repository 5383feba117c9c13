/** The kernels of `nearest`, `ray` and `pairs`. */
export interface SearchKernels {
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
}
