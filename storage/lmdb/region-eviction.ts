// Keeps track of the readers that hold clusters, and lets the evictor run when the engine says that it may.

import { findClusterById } from '../space/cold-land.js';
import type { ClusterHolder, Eviction, Surroundings, Viewer } from '../space/eviction.js';
import type { Checkpoints } from './checkpoints.js';
import { Evictor } from './paging/evictor.js';
import { loadAhead } from './paging/load-ahead.js';
import { ObserverPins } from './paging/observer-pins.js';
import { Readers } from './paging/readers.js';
import type { SavedWorld } from './saved-world.js';

export class RegionEviction implements Eviction {
  readonly evictor: Evictor;
  private readonly saved: SavedWorld;
  private readonly checkpoints: Checkpoints;
  private readonly readers: Readers;

  constructor(saved: SavedWorld, checkpoints: Checkpoints, memoryBudget: number) {
    this.saved = saved;
    this.checkpoints = checkpoints;
    this.readers = new Readers(saved.store, new ObserverPins(saved.regions, () => this.evictor.reconsider()));
    this.evictor = new Evictor(saved.store, saved.regions, this.readers, saved.log, memoryBudget);
  }

  /** Counts saves. Pins are dropped as idle unless their observers are watched again in later rounds. */
  get round(): number {
    return this.saved.regions.saves;
  }

  checkOpen(): void {
    this.checkpoints.checkOpen();
  }

  trim(): void {
    this.checkpoints.checkOpen();
    this.evictor.trim();
  }

  hold(holder: ClusterHolder): void {
    this.readers.hold(holder);
  }

  watch(viewer: Viewer, surroundings: Surroundings | undefined): void {
    const { observers } = this.readers;
    const { store, regions, atlas } = this.saved;
    if (surroundings === undefined) {
      observers.delete(viewer);
      return;
    }
    const before = observers.update(viewer, surroundings);
    if (before !== undefined && regions.hasCold) loadAhead(store, regions, atlas, before, surroundings);
  }

  beginSearch(): void {
    this.evictor.beginSearch();
  }

  shed(): void {
    this.evictor.shed();
  }

  destroyed(cluster: number): void {
    this.saved.regions.forget(cluster);
    this.readers.destroyed(cluster);
  }

  open(id: number): number {
    const { store, regions } = this.saved;
    store.trim();
    const cluster = findClusterById(store.arena, store.directory, id);
    if (cluster === 0) return 0;
    const region = regions.of(cluster);
    if (region !== undefined) this.evictor.lend(region);
    return cluster;
  }
}
