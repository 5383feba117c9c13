// Persistent worlds in temporary directories.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type OpenOptions, openWorld, type PersistentWorld } from 'hinterland/lmdb';
import type { Crowd } from './crowd.js';
import { CELL_SIZE } from './settings.js';
import { WALKER, type WalkerWorld } from './worlds.js';

export interface SavedWalkers extends WalkerWorld {
  world: PersistentWorld;
}

export async function inTemporaryDirectory(work: (directory: string) => Promise<void>): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'hinterland-bench-'));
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

export function spawnCrowd({ walkers }: WalkerWorld, { x, y, radius, vx, vy }: Crowd): void {
  walkers.spawnMany({ x, y, radius, vx, vy });
}

export const fileBytes = (directory: string): number => statSync(join(directory, 'world.mdb')).size;
