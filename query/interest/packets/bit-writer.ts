// A reusable, growing buffer of bits, lowest first. Growing replaces the views, so callers read them after `reserve`.

import { Order, UNIT_BASE, UNIT_BITS, UNROUNDED_ZEROS } from '../wire/format.js';

/** The most that one `bits` call takes. With the 7 bits that may be pending, it fits an i32. */
const enum Chunk {
  bits = 24,
  values = 2 ** 24,
}

const FIRST_BYTES = 2 ** 10;
/** A larger buffer that is mostly unused is let go, so that one huge packet leaves nothing behind. */
const KEPT_BYTES = 2 ** 20;
/** Every write stores a whole word. */
const SLACK_BYTES = 8;

/** Up to this many, a loop copies words faster than `set`. */
const FEW_WORDS = 100;

const float = new DataView(new ArrayBuffer(8));

export class BitWriter {
  /** How many bytes are complete. */
  length = 0;
  /** The bits of the next byte, and how many there are. */
  pending = 0;
  pendingBits = 0;
  bytes = new Uint8Array(FIRST_BYTES);
  view = new DataView(this.bytes.buffer);
  words = new Int32Array(this.bytes.buffer);

  /** In bits. */
  get position(): number {
    return this.length * 8 + this.pendingBits;
  }

  /** Goes to a position, and drops the bits after it. */
  seek(position: number): void {
    this.length = Math.floor(position / 8) | 0;
    this.pendingBits = position & 7;
    this.pending = this.bytes[this.length] & ((1 << this.pendingBits) - 1);
    this.bytes[this.length] = this.pending;
  }

  clear(): void {
    const { length } = this;
    this.length = this.pending = this.pendingBits = 0;
    if (this.bytes.length > KEPT_BYTES && this.bytes.length > length * 8) this.resize(FIRST_BYTES);
  }

  reserve(bytes: number): void {
    if (this.length + bytes + SLACK_BYTES > this.bytes.length) this.resize(this.length + bytes + SLACK_BYTES);
  }

  /** `value` must fit in `count` bits, which are `Chunk.bits` at most. */
  bits(value: number, count: number): void {
    this.reserve(0);
    const word = this.pending | (value << this.pendingBits);
    const total = this.pendingBits + count;
    this.view.setInt32(this.length, word, true);
    this.length += total >> 3;
    this.pending = word >> (total & ~7);
    this.pendingBits = total & 7;
  }

  /** How many bits of the last 32-bit word are in use. */
  get bitsInWord(): number {
    return ((this.length & 3) << 3) | this.pendingBits;
  }

  /** Copies the bits from `bitsInWord` up to `end`, both counted from the lowest bit of `source[start]`. */
  copyBits(source: Int32Array, start: number, end: number): void {
    const count = (end + 31) >> 5;
    this.reserve(count * 4);
    const { words } = this;
    const at = this.length >> 2;
    const added = -1 << this.bitsInWord;
    const first = (words[at] & ~added) | (source[start] & added);
    if (count > FEW_WORDS) words.set(source.subarray(start, start + count), at);
    else for (let word = 1; word < count; word++) words[(at + word) | 0] = source[(start + word) | 0];
    words[at] = first;
    this.seek(at * 32 + end);
  }

  flag(value: boolean): void {
    this.bits(value ? 1 : 0, 1);
  }

  /** An Exp-Golomb code: n zeros and a one, for a value that needs n + `order` more bits. */
  unsigned(value: number, order: Order): void {
    if (value < 2 ** 30) {
      const shifted = (value | 0) + (1 << order);
      const width = 31 - Math.clz32(shifted);
      const zeros = width - order;
      if (zeros + width < Chunk.bits) {
        this.bits((((shifted ^ (1 << width)) << 1) | 1) << zeros, zeros + width + 1);
        return;
      }
    }
    this.largeUnsigned(value, order);
  }

  signed(value: number, order: Order): void {
    this.unsigned(value < 0 ? -2 * value - 1 : 2 * value, order);
  }

  /** A number of steps counted from `base`, or `unrounded` if that number is NaN. */
  steps(steps: number, unrounded: number, base: number, order: Order): void {
    if (Number.isNaN(steps)) {
      this.wide(0, UNROUNDED_ZEROS);
      this.f64(unrounded);
    } else this.signed(steps - base, order);
  }

  i32(value: number): void {
    this.bits(value & 0xffff, 16);
    this.bits(value >>> 16, 16);
  }

  f32(value: number): void {
    float.setFloat32(0, value, true);
    this.i32(float.getInt32(0, true));
  }

  f64(value: number): void {
    float.setFloat64(0, value, true);
    this.i32(float.getInt32(0, true));
    this.i32(float.getInt32(4, true));
  }

  /** Code units rather than UTF-8, so that any JavaScript string arrives exactly. */
  string(text: string): void {
    this.unsigned(text.length, Order.value);
    this.reserve(text.length);
    for (let index = 0; index < text.length; index++) {
      let rest = text.charCodeAt(index);
      for (; rest >= UNIT_BASE; rest >>= UNIT_BITS) this.bits((rest % UNIT_BASE) + UNIT_BASE, 8);
      this.bits(rest, 8);
    }
  }

  /** A length, and the bytes from the next byte boundary on. */
  blob(value: Uint8Array): void {
    this.unsigned(value.length, Order.value);
    this.align();
    this.append(value);
  }

  /** For a writer that is at a byte boundary. */
  append(value: Uint8Array): void {
    this.reserve(value.length);
    this.bytes.set(value, this.length);
    this.length += value.length;
  }

  align(): void {
    this.bits(0, -this.pendingBits & 7);
  }

  /** A copy of the complete bytes: at the front of `target` if they fit there, or in a buffer of their own. */
  copy(target?: Uint8Array): Uint8Array {
    const { bytes, length } = this;
    if (target === undefined || target.length < length) return bytes.slice(0, length);
    target.set(bytes.subarray(0, length));
    return target.subarray(0, length);
  }

  private largeUnsigned(value: number, order: Order): void {
    let zeros = 0;
    let rest = value;
    for (let size = 1 << order; rest >= size; size *= 2) {
      rest -= size;
      zeros++;
    }
    this.wide(0, zeros);
    this.bits(1, 1);
    this.wide(rest, zeros + order);
  }

  /** `bits` for any count. */
  private wide(value: number, count: number): void {
    for (let rest = value, left = count; left > 0; rest = Math.floor(rest / Chunk.values), left -= Chunk.bits) {
      this.bits(rest & (Chunk.values - 1), Math.min(left, Chunk.bits));
    }
  }

  private resize(leastBytes: number): void {
    const bytes = new Uint8Array(2 ** Math.ceil(Math.log2(leastBytes)));
    bytes.set(this.bytes.subarray(0, this.length + 1));
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    this.words = new Int32Array(bytes.buffer);
  }
}
