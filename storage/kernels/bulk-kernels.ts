/** The kernels of bulk writes, which `assembly/bulk.ts` lists. */
export interface BulkKernels {
  refit(cluster: number, staleColumns: number): void;
  refitChanged(entryCount: number, staleColumns: number): void;
  gather(entryCount: number, columnCount: number): void;
  scatter(entryCount: number, columnCount: number, stamp: number): void;
  scatterRows(rowCount: number, columnCount: number, locationRows: number, spareRows: number): void;
  locateRows(
    count: number,
    lowRows: number,
    highRows: number,
    radiusRows: number,
    locatedRows: number,
    maxReach: number,
    maxCells: number,
  ): void;
  findSuspectCenters(entryCount: number, a: number, b: number, rowsA: number, rowsB: number, cellReach: number): void;
  findSuspectBoxes(entryCount: number, axis: number, lowRows: number, highRows: number, cellReach: number): void;
  findSuspectRadii(entryCount: number, radiusRows: number): void;
  copyRows(source: number, target: number, count: number): void;
  rowsAreWithin(rows: number, count: number, low: number, high: number, whole: number): number;
  rowsDiffer(first: number, second: number, count: number): number;
}
