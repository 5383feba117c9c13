// The ids that a view sees or hides whatever its ranges say: the followed one, `always` and `hide`.

import { ScanRow } from '../../storage/layout/clusters.js';
import { clusterAt, highBit, laneAt, lowBit, RunList } from '../../storage/layout/lanes.js';
import { AimFlag } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { ClusterMap } from '../scan/cluster-map.js';
import type { Delta } from './delta.js';
import type { View } from './view.js';

/** For up to this many ids, searching the rows is faster than indexing them. */
const FEW_IDS = 12;

export class NamedIds {
  /** The lanes that are seen whatever their distance. In place of its cluster, each has the number of its row. */
  readonly forced = new RunList();
  /** How many rows `apply` may add. */
  forcedCount = 0;
  private readonly store: Store;
  /** Those to see, and then those to hide. */
  private readonly locations: number[] = [];
  private count = 0;
  private readonly rowOf = new ClusterMap();

  constructor(store: Store) {
    this.store = store;
  }

  /** Call it before the scan, since it may load. */
  locate({ follow, followedAt, always, hidden, ranges, isPlain }: View): void {
    const { store } = this;
    this.count = this.forced.length = 0;
    // The followed entity is at the centre of the view, so it is in the rows unless a filter stops it.
    const isFound = isPlain && !(ranges[0].filter.flags & AimFlag.prunes);
    if (!isFound && !hidden?.has(follow)) this.add(followedAt);
    if (always !== undefined) for (let at = 0; at < always.length; at++) this.add(store.findUnparked(always[at]));
    this.forcedCount = this.count;
    if (hidden !== undefined) for (const id of hidden) this.add(store.directory.find(id));
  }

  /** Makes the located lanes visible, or not. The delta's rows must have room for `forcedCount` more. */
  apply(delta: Delta, since: number): void {
    const { count, locations, rowOf } = this;
    const { rows } = delta;
    if (count > FEW_IDS) {
      rowOf.reset(delta.length / ScanRow.words);
      for (let row = 0; row < delta.length; row += ScanRow.words) rowOf.add(rows[row + ScanRow.cluster], row);
    }
    for (let at = 0; at < count; at++) {
      const cluster = clusterAt(locations[at]);
      const lane = laneAt(locations[at]);
      const row = this.findRow(delta, cluster);
      if (at < this.forcedCount) this.force(rows, row < 0 ? this.addRow(delta, cluster) : row, lane, since);
      else if (row >= 0) {
        for (const lanes of [ScanRow.visible, ScanRow.changed, ScanRow.entered])
          rows[row + lanes + (lane >> 5)] &= ~(1 << lane);
      }
    }
  }

  private add(location: number): void {
    if (location !== 0) this.locations[this.count++] = location;
  }

  /** -1 if the cluster has none. */
  private findRow({ rows, length }: Delta, cluster: number): number {
    if (this.count > FEW_IDS) return this.rowOf.get(cluster);
    for (let row = 0; row < length; row += ScanRow.words) if (rows[row + ScanRow.cluster] === cluster) return row;
    return -1;
  }

  private addRow(delta: Delta, cluster: number): number {
    const { rows, length: row } = delta;
    delta.length += ScanRow.words;
    for (let word = 0; word < ScanRow.words; word++) rows[row + word] = 0;
    rows[row + ScanRow.cluster] = cluster;
    if (this.count > FEW_IDS) this.rowOf.add(cluster, row);
    return row;
  }

  private force(rows: Int32Array, row: number, lane: number, since: number): void {
    const { changes, arrivals } = this.store;
    const half = lane >> 5;
    this.forced.push(row / ScanRow.words, lowBit(lane), highBit(lane));
    if (rows[row + ScanRow.visible + half] & (1 << lane)) return;
    changes.findAfter(rows[row + ScanRow.cluster], since);
    arrivals.findAfter(rows[row + ScanRow.cluster], since);
    rows[row + ScanRow.visible + half] |= 1 << lane;
    rows[row + ScanRow.changed + half] |= (half === 0 ? changes.low : changes.high) & (1 << lane);
    rows[row + ScanRow.entered + half] |= (half === 0 ? arrivals.low : arrivals.high) & (1 << lane);
  }
}
