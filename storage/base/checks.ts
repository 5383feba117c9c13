// Checks that several public calls share.

import { type ErrorCode, fail } from './errors.js';
import { showAtDepth } from './show.js';

/** A user's value as it appears in a message. */
export function show(value: unknown): string {
  return showAtDepth(value, 0);
}

export function checkObject(value: unknown, what: string, code: ErrorCode): asserts value is object {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    fail(code, `${what} must be an object, got ${show(value)}`);
  }
}

/** Refuses unknown options, so that a misspelt one does not silently take its default. */
export function checkOptions(
  options: unknown,
  known: readonly string[],
  what: string,
  code: ErrorCode = 'INVALID_OPTION',
): void {
  checkObject(options, what, code);
  for (const name of Object.keys(options)) {
    if (!known.includes(name)) fail(code, `${what}: unknown option '${name}'; expected one of ${known.join(', ')}`);
  }
}

export function checkFunction(value: unknown, call: string): void {
  if (typeof value !== 'function') fail('INVALID_VALUE', `${call} needs a function, got ${show(value)}`);
}

/** Refuses an async callback, because its arguments are reused as soon as it returns. */
export function checkSynchronous(result: unknown, call: string): void {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') return;
  fail('ASYNC_CALLBACK', `the callback of ${call} returned a promise; it must finish before it returns`);
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

/** Unlike `instanceof`, these two also recognise values from another context, such as an iframe or Jest's sandbox. */
export function isUint8Array(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === 'Uint8Array';
}

export function isAsyncFunction(callback: object): boolean {
  return String(Reflect.get(callback, Symbol.toStringTag)).startsWith('Async');
}

/** A 32-bit mask, written signed or unsigned. */
export function isMask(value: unknown): value is number {
  return typeof value === 'number' && (value === (value | 0) || value === value >>> 0);
}

/** Any number but NaN. */
export function isNumber(value: unknown): value is number {
  return typeof value === 'number' && !Number.isNaN(value);
}
