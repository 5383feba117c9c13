// Copies a world's records to a new lmdb file, and checks the copy. Free pages are left behind, so the copy is the size
// of the data. lmdb's own compacting copy cannot be used: it crashes on its first write.

import { Buffer } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { HinterlandError } from '../base/errors.js';
import { Database, type Write } from './file/database.js';
import { importLmdb, type Lmdb } from './file/environment.js';
import { codeOf, readFailure } from './file/failures.js';
import { GuardedTree } from './file/guarded-tree.js';
import { ReadTransaction } from './file/read-transaction.js';
import { Records } from './file/records.js';
import { TreeGuard } from './file/tree-guard.js';
import { readHead } from './format/head.js';
import { verifyRecords } from './format/verify.js';

/** The game goes on meanwhile, so the work holds the thread for only about this long at a time. */
const SLICE_MS = 2;
/** A batch is queued in one go and flushed to the disk, so these trade the longest pause against the flushes. */
const BATCH_BYTES = 2 ** 23;
const BATCH_RECORDS = 2 ** 12;
const OWNER_READ_WRITE = 0o600;

/** Runs `visit` on each item, and lets the event loop turn between slices. */
async function inSlices<Item>(items: Iterable<Item>, visit?: (item: Item) => Promise<void> | undefined): Promise<void> {
  let pausedAt = performance.now();
  for (const item of items) {
    const waiting = visit?.(item);
    if (waiting === undefined && performance.now() - pausedAt < SLICE_MS) continue;
    await (waiting ?? setImmediate());
    pausedAt = performance.now();
  }
}

/** The records of the transaction as they would be after the writes `unsaved`. Undefined for a step that only checks. */
function* listRecords(
  source: Database,
  transaction: ReadTransaction,
  unsaved: readonly Write[],
): Generator<Write | undefined> {
  const changed = new Set(unsaved.map(({ key }) => key));
  try {
    for (const _ of transaction.iterate(() => new TreeGuard(transaction.pages).checkAll())) yield undefined;
    for (const { key: name, value } of transaction.iterate(() => source.root.getRange({ ...transaction.options }))) {
      const key = name.toString('latin1');
      yield changed.has(key) ? undefined : { key, name: Buffer.from(name), value };
    }
  } catch (cause) {
    throw readFailure(source.file, cause);
  }
  yield* unsaved.filter(({ value }) => value !== undefined);
}

async function fill(target: Database, records: Iterable<Write | undefined>): Promise<void> {
  let batch: Write[] = [];
  let bytes = 0;
  const commit = (): Promise<void> => {
    const writes = batch;
    [batch, bytes] = [[], 0];
    return target.commit(writes);
  };
  await inSlices(records, (record) => {
    if (record?.value === undefined) return undefined;
    batch.push(record);
    bytes += record.value.length;
    return bytes >= BATCH_BYTES || batch.length >= BATCH_RECORDS ? commit() : undefined;
  });
  if (batch.length > 0) await commit();
}

async function verify(lmdb: Lmdb, file: string): Promise<void> {
  const records = new Records(await GuardedTree.open(lmdb, file, true));
  try {
    await inSlices(verifyRecords(records, readHead(records)));
  } finally {
    await records.close();
  }
}

/**
 * Copies the commit that is the latest at the call, with the writes `unsaved` on top. `outcome` starts the message if
 * the world is damaged. The copy is no more widely readable than the source.
 */
export async function copyWorld(
  source: Database,
  file: string,
  outcome: string,
  unsaved: readonly Write[] = [],
): Promise<void> {
  try {
    const transaction = new ReadTransaction(source);
    let lmdb: Lmdb;
    try {
      lmdb = await importLmdb();
      const mode = source.fileStats.mode | OWNER_READ_WRITE;
      await Database.create(lmdb, file, mode, (target) => fill(target, listRecords(source, transaction, unsaved)));
    } finally {
      transaction.close();
    }
    await verify(lmdb, file);
  } catch (cause) {
    if (codeOf(cause) !== 'CORRUPT' && codeOf(cause) !== 'NOT_A_WORLD') throw cause;
    const message = `${outcome}, since ${source.file} or its copy is damaged: ${(cause as Error).message}`;
    throw new HinterlandError('CORRUPT', message, { cause });
  }
}
