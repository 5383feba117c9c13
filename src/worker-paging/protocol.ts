// How worker threads read a persistent world. Only the world's own thread has the files, so a worker that comes to cold
// land asks that thread to load it, and waits. A load changes the memory that workers read, so all of them pause for it.
// Nothing is evicted while the world is shared.

import type { MessagePort } from 'node:worker_threads';
import type { ErrorCode } from '../../storage/base/errors.js';
import type { RegionKey } from '../../storage/lmdb/paging/regions.js';
import type { Need, Traits } from '../../storage/space/cold-land.js';
import type { Surroundings } from '../../storage/space/eviction.js';
import type { Contents } from '../../storage/space/saved-land.js';

/** What a worker can ask of the world's own thread. Spaces are given by id, and tables by ordinal. */
export interface Questions {
  contentsAt(space: number, x: number, y: number, level: number): Contents;
  /** Returns whether the region's pages are now in memory. */
  loadRegion(space: number, x: number, y: number, need: Need): boolean;
  loadPage(cluster: number): void;
  /** Returns the entity's location, or 0. */
  loadEntity(id: number): number;
  traitsOf(id: number): Traits | undefined;
  loadTable(table: number): void;
  rootOfLookup(table: string, field: string): number;
  nodeOfLookup(table: string, field: string, node: number): Float64Array;
}

export interface Question {
  readonly name: keyof Questions;
  readonly args: readonly unknown[];
}

export type Response = { readonly value: unknown } | { readonly code: ErrorCode; readonly message: string };

/** What a worker is given when it starts. */
export interface LandStart {
  readonly gate: SharedArrayBuffer;
  /** Carries its questions, and the responses. */
  readonly port: MessagePort;
}

/** What a worker is told with each job. */
export interface LandState {
  readonly hasCold: boolean;
  /** `savedBitOf` each ordinal. */
  readonly tableBits: readonly number[];
  /** `ColdTraits.version`. When it changes, the worker forgets the traits that it was told. */
  readonly traitsVersion: number;
  /** The regions that were evicted since its last job. */
  readonly evicted: readonly RegionKey[] | 'any';
}

export function hasEvictions({ evicted }: LandState): boolean {
  return evicted === 'any' || evicted.length > 0;
}

/** What one of a worker's observers needs to stay in memory, as of its last poll. */
export const enum Pin {
  key = 0,
  polledAt = 1,
  /** Its `Surroundings`: `space`, `minX`, `minY`, `maxX` and `maxY`. */
  area = 2,
  /** How many addresses of clusters follow, or `RELEASED`. */
  clusterCount = 7,
  clusters = 8,
}

export const RELEASED = -1;
/** The key of the pin that stands for all of a worker's unfinished walks. */
export const WALKS_KEY = 0;
export const NO_AREA: Surroundings = { space: 0, minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };

/** The pins that a job has changed, end to end. */
export type PinReport = Float64Array;
