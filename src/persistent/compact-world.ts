import { type Compaction, compact } from '../../storage/lmdb/compact.js';
import { checkPath } from './options.js';

export type { Compaction };

/** Shrinks a saved world to the size of its data. It must have no writer. If this is interrupted, nothing is lost. */
export async function compactWorld(path: string): Promise<Compaction> {
  checkPath(path, 'compactWorld');
  return compact(path);
}
