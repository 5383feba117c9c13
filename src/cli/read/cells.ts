// Parses single cells as numbers and booleans.

import type { FieldType } from '../../index.js';
import type { Cell, DecimalMark } from './source.js';

const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const SPECIAL_NUMBERS = ['NaN', 'Infinity', '-Infinity'];
/** Digits that would change if read as a number, such as 007 or +4930123. */
const CODE = /^(\+\d+|-?0\d+)$/;

const GROUPED_NUMBERS = {
  point: /^[-+−]?[1-9]\d{0,2}([,'’\s]\d{3}){1,6}(\.\d*)?$/,
  comma: /^[-+−]?[1-9]\d{0,2}([.'’\s]\d{3}){1,6}(,\d*)?$/,
};
const THOUSANDS_SEPARATORS = { point: /[,'’\s]/g, comma: /[.'’\s]/g };

export type Range = readonly [min: number, max: number];

/** The whole numbers that each integer type holds. */
export const INTEGER_RANGES = {
  i8: [-(2 ** 7), 2 ** 7 - 1],
  u8: [0, 2 ** 8 - 1],
  i16: [-(2 ** 15), 2 ** 15 - 1],
  u16: [0, 2 ** 16 - 1],
  i32: [-(2 ** 31), 2 ** 31 - 1],
  u32: [0, 2 ** 32 - 1],
  entity: [0, Number.MAX_SAFE_INTEGER],
  bool: [0, 1],
} as const;

/** The compiler checks that this lists every field type. */
const RANGES: Record<FieldType, Range | undefined> = {
  ...INTEGER_RANGES,
  f32: undefined,
  f64: undefined,
  string: undefined,
  bytes: undefined,
};

export const FIELD_TYPES = Object.keys(RANGES);

export function rangeOf(type: FieldType): Range | undefined {
  return RANGES[type];
}

export function isEmpty(cell: Cell): boolean {
  return cell === undefined || cell === null || (typeof cell === 'string' && cell.trim() === '');
}

export function toNumber(cell: Cell, decimalMark: DecimalMark): number | undefined {
  if (typeof cell !== 'string') return typeof cell === 'number' ? cell : undefined;
  if (decimalMark === 'comma' && cell.includes('.')) return undefined;
  if (NUMBER.test(cell)) return Number(cell);
  const text = (decimalMark === 'point' ? cell : cell.replace(',', '.')).replace('−', '-').trim();
  return NUMBER.test(text) || SPECIAL_NUMBERS.includes(text) ? Number(text) : undefined;
}

/** Takes the separators out of a number whose digits are grouped in threes. Any other cell is returned as it is. */
export function withoutThousands(cell: Cell, decimalMark: DecimalMark): Cell {
  if (typeof cell !== 'string' || decimalMark === 'either') return cell;
  return GROUPED_NUMBERS[decimalMark].test(cell.trim()) ? cell.replace(THOUSANDS_SEPARATORS[decimalMark], '') : cell;
}

/** Whether reading these characters as `value` would lose something. */
export function isCode(text: string, value: number): boolean {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return CODE.test(text.trim());
  return Number.isFinite(value) ? /^\s*[-+]?\d+\s*$/.test(text) : /\d/.test(text);
}

/** Whether this is a whole number too long to come back from an `f64` as it was written. */
export function losesDigits(text: string): boolean {
  const digits = /^\s*[-+]?0*([1-9]\d{15,})\s*$/.exec(text)?.[1];
  return digits !== undefined && String(Number(digits)) !== digits;
}

/** 1 for true and 0 for false. */
export function toFlag(cell: Cell): number | undefined {
  const word = String(cell).trim().toLowerCase();
  return word === 'true' ? 1 : word === 'false' ? 0 : undefined;
}
