// A checkpoint costs as much as has changed since the last one. Where that is a lot, whatever can wait for a checkpoint
// does so for longer. One that the world's log can take need not write what `advance` has changed.

import { isUnloaded } from '../../../storage/entities/page.js';
import { Cluster } from '../../../storage/layout/clusters.js';
import { countLanes } from '../../../storage/layout/lanes.js';
import type { Store } from '../../../storage/store.js';

/** A little less than the default `checkpointInterval`, so that the shard's checkpoints replace the world's own. */
const MAX_WAIT_MS = 900;
/** A commit to the log, and each of its rows, cost about as much as this many rows of an ordinary checkpoint. */
const LOG_COMMIT_COST = 12_000;
const LOGGED_ROW_COST = 16;
/** How many clusters of a table are looked at. */
const SAMPLE = 64;

export class SaveBudget {
  private readonly store: Store;
  private readonly rowsPerTick: number;
  /** About how many entities the last ordinary checkpoint had to write, and the clock's time then. */
  private rows = 0;
  private checkpointAt: number;
  private spentAt = -Infinity;
  private spentAtStep = -Infinity;

  constructor(store: Store, rowsPerTick: number) {
    this.store = store;
    this.rowsPerTick = rowsPerTick;
    this.checkpointAt = store.clock.read();
  }

  allows(step: number): boolean {
    const logged = this.store.coldLand?.countRowsToLog?.();
    const rows = logged === undefined ? this.rows : LOG_COMMIT_COST + logged * LOGGED_ROW_COST;
    return rows <= (step - this.spentAtStep) * this.rowsPerTick || performance.now() - this.spentAt >= MAX_WAIT_MS;
  }

  /** A checkpoint has taken along all that waited. */
  spend(step: number): void {
    this.spentAt = performance.now();
    this.spentAtStep = step;
  }

  /** Runs as any ordinary checkpoint of the world begins. */
  noteCheckpoint(): void {
    const { clock, tables, clusters } = this.store;
    const now = clock.read();
    this.rows = 0;
    for (const table of tables.filter(({ schema, isDropped }) => schema.persist && !isDropped)) {
      const list = clusters.list(table);
      const stride = Math.ceil(list.length / SAMPLE);
      for (let at = 0; at < list.length; at += stride) this.rows += this.countChanges(list[at]) * stride;
    }
    this.checkpointAt = now;
  }

  private countChanges(cluster: number): number {
    const { arena, changes, clock } = this.store;
    const { i32 } = arena;
    if (isUnloaded(i32, cluster) || !changes.findAfter(cluster, clock.stampOf(this.checkpointAt))) return 0;
    return countLanes(
      changes.low & i32[cluster + Cluster.occupancyLow],
      changes.high & i32[cluster + Cluster.occupancyHigh],
    );
  }
}
