// Checked rows wait on disk until the whole file has been read, so that memory does not grow with the file.

import { appendFileSync, closeSync, openSync, readSync, rmSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import type { Batch } from '../read/batch.js';

/** Batches in a file of their own, which can be read once. */
export class Spill {
  rows = 0;
  bytes = 0;
  private readonly lengths: number[] = [];

  constructor(readonly path: string) {
    rmSync(path, { force: true });
  }

  add(batch: Batch): void {
    const bytes = serialize(batch);
    appendFileSync(this.path, bytes);
    this.lengths.push(bytes.length);
    this.rows += batch.places.length;
    this.bytes += bytes.length;
  }

  *take(): Generator<Batch> {
    const file = openSync(this.path, 'a+');
    let position = 0;
    for (const length of this.lengths) {
      const bytes = Buffer.allocUnsafeSlow(length);
      position += readSync(file, bytes, 0, length, position);
      yield deserialize(bytes);
    }
    closeSync(file);
    rmSync(this.path);
  }
}
