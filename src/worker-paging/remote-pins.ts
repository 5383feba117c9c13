// Stands in, on the world's own thread, for the observers and walks of one worker.

import type { Viewer } from '../../storage/space/eviction.js';
import type { Store } from '../../storage/store.js';
import { Pin, type PinReport, RELEASED, WALKS_KEY } from './protocol.js';

class RemoteViewer implements Viewer {
  polledAt = Infinity;
  isUnchanged = false;
  clusters: Iterable<number> = [];

  forEachCluster(visit: (cluster: number) => void): void {
    for (const cluster of this.clusters) visit(cluster);
  }

  listIds(): undefined {
    return undefined;
  }
}

export class RemotePins {
  private readonly store: Store;
  private readonly viewers = new Map<number, RemoteViewer>();

  constructor(store: Store) {
    this.store = store;
  }

  /** The polls of a rejected share may be undone, so their observers still need what they needed before. */
  apply(report: PinReport, isRejected: boolean): void {
    const { viewers } = this;
    for (let at = 0, end = 0; at < report.length; at = end) {
      const key = report[at + Pin.key];
      const count = report[at + Pin.clusterCount];
      end = at + Pin.clusters + Math.max(count, 0);
      if (count === RELEASED) {
        this.release(key);
        continue;
      }
      const viewer = viewers.get(key) ?? new RemoteViewer();
      viewers.set(key, viewer);
      viewer.polledAt = Math.min(report[at + Pin.polledAt], isRejected ? viewer.polledAt : Infinity);
      viewer.clusters = report.subarray(at + Pin.clusters, end);
      const [space, minX, minY, maxX, maxY] = report.subarray(at + Pin.area, at + Pin.clusterCount);
      this.store.eviction?.watch(viewer, { space, minX, minY, maxX, maxY });
    }
  }

  /** A tick ends every walk. */
  afterTick(): void {
    this.release(WALKS_KEY);
  }

  releaseAll(): void {
    for (const key of this.viewers.keys()) this.release(key);
  }

  private release(key: number): void {
    const viewer = this.viewers.get(key);
    if (viewer !== undefined) this.store.eviction?.watch(viewer, undefined);
    this.viewers.delete(key);
  }
}
