// Opens worlds on disk. Persistence is an optional dependency, so it is loaded only here, and only when needed.

import { HinterlandError, type Table, type World } from '../../index.js';
import type { OpenOptions, PersistentWorld } from '../../lmdb.js';
import { quote } from '../read/source.js';

/** Automatic checkpoints are off, so work that fails is not saved. */
export async function openWorld(path: string, options: OpenOptions): Promise<PersistentWorld> {
  return (await import('../../lmdb.js')).openWorld(path, { checkpointInterval: Infinity, ...options });
}

/** Reading sees one checkpoint, and so works beside a live server. */
export async function readWorld(path: string, read: (world: PersistentWorld) => unknown): Promise<void> {
  const world = await openWorld(path, { readOnly: true });
  await read(world);
  await world.close();
}

/** The tables of those names, or all of them. */
export function tablesOf(world: World, names: readonly string[] | undefined): Table[] {
  const find = (name: string): Table => {
    const table = world.tables.find((candidate) => candidate.name === name);
    if (table !== undefined) return table;
    const known = world.tables.map((other) => quote(other.name)).join(', ') || 'none';
    throw new HinterlandError('INVALID_OPTION', `there is no table ${quote(name)}; the world has ${known}`);
  };
  return names === undefined ? world.tables : [...new Set(names)].map(find);
}
