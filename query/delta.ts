import { grown } from '../storage/lanes.js';
import { IdList } from './id-list.js';

/** One cluster's part in a poll. Each set of lanes is a low word and then a high one. */
export const enum DeltaRow {
  cluster = 0,
  visible = 1,
  entered = 3,
  changed = 5,
  /** Lanes that are seen whatever their distance. */
  forced = 7,
  /** Lanes that were filled since the last poll, whose entity may have been visible in another. */
  arrived = 9,
  /** `RunFlag` bits. */
  flags = 11,
  words = 12,
}

/** The outcome of a poll, by cluster. It is valid until the next poll or write. */
export class Delta {
  rows = new Int32Array(32 * DeltaRow.words);
  /** In words. */
  length = 0;
  /** If not, no row has an entered lane. */
  mayHaveEntered = false;
  readonly left = new IdList();
  /** When the observer polled before. */
  since = 0;
  /** Whether the world was restored since, so that its stamps say nothing of what the observer saw. */
  isAfterRestore = false;

  /** Returns the new row's offset. */
  addRow(cluster: number, flags: number, low: number, high: number): number {
    const row = this.length;
    if (row === this.rows.length) this.rows = grown(this.rows, 0);
    const { rows } = this;
    rows[row + DeltaRow.cluster] = cluster;
    rows[row + DeltaRow.flags] = flags;
    rows[row + DeltaRow.visible] = low;
    rows[row + DeltaRow.visible + 1] = high;
    rows[row + DeltaRow.forced] = rows[row + DeltaRow.forced + 1] = 0;
    this.length = row + DeltaRow.words;
    return row;
  }
}
