import { Cluster, Limit } from '../../layout/clusters.js';
import { listLanes } from '../../layout/lanes.js';

/** A cluster's occupied lanes, in the order of its saved rows. */
export class LaneList {
  readonly lanes = new Int32Array(Limit.lanes);
  count = 0;

  read(i32: Int32Array, cluster: number): void {
    this.count = listLanes(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh], this.lanes);
  }
}
