import { grown, NO_WORDS } from '../../storage/base/arrays.js';
import { ScanRow } from '../../storage/layout/clusters.js';
import { IdList } from '../results/id-list.js';
import { ClusterMap } from '../scan/cluster-map.js';
import type { Backlog } from './enter-cap.js';

/** For up to this many clusters, searching the rows is faster than indexing them. */
const FEW_SEARCHES = 16;

/** The outcome of a poll, by cluster. It is valid until the next query, poll or write. */
export class Delta {
  /** `ScanRow`s: those that the scan left in the scratch area, or else a list of its own. */
  rows: Int32Array = NO_WORDS;
  /** In words. */
  length = 0;
  readonly entered = new IdList();
  readonly left = new IdList();
  /** When the observer polled before. */
  since = 0;
  /** Whether the world was restored since, so that its stamps say nothing of what the observer saw. */
  isAfterRestore = false;
  /** The view's backlog as this poll found it. */
  backlogBefore: Backlog | undefined = undefined;
  private ownRows = NO_WORDS;
  private searches = 0;
  /** Where each cluster's row starts, for the rows before `indexedLength`. */
  private readonly index = new ClusterMap();
  private indexedLength = 0;

  /** Starts over with the first `count` of some rows, which it uses in place. */
  borrow(rows: Int32Array, count: number): void {
    if (this.rows !== rows) this.rows = rows;
    this.length = count * ScanRow.words;
    this.searches = this.indexedLength = 0;
  }

  /** Moves the rows to its own list, with room for one more. */
  detach(): void {
    const { rows, length } = this;
    if (length + ScanRow.words > this.ownRows.length) this.ownRows = grown(NO_WORDS, 2 * (length + ScanRow.words));
    const { ownRows } = this;
    for (let word = 0; word < length; word++) ownRows[word] = rows[word];
    this.rows = ownRows;
  }

  /** Where a cluster's row starts, or -1. */
  findRow(cluster: number): number {
    const { rows, length, index } = this;
    if (++this.searches <= FEW_SEARCHES) {
      for (let row = 0; row < length; row += ScanRow.words) if (rows[row + ScanRow.cluster] === cluster) return row;
      return -1;
    }
    if (this.indexedLength === 0) index.reset(length / ScanRow.words);
    for (let row = this.indexedLength; row < length; row += ScanRow.words) index.add(rows[row + ScanRow.cluster], row);
    this.indexedLength = length;
    return index.get(cluster);
  }

  /** Adds a row with no lanes, and returns where it starts. */
  addRow(cluster: number): number {
    const row = this.length;
    if (row + ScanRow.words > this.rows.length) this.detach();
    const { rows } = this;
    rows[row + ScanRow.cluster] = cluster;
    for (let word: number = ScanRow.visible; word < ScanRow.words; word++) rows[row + word] = 0;
    this.length = row + ScanRow.words;
    return row;
  }
}
