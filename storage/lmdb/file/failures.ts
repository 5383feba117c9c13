// Turns what the file system and lmdb throw into errors with a code.

import { HinterlandError } from '../../base/errors.js';

export function storageFailure(doing: string, cause: unknown): HinterlandError {
  if (cause instanceof HinterlandError) return cause;
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new HinterlandError('STORAGE_FAILED', `could not ${doing}: ${reason}`, { cause });
}

/** Node's codes are names, and lmdb's are numbers. */
export function codeOf(error: unknown): unknown {
  return (error as { code?: unknown }).code;
}

export function isPermissionError(error: unknown): boolean {
  return ['EACCES', 'EPERM', 'EROFS'].includes(codeOf(error) as string);
}

export function attempt<Result>(doing: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw storageFailure(doing, cause);
  }
}

/** MDB_PAGE_NOTFOUND, MDB_CORRUPTED and MDB_CURSOR_FULL, which only damaged pages cause. */
const DAMAGE_CODES: readonly unknown[] = [-30797, -30796, -30787];

/** CORRUPT only for damaged bytes. Other failures may be temporary, and must not be recorded as damage. */
export function readFailure(file: string, cause: unknown): HinterlandError {
  if (!DAMAGE_CODES.includes(codeOf(cause))) return storageFailure(`read ${file}`, cause);
  return new HinterlandError('CORRUPT', `the tree of ${file} is damaged: ${(cause as Error).message}`, { cause });
}

/** The optional packages, with the versions that package.json asks for. */
const OPTIONAL_VERSIONS = { lmdb: '3.5.9', koffi: '3', '@nats-io/kv': '3.3.1', '@nats-io/transport-node': '3.3.1' };

/** Some are native and cannot be bundled. Bundlers leave an import alone when its name is not a literal. */
export async function importOptional<Module>(
  name: keyof typeof OPTIONAL_VERSIONS,
  user = 'a persistent world',
): Promise<Module> {
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  } catch (cause) {
    const advice = `run npm install ${name}@${OPTIONAL_VERSIONS[name]}. A bundled program needs it installed beside the bundle`;
    const [reason] = String((cause as Error).message).split('\n');
    const message = `${user} needs the optional package '${name}', which did not load (${reason}); ${advice}`;
    throw new HinterlandError('MISSING_DEPENDENCY', message, { cause });
  }
}
