// Persistent worlds in temporary directories.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type OpenOptions, openWorld, type PersistentWorld } from 'hinterland/lmdb';
import type { Crowd } from './crowd.js';
import { CELL_SIZE } from './settings.js';
import { WALKER, type WalkerWorld, walkerColumns } from './worlds.js';

export interface SavedWalkers extends WalkerWorld {
  world: PersistentWorld;
}

export const makeTemporaryDirectory = (): string => mkdtempSync(join(tmpdir(), 'hinterland-bench-'));

export async function inTemporaryDirectory(work: (directory: string) => Promise<void>): Promise<void> {
  const directory = makeTemporaryDirectory();
  try {
    await work(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

export async function openWalkers(directory: string, options: OpenOptions = {}): Promise<SavedWalkers> {
  const world = await openWorld(directory, { cellSize: CELL_SIZE, ...options });
  return { world, walkers: world.table('walker', WALKER) };
}

export function spawnCrowd({ walkers }: WalkerWorld, crowd: Crowd): void {
  walkers.spawnMany(walkerColumns(crowd));
}

export const fileBytes = (directory: string): number => statSync(join(directory, 'world.mdb')).size;
