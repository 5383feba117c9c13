// A reusable, growing buffer of wire values. Growing replaces the views, so callers read them after `reserve`.

import { Tag, VARINT_BASE, WORD_BYTES } from '../replica/format.js';

const FIRST_BYTES = 2 ** 10;
/** A larger buffer that is mostly unused is let go, so that one huge packet leaves nothing behind. */
const KEPT_BYTES = 2 ** 20;
const MAX_VARINT_BYTES = 8;

export const toZigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value);

export class Writer {
  /** In bytes. */
  length = 0;
  bytes = new Uint8Array(FIRST_BYTES);
  words = new Int32Array(this.bytes.buffer);
  view = new DataView(this.bytes.buffer);

  clear(): void {
    const { length } = this;
    this.length = 0;
    if (this.bytes.length > KEPT_BYTES && this.bytes.length > length * 8) this.resize(FIRST_BYTES);
  }

  /** Makes room for this many more bytes. */
  reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.resize(2 ** Math.ceil(Math.log2(this.length + count)));
  }

  /** Adds bytes for the caller to fill, and returns where they start. */
  claim(count: number): number {
    this.reserve(count);
    this.length += count;
    return this.length - count;
  }

  padToWord(): void {
    while (this.length % WORD_BYTES !== 0) this.u8(Tag.padding);
  }

  u8(value: number): void {
    const at = this.claim(1);
    this.bytes[at] = value;
  }

  i32(value: number): void {
    const at = this.claim(4);
    this.view.setInt32(at, value, true);
  }

  f32(value: number): void {
    const at = this.claim(4);
    this.view.setFloat32(at, value, true);
  }

  f64(value: number): void {
    const at = this.claim(8);
    this.view.setFloat64(at, value, true);
  }

  unsigned(value: number): void {
    this.reserve(MAX_VARINT_BYTES);
    const { bytes } = this;
    let at = this.length;
    let rest = value;
    for (; rest >= VARINT_BASE; rest = Math.floor(rest / VARINT_BASE)) bytes[at++] = rest | VARINT_BASE;
    bytes[at] = rest;
    this.length = at + 1;
  }

  signed(value: number): void {
    this.unsigned(toZigzag(value));
  }

  /** Code units rather than UTF-8, so that any JavaScript string arrives exactly. */
  string(text: string): void {
    this.unsigned(text.length);
    for (let index = 0; index < text.length; index++) this.unsigned(text.charCodeAt(index));
  }

  blob(value: Uint8Array): void {
    this.unsigned(value.length);
    const at = this.claim(value.length);
    this.bytes.set(value, at);
  }

  /** Appends a stretch of another writer's bytes. */
  copy(source: Writer, start: number, end: number): void {
    const count = end - start;
    let at = this.claim(count);
    let from = start;
    for (const { view } = source; from + WORD_BYTES <= end; from += WORD_BYTES, at += WORD_BYTES) {
      this.view.setInt32(at, view.getInt32(from, true), true);
    }
    while (from < end) this.bytes[at++] = source.bytes[from++];
  }

  private resize(byteLength: number): void {
    const bytes = new Uint8Array(byteLength);
    bytes.set(this.bytes.subarray(0, this.length));
    this.bytes = bytes;
    this.words = new Int32Array(bytes.buffer);
    this.view = new DataView(bytes.buffer);
  }
}
