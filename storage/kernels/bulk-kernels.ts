/** The kernels of bulk writes, which `assembly/bulk.ts` lists. */
export interface BulkKernels {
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
