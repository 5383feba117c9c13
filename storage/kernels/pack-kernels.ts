/** The kernels of checkpoints, which are documented in `assembly/pack.ts`. */
export interface PackKernels {
  touchForPacking(cluster: number, geometryOffset: number, laneBytes: number): void;
  packColumn(cluster: number, laneOffset: number, width: number, target: number): void;
  packLattice(cluster: number, laneOffset: number, index: number, target: number): void;
}
