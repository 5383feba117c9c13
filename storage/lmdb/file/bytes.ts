import { Buffer } from 'node:buffer';

const INITIAL_BYTES = 4096;

/** A reused, aligned buffer that one record at a time is built in or read into. Growing replaces the views. */
export class Bytes {
  length = 0;
  u8!: Buffer;
  u16!: Uint16Array;
  i32!: Int32Array;
  f64!: Float64Array;
  view!: DataView;

  constructor(capacity = INITIAL_BYTES) {
    this.use(capacity);
  }

  get content(): Buffer {
    return this.u8.subarray(0, this.length);
  }

  /** Adds bytes of any content, and returns where they start. */
  extend(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.u8.length) {
      const old = this.u8;
      this.use(this.length * 1.5);
      old.copy(this.u8, 0, 0, start);
    }
    return start;
  }

  private use(capacity: number): void {
    const buffer = new ArrayBuffer(Math.ceil(capacity / 8) * 8);
    this.u8 = Buffer.from(buffer);
    this.u16 = new Uint16Array(buffer);
    this.i32 = new Int32Array(buffer);
    this.f64 = new Float64Array(buffer);
    this.view = new DataView(buffer);
  }
}
