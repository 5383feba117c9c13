// Turns what the file system and lmdb throw into errors with a code.

import { HinterlandError } from '../../errors.js';

export function storageFailure(doing: string, cause: unknown): HinterlandError {
  if (cause instanceof HinterlandError) return cause;
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new HinterlandError('STORAGE_FAILED', `could not ${doing}: ${reason}`, { cause });
}

export function attempt<Result>(doing: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw storageFailure(doing, cause);
  }
}

export async function importOptional<Module>(name: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    const message = `a persistent world needs the optional package '${name}', which did not load; run npm install ${name}`;
    throw new HinterlandError('MISSING_DEPENDENCY', message, { cause });
  }
}
