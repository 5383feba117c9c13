// Reads a packet's bits, and refuses to read past its end.

import { Order, UNIT_BASE, UNIT_BITS, UNROUNDED_ZEROS } from '../../query/interest/wire/format.js';
import { Pair } from '../../query/interest/wire/prediction.js';
import { fail } from '../../storage/base/errors.js';

export function refuse(problem: string): never {
  return fail('INVALID_PACKET', `cannot apply the packet: ${problem}`);
}

/** Code units that are joined at once. Adding them one by one would cost a 32-byte string node for each. */
const STRING_CHUNK = 4096;
/** The most bits that one word holds, wherever in a byte they start. */
const CHUNK_BITS = 24;

const float = new DataView(new ArrayBuffer(8));

export class Reader {
  /** The f64 behind the last NaN that `steps` returned. */
  unrounded = 0.5;
  private readonly view: DataView;
  /** In bytes. A word can be read anywhere up to here, since the checksum follows. */
  private readonly end: number;
  private at: number;
  /** How many bits of the byte at `at` have been read. */
  private shift = 0;

  constructor(view: DataView, start: number, end: number) {
    this.view = view;
    this.at = start;
    this.end = end;
  }

  get bitsLeft(): number {
    return (this.end - this.at) * 8 - this.shift;
  }

  /** Up to 24. */
  bits(count: number): number {
    const value = this.peek() & ((1 << count) - 1);
    this.skip(count);
    return value;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  unsigned(order: Order): number {
    const word = this.peek();
    const zeros = 31 - Math.clz32(word & -word);
    const width = zeros + order;
    if (word === 0 || zeros + width >= CHUNK_BITS) return this.afterZeros(this.countZeros(), order);
    this.skip(zeros + width + 1);
    return ((word >> (zeros + 1)) & ((1 << width) - 1)) + (1 << width) - (1 << order);
  }

  signed(order: Order): number {
    return fromZigzag(this.unsigned(order));
  }

  /** A number of steps counted from `base`, or NaN for a value that is in `unrounded`. */
  steps(base: number, order: Order): number {
    let code: number;
    if (this.peek() !== 0) code = this.unsigned(order);
    else {
      const zeros = this.countZeros();
      if (zeros === UNROUNDED_ZEROS) {
        this.unrounded = this.f64();
        return Number.NaN;
      }
      code = this.afterZeros(zeros, order);
    }
    const steps = base + fromZigzag(code);
    return Math.abs(steps) <= Pair.maxSteps ? steps : refuse('it holds a number of steps that is too large');
  }

  i32(): number {
    return this.bits(16) | (this.bits(16) << 16);
  }

  f32(): number {
    float.setInt32(0, this.i32(), true);
    return float.getFloat32(0, true);
  }

  f64(): number {
    float.setInt32(0, this.i32(), true);
    float.setInt32(4, this.i32(), true);
    return float.getFloat64(0, true);
  }

  /** The length of a list whose items take a bit at least. */
  count(order: Order): number {
    const count = this.unsigned(order);
    return count <= this.bitsLeft ? count : refuseTruncated();
  }

  string(): string {
    let text = '';
    for (let rest = this.count(Order.value); rest > 0; rest -= STRING_CHUNK) {
      const units: number[] = [];
      for (let count = Math.min(rest, STRING_CHUNK); count > 0; count--) units.push(this.codeUnit());
      text += String.fromCharCode(...units);
    }
    return text;
  }

  /** A copy, since the packet's memory is the caller's. */
  blob(): Uint8Array {
    const length = this.unsigned(Order.value);
    this.align();
    if (length > this.end - this.at) refuseTruncated();
    this.at += length;
    return new Uint8Array(this.view.buffer, this.view.byteOffset + this.at - length, length).slice();
  }

  align(): void {
    this.skip(-this.shift & 7);
  }

  private peek(): number {
    return (this.view.getInt32(this.at, true) >> this.shift) & ((1 << CHUNK_BITS) - 1);
  }

  private skip(count: number): void {
    const total = this.shift + count;
    this.at += total >> 3;
    this.shift = total & 7;
    if (this.at >= this.end && this.bitsLeft < 0) refuseTruncated();
  }

  /** Reads the one after the zeros too, unless there are `UNROUNDED_ZEROS` of them. */
  private countZeros(): number {
    let zeros = 0;
    while (zeros < UNROUNDED_ZEROS && !this.flag()) zeros++;
    return zeros;
  }

  private afterZeros(zeros: number, order: Order): number {
    let value = 2 ** (zeros + order) - 2 ** order;
    for (let done = 0; done < zeros + order; done += CHUNK_BITS) {
      value += this.bits(Math.min(zeros + order - done, CHUNK_BITS)) * 2 ** done;
    }
    return value <= Number.MAX_SAFE_INTEGER ? value : refuse('it holds an integer that is too large');
  }

  private codeUnit(): number {
    let unit = 0;
    for (let shift = 0; shift < 16; shift += UNIT_BITS) {
      const byte = this.bits(8);
      unit |= (byte % UNIT_BASE) << shift;
      if (byte < UNIT_BASE) return unit;
    }
    return refuse('it holds a character that is too large');
  }
}

function fromZigzag(code: number): number {
  if (code < 2 ** 31) return (code >> 1) ^ -(code & 1);
  return code % 2 === 0 ? code / 2 : -(code + 1) / 2;
}

function refuseTruncated(): never {
  return refuse('it ends in the middle of a section');
}
