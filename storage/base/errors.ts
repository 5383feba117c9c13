/** What went wrong. Codes are stable; `docs/reference.md` explains each. */
export type ErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_SCHEMA'
  | 'SCHEMA_MISMATCH'
  | 'UNKNOWN_FIELD'
  | 'INVALID_VALUE'
  | 'INVALID_GEOMETRY'
  | 'OUT_OF_RANGE'
  | 'INVALID_ID'
  | 'DUPLICATE_ID'
  | 'DUPLICATE_KEY'
  | 'NO_SUCH_ENTITY'
  | 'NO_PLACE'
  | 'NO_SUCH_SPACE'
  | 'OUT_OF_MEMORY'
  | 'INVALID_QUERY'
  | 'STALE_CURSOR'
  | 'STALE_CLUSTER'
  | 'WRITE_LOCKED'
  | 'IN_TRANSACTION'
  | 'ASYNC_CALLBACK'
  | 'OBSERVER_STATE'
  | 'INVALID_PACKET'
  | 'INVALID_SNAPSHOT'
  | 'NOT_SHARED'
  | 'WORKER_FAILED'
  | 'UNSUPPORTED'
  | 'MISSING_DEPENDENCY'
  | 'WORLD_NOT_FOUND'
  | 'WORLD_IN_USE'
  | 'NOT_A_WORLD'
  | 'NEWER_FORMAT'
  | 'STORAGE_FAILED'
  | 'READ_ONLY'
  | 'CLOSED'
  | 'NOT_OWNER'
  | 'REALM_UNAVAILABLE'
  | 'REALM_MISMATCH'
  | 'UNSAFE_SERVER'
  | 'NAME_IN_USE'
  | 'STALE_SHARD'
  | 'BACKLOG_FULL'
  | 'INVALID_FILE'
  | 'CORRUPT';

/** Every error that hinterland throws. */
export class HinterlandError extends Error {
  override readonly name = 'HinterlandError';
  /** Stable across releases, unlike the message. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function fail(code: ErrorCode, message: string): never {
  throw new HinterlandError(code, message);
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof HinterlandError && error.code === 'OUT_OF_MEMORY';
}

/** The error, with the row or entity that caused it at the end of its message. */
export function naming(culprit: string, error: unknown): unknown {
  return error instanceof HinterlandError ? new HinterlandError(error.code, `${error.message} (${culprit})`) : error;
}
