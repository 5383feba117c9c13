import { grown, NO_WORDS } from '../../storage/base/arrays.js';
import { ScanRow } from '../../storage/layout/clusters.js';
import { IdList } from '../results/id-list.js';
import type { Backlog } from './enter-cap.js';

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

  /** Makes it this many rows long, and returns them for the caller to fill. */
  resize(count: number): Int32Array {
    this.length = count * ScanRow.words;
    if (this.length > this.ownRows.length) this.ownRows = grown(this.ownRows, this.length);
    this.rows = this.ownRows;
    return this.rows;
  }
}
