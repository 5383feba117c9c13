// `verify`, `backup` and `compact`.

import { countOf, formatBytes, type OutputOptions, report } from '../terminal/output.js';
import { readWorld } from '../world/worlds.js';

export function verify(path: string, options: OutputOptions): Promise<void> {
  return readWorld(path, (world) => {
    world.validate();
    const { size: entities, tables } = world;
    const contents = `${countOf(entities, 'entity', 'entities')} in ${countOf(tables.length, 'table')}`;
    report(options, { ok: true, entities, tables: tables.length }, [`${path} is sound: ${contents}.`]);
  });
}

export function backup(path: string, destination: string, options: OutputOptions): Promise<void> {
  return readWorld(path, async (world) => {
    await world.backup(destination);
    report(options, { destination }, [`Copied ${path} to ${destination}.`]);
  });
}

export async function compact(path: string, options: OutputOptions): Promise<void> {
  const sizes = await (await import('../../lmdb.js')).compactWorld(path);
  const change = `from ${formatBytes(sizes.bytesBefore)} to ${formatBytes(sizes.bytesAfter)}`;
  report(options, sizes, [`Compacted ${path} ${change}.`]);
}
