import { formatBytes, type OutputOptions, report } from '../terminal/output.js';

export async function compact(path: string, options: OutputOptions): Promise<void> {
  const sizes = await (await import('../../lmdb.js')).compactWorld(path);
  const change = `from ${formatBytes(sizes.bytesBefore)} to ${formatBytes(sizes.bytesAfter)}`;
  report(options, sizes, [`Compacted ${path} ${change}.`]);
}
