import { Cluster } from '../../storage/layout/clusters.js';
import { Global } from '../../storage/layout/globals.js';
import { Scratch } from '../../storage/layout/scratch.js';
import { countOccupiedSquares } from '../../storage/space/occupied-squares.js';
import { reachCells } from '../../storage/space/reach.js';
import type { WorldReader } from './world-reader.js';

/** What `world.stats()` reports. */
export interface WorldStats {
  readonly entities: number;
  readonly tables: number;
  /** Cells that hold an entity. */
  readonly cells: number;
  /** Groups of up to 64 neighbouring entities of one table. */
  readonly clusters: number;
  /** Clusters of bodies that extend more than half a cell from their centre. */
  readonly oversizedClusters: number;
  /** The share of page slots that hold an entity. */
  readonly clusterFill: number;
  /** How far queries search beyond their shape, in cells, because bodies overhang their cell. */
  readonly reachCells: number;
  /** Memory that holds the world. */
  readonly usedBytes: number;
  /** Memory that the world has taken, which `maxBytes` limits. */
  readonly reservedBytes: number;
  /** Entities in the clusters that queries have opened so far. */
  readonly candidates: number;
  /** Those of them that matched. */
  readonly hits: number;
  /** How many entities queries have read for each that matched; lower is a tidier layout. */
  readonly candidatesPerHit: number;
  /** Entities that ticks have moved so far, to tidy the layout. */
  readonly repairedEntities: number;
  /** Clusters that wait for a tick's upkeep. */
  readonly pendingRepairs: number;
  /** Observers that are neither disposed of nor garbage collected, with those on workers. */
  readonly observers: number;
  /** The packets that they have encoded so far, and the bytes of those. */
  readonly packets: number;
  readonly packetBytes: number;
}

/** @internal */
export function statsOf({ store, router, poller }: WorldReader): WorldStats {
  const { i32, f64, u8, scratchF64 } = store.arena;
  let clusters = 0;
  let lanes = 0;
  for (const table of store.allTables) {
    for (const cluster of store.clusters.list(table)) {
      clusters++;
      lanes += i32[cluster + Cluster.capacity];
    }
  }
  const candidates = scratchF64[Scratch.candidates / 2];
  const hits = scratchF64[Scratch.hits / 2];
  return {
    entities: store.size - store.ghostCount,
    tables: store.tables.length,
    cells: store.spaces.all.reduce((sum, { grid }) => sum + countOccupiedSquares(store.arena, grid, store.tables), 0),
    clusters,
    oversizedClusters: i32[Global.oversizedClusterCount],
    clusterFill: lanes === 0 ? 0 : i32[Global.entityCount] / lanes,
    reachCells: reachCells(store.arena),
    usedBytes: store.heap.usedBytes,
    reservedBytes: u8.length,
    candidates,
    hits,
    candidatesPerHit: candidates / Math.max(hits, 1),
    repairedEntities: f64[Global.repairedEntities / 2],
    pendingRepairs: store.repairQueue.length,
    observers: router.observerCount,
    packets: poller.packets,
    packetBytes: poller.packetBytes,
  };
}
