// Checks and copies a value for `meta` or an event. It refuses what would not come back as it went in, or could not be saved.

import { isUint8Array, show } from '../base/checks.js';
import { fail } from '../base/errors.js';

const MAX_DEPTH = 100;
/**
 * A value's size is 1 for each byte and each UTF-16 code unit, plus `ITEM_SIZE` for each item in it. A persistent world
 * saves it as JSON, which is at most 6 times as long, and so fits in the longest string that V8 allows.
 */
const MAX_SIZE = 2 ** 26;
const ITEM_SIZE = 8;
/** Writing a bigint in decimal takes more than linear time. */
const MAX_BIGINT_BITS = 2 ** 20;
/** A smaller part is quicker to copy again than to look up. */
const MIN_REMEMBERED_SIZE = 2 ** 12;

interface Part {
  readonly copy: unknown;
  readonly size: number;
}

class Copier {
  /** Whether the copy holds some part twice. */
  hasSharedParts = false;
  private readonly what: string;
  private readonly mayShare: boolean;
  private readonly ancestors: object[] = [];
  private largeParts: Map<object, Part> | undefined = undefined;
  private size = 0;

  constructor(what: string, mayShare: boolean) {
    this.what = what;
    this.mayShare = mayShare;
  }

  copy(value: unknown): unknown {
    const isAbsent = value === undefined && this.ancestors.length === 0;
    if (isAbsent || typeof value === 'function' || typeof value === 'symbol') {
      this.refuse(`${show(value)} is not plain data`);
    }
    if (typeof value === 'string') this.addSize(value.length);
    else if (typeof value === 'bigint') this.measureBigint(value);
    if (typeof value !== 'object' || value === null) return value;

    const known = this.largeParts?.get(value);
    if (known !== undefined) {
      this.addSize(known.size);
      this.hasSharedParts = true;
      return known.copy;
    }
    const sizeBefore = this.size;
    const copy = isUint8Array(value) ? this.copyBytes(value) : this.copyContainer(value);
    const size = this.size - sizeBefore;
    if (this.mayShare && size >= MIN_REMEMBERED_SIZE) {
      this.largeParts ??= new Map();
      this.largeParts.set(value, { copy, size });
    }
    return copy;
  }

  /** Serializing a view would include its whole buffer. */
  private copyBytes(bytes: Uint8Array): Uint8Array {
    this.addSize(bytes.length);
    return new Uint8Array(bytes);
  }

  private copyContainer(value: object): object {
    const { ancestors } = this;
    if (ancestors.includes(value)) this.refuse('the value contains itself');
    if (ancestors.length === MAX_DEPTH) this.refuse(`the value is nested more than ${MAX_DEPTH} deep`);
    ancestors.push(value);
    const copy = Array.isArray(value) ? this.copyArray(value) : this.copyObject(value);
    ancestors.pop();
    return copy;
  }

  private copyArray(array: readonly unknown[]): unknown[] {
    const { length } = array;
    this.addSize(length * ITEM_SIZE);
    const copy: unknown[] = [];
    for (let index = 0; index < length; index++) copy.push(this.copy(array[index]));
    return copy;
  }

  private copyObject(object: object): object {
    const prototype = Object.getPrototypeOf(object);
    if (prototype !== null && Object.getPrototypeOf(prototype) !== null) {
      this.refuse(`${show(object)} is not plain data`);
    }
    const entries = Object.entries(object);
    for (const entry of entries) {
      this.addSize(ITEM_SIZE + entry[0].length);
      entry[1] = this.copy(entry[1]);
    }
    return Object.fromEntries(entries);
  }

  private measureBigint(value: bigint): void {
    if (BigInt.asIntN(MAX_BIGINT_BITS + 1, value) !== value) {
      this.refuse(`a bigint has more than ${MAX_BIGINT_BITS} bits`);
    }
    this.addSize(value.toString(16).length);
  }

  private addSize(size: number): void {
    this.size += size;
    if (this.size <= MAX_SIZE) return;
    this.refuse(
      `the value is larger than ${MAX_SIZE / 2 ** 20} MiB, counting 1 for each byte or character and ${ITEM_SIZE} for ` +
        'each item of an array or object, every time that it appears; split it up',
    );
  }

  private refuse(problem: string): never {
    return fail('INVALID_VALUE', `${this.what}: ${problem}`);
  }
}

/**
 * A deep copy that shares nothing with `value` or within itself. A few arrays that each hold the next one twice expand
 * to a huge tree, so the first pass copies each large part once and checks the size, and a second expands the repeats.
 */
export function copyPlainData(what: string, value: unknown): unknown {
  const copier = new Copier(what, true);
  const copy = copier.copy(value);
  return copier.hasSharedParts ? new Copier(what, false).copy(copy) : copy;
}
