// Reads a packet's values, and refuses to read past its end.

import { UNROUNDED, VARINT_BASE, WireType } from '../../query/interest/wire/format.js';
import { fail } from '../../storage/base/errors.js';

/** What a replicated column reads as. */
export type ReplicaValue = number | boolean | string | Uint8Array;

export function refuse(problem: string): never {
  return fail('INVALID_PACKET', `cannot apply the packet: ${problem}`);
}

/** Code units that are joined at once. Adding them one by one would cost a 32-byte string node for each. */
const STRING_CHUNK = 4096;

const fromZigzag = (value: number): number => (value % 2 === 0 ? value / 2 : -(value + 1) / 2);

export class Reader {
  readonly view: DataView;
  private readonly end: number;
  private at: number;

  constructor(view: DataView, start: number, end: number) {
    this.view = view;
    this.at = start;
    this.end = end;
  }

  get isDone(): boolean {
    return this.at === this.end;
  }

  /** Reads ahead, without moving on. */
  peekI32(offset: number): number {
    const start = this.skip(offset + 4);
    this.at = start;
    return this.view.getInt32(start + offset, true);
  }

  /** Returns where the skipped bytes start. */
  skip(bytes: number): number {
    if (bytes > this.end - this.at) refuse('it ends in the middle of a record');
    this.at += bytes;
    return this.at - bytes;
  }

  u8(): number {
    return this.view.getUint8(this.skip(1));
  }

  i8(): number {
    return this.view.getInt8(this.skip(1));
  }

  i32(): number {
    return this.view.getInt32(this.skip(4), true);
  }

  f64(): number {
    return this.view.getFloat64(this.skip(8), true);
  }

  unsigned(): number {
    let value = 0;
    for (let scale = 1; scale <= Number.MAX_SAFE_INTEGER; scale *= VARINT_BASE) {
      const byte = this.u8();
      value += (byte % VARINT_BASE) * scale;
      if (byte < VARINT_BASE && value <= Number.MAX_SAFE_INTEGER) return value;
    }
    return refuse('it holds an integer that is too large');
  }

  signed(): number {
    return fromZigzag(this.unsigned());
  }

  string(): string {
    let text = '';
    for (let rest = this.unsigned(); rest > 0; rest -= STRING_CHUNK) {
      const units: number[] = [];
      for (let count = Math.min(rest, STRING_CHUNK); count > 0; count--) units.push(this.unsigned());
      text += String.fromCharCode(...units);
    }
    return text;
  }

  /** A copy, since the packet's memory is the caller's. */
  bytes(length: number): Uint8Array {
    return new Uint8Array(this.view.buffer, this.view.byteOffset + this.skip(length), length).slice();
  }

  value(type: WireType, stepsPerUnit: number): ReplicaValue {
    switch (type) {
      case WireType.geometry: {
        const code = this.unsigned();
        return code === UNROUNDED ? this.f64() : fromZigzag(code - 1) / stepsPerUnit;
      }
      case WireType.unsigned:
        return this.unsigned();
      case WireType.signed:
        return this.signed();
      case WireType.f32:
        return this.view.getFloat32(this.skip(4), true);
      case WireType.f64:
        return this.f64();
      case WireType.bool:
        return this.u8() !== 0;
      case WireType.string:
        return this.string();
      case WireType.bytes:
        return this.bytes(this.unsigned());
    }
  }
}
