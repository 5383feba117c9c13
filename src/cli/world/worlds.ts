// Opens worlds on disk. Persistence is an optional dependency, so it is loaded only here, and only when needed.

import { HinterlandError, type Space, type Table, type World } from '../../index.js';
import type { OpenOptions, PersistentWorld } from '../../lmdb.js';
import { quote } from '../read/source.js';

const MAX_LISTED = 50;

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

/** Quotes the first few. */
export function listNames(names: readonly string[]): string {
  const listed = names.slice(0, MAX_LISTED).map((name) => quote(name));
  return `${listed.join(', ') || 'none'}${names.length > MAX_LISTED ? ' and more' : ''}`;
}

function findNamed<Item extends Table | Space>(kind: string, items: readonly Item[], name: string): Item {
  const item = items.find((candidate) => candidate.name === name);
  if (item !== undefined) return item;
  const known = listNames(items.map((other) => other.name));
  throw new HinterlandError('INVALID_OPTION', `there is no ${kind} ${quote(name)}; the world has ${known}`);
}

/** The tables of those names, or all of them. */
export function tablesOf(world: World, names: readonly string[] | undefined): Table[] {
  return names === undefined ? world.tables : [...new Set(names)].map((name) => findNamed('table', world.tables, name));
}

export function spaceNamed(world: World, name: string): Space {
  return findNamed('space', world.spaces, name);
}
