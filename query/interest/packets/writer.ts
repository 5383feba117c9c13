// A reusable, growing buffer of wire values. Growing replaces the views, so callers read them after `claim`.

import { VARINT_BASE, VARINT_BITS, WORD_BYTES } from '../wire/format.js';

const FIRST_BYTES = 2 ** 10;
/** A larger buffer that is mostly unused is let go, so that one huge packet leaves nothing behind. */
const KEPT_BYTES = 2 ** 20;
const MAX_VARINT_BYTES = 8;
/** Up to here, a loop is faster than a call to `copyWithin`. */
const SHORT_COPY_BYTES = 64;

export const toZigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value);

export class Writer {
  /** In bytes. */
  length = 0;
  private buffer = new ArrayBuffer(FIRST_BYTES);
  bytes = new Uint8Array(this.buffer);
  view = new DataView(this.buffer);

  clear(): void {
    const { length } = this;
    this.length = 0;
    if (this.bytes.length > KEPT_BYTES && this.bytes.length > length * 8) this.resize(FIRST_BYTES);
  }

  /** Adds bytes for the caller to fill, and returns where they start. */
  claim(count: number): number {
    const start = this.length;
    if (start + count > this.bytes.length) this.resize(start + count);
    this.length = start + count;
    return start;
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
    let at = this.claim(MAX_VARINT_BYTES);
    const { bytes } = this;
    let large = value;
    for (; large >= 2 ** 31; large = Math.floor(large / VARINT_BASE)) bytes[at++] = large | VARINT_BASE;
    // Shifting is several times faster than dividing.
    let rest = large | 0;
    for (; rest >= VARINT_BASE; rest >>= VARINT_BITS) bytes[at++] = rest | VARINT_BASE;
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

  /** Appends a copy of an earlier stretch. */
  repeat(start: number, end: number): void {
    const count = end - start;
    // Whole words are copied, and what runs past the end is given back.
    const to = this.claim(count + WORD_BYTES);
    const { bytes, view } = this;
    this.length -= WORD_BYTES;
    if (count > SHORT_COPY_BYTES) bytes.copyWithin(to, start, end);
    else
      for (let done = 0; done < count; done += WORD_BYTES)
        view.setInt32(to + done, view.getInt32(start + done, true), true);
  }

  /** Takes off everything from `start` on, as a copy: at the front of `target` if it fits, or in a buffer of its own. */
  cut(start: number, target: Uint8Array | undefined): Uint8Array {
    const { bytes, length: end } = this;
    this.length = start;
    if (target === undefined || target.length < end - start) return bytes.slice(start, end);
    target.set(new Uint8Array(this.buffer, start, end - start));
    return target.subarray(0, end - start);
  }

  private resize(leastBytes: number): void {
    const bytes = new Uint8Array(2 ** Math.ceil(Math.log2(leastBytes)));
    bytes.set(this.bytes.subarray(0, this.length));
    this.buffer = bytes.buffer;
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }
}
