// Checked rows wait on disk until the whole file has been read, so that memory does not grow with the file.

import { appendFileSync, closeSync, openSync, readSync, rmSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';

/** Batches in a file of their own. */
export class Spill<Item> {
  rows = 0;
  bytes = 0;
  private readonly lengths: number[] = [];

  constructor(readonly path: string) {
    rmSync(path, { force: true });
  }

  get batchCount(): number {
    return this.lengths.length;
  }

  add(batch: Item, rows: number): void {
    const bytes = serialize(batch);
    appendFileSync(this.path, bytes);
    this.lengths.push(bytes.length);
    this.rows += rows;
    this.bytes += bytes.length;
  }

  *read(): Generator<Item> {
    const file = openSync(this.path, 'a+');
    let position = 0;
    for (const length of this.lengths) {
      const bytes = Buffer.allocUnsafeSlow(length);
      position += readSync(file, bytes, 0, length, position);
      yield deserialize(bytes);
    }
    closeSync(file);
  }

  /** Reads the batches for the last time, and removes the file. */
  *take(): Generator<Item> {
    yield* this.read();
    rmSync(this.path);
  }
}
