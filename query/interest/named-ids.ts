// The ids that a view sees or hides whatever its ranges say: the followed one, `always` and `hide`.

import { ScanRow } from '../../storage/layout/clusters.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import { AimFlag } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import type { Delta } from './delta.js';
import type { View } from './view.js';

const LANE_SETS = [ScanRow.visible, ScanRow.changed, ScanRow.entered, ScanRow.near];

export class NamedIds {
  private readonly store: Store;
  /** Of those to see. */
  private readonly locations: number[] = [];
  private count = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** Call it before the scan, since it may load. */
  locate({ follow, followedAt, always, hidden, ranges, isPlain }: View): void {
    const { store } = this;
    this.count = 0;
    // The followed entity is at the centre of the view, so it is in the rows unless a filter stops it.
    const isFound = isPlain && !(ranges[0].filter.flags & AimFlag.prunes);
    if (!isFound && !hidden?.has(follow)) this.add(followedAt);
    if (always !== undefined) for (let at = 0; at < always.length; at++) this.add(store.findUnparked(always[at]));
  }

  /** Makes the located lanes visible, and the hidden ones not. The scan has loaded any hidden entity that is in range. */
  apply(delta: Delta, { hidden }: View, since: number): void {
    for (let at = 0; at < this.count; at++) {
      const cluster = clusterAt(this.locations[at]);
      const row = delta.findRow(cluster);
      this.show(delta, row < 0 ? delta.addRow(cluster) : row, laneAt(this.locations[at]), since);
    }
    if (hidden !== undefined) for (const id of hidden) this.hide(delta, this.store.directory.findResident(id));
  }

  private add(location: number): void {
    if (location !== 0) this.locations[this.count++] = location;
  }

  private hide(delta: Delta, location: number): void {
    const row = location === 0 ? -1 : delta.findRow(clusterAt(location));
    const lane = laneAt(location);
    if (row >= 0) for (const set of LANE_SETS) delta.rows[row + set + (lane >> 5)] &= ~(1 << lane);
  }

  private show({ rows }: Delta, row: number, lane: number, since: number): void {
    const { changes, arrivals } = this.store;
    const half = row + (lane >> 5);
    rows[half + ScanRow.visible] |= 1 << lane;
    rows[half + ScanRow.near] |= 1 << lane;
    rows[half + ScanRow.changed] |= +changes.isAfter(rows[row + ScanRow.cluster], lane, since) << lane;
    rows[half + ScanRow.entered] |= +arrivals.isAfter(rows[row + ScanRow.cluster], lane, since) << lane;
  }
}
