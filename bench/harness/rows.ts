import { CASES, type CaseId } from '../cases.js';
import type { WorldName } from '../workload/crowd.js';
import type { State } from '../workload/states.js';

export type Unit = 'times' | 'bytes' | 'ns' | 'count';

/** One measurement. A ratio's two times always come from the same run. */
export interface Row {
  id: CaseId;
  /** Tells the rows of one case apart, such as "150 in view". May be empty. */
  variant: string;
  value: number;
  details: string;
  /** Absent if the suite has one fixed world. */
  world?: WorldName;
  size: number;
  state: State;
  /** The version and the machine. */
  setup: string;
}

/** Floors and goals apply from this size. */
export const LARGE_WORLD = 100_000;

export const isLarge = ({ world, size }: Row): boolean => !world || size >= LARGE_WORLD;

/** The row's floor or limit, if it has one. */
export function boundOf(row: Row): number | undefined {
  const { peer, floor, limit, handWritten } = CASES[row.id];
  if (!isLarge(row)) return peer && !handWritten ? 1 : undefined;
  return typeof floor === 'function' ? floor(row) : (floor ?? limit);
}

export function misses(id: CaseId, value: number, target: number | undefined): boolean {
  return target !== undefined && !(CASES[id].peer ? value >= target : value <= target);
}

export const isMissed = (row: Row): boolean => misses(row.id, row.value, boundOf(row));

export const distinct = <T>(values: T[]): T[] => [...new Set(values)];

/** Groups keep the order of their first rows. */
export const groupBy = (rows: Row[], keyOf: (row: Row) => unknown): Row[][] =>
  distinct(rows.map(keyOf)).map((key) => rows.filter((row) => keyOf(row) === key));

/** The rows of each of these cases that has any, in the cases' order. */
export const byCase = (rows: Row[], cases: object = CASES): Row[][] =>
  Object.keys(cases)
    .map((id) => rows.filter((row) => row.id === id))
    .filter((group) => group.length > 0);

export const geometricMean = (rows: Row[]): number =>
  Math.exp(rows.reduce((sum, { value }) => sum + Math.log(value), 0) / rows.length);

const SCALES: Record<Unit, { step: number; suffixes: string[] }> = {
  times: { step: 1, suffixes: ['×'] },
  bytes: { step: 1024, suffixes: [' B', ' KiB', ' MiB', ' GiB'] },
  ns: { step: 1000, suffixes: [' ns', ' µs', ' ms', ' s'] },
  count: { step: 1000, suffixes: ['', 'k', 'M'] },
};

export function formatValue(value: number, unit: Unit = 'times', digits = 3): string {
  const { step, suffixes } = SCALES[unit];
  let power = 0;
  while (power < suffixes.length - 1 && Math.abs(value) >= step ** (power + 1)) power++;
  return Number((value / step ** power).toPrecision(digits)) + suffixes[power];
}

export const formatCount = (count: number): string => formatValue(count, 'count');
export const formatHits = (hits: number): string => `${formatCount(hits)} ${hits === 1 ? 'hit' : 'hits'}`;

/** The lowest and highest value of some rows of one case. A unit that both share is written once. */
export function formatRange(rows: Row[], digits?: number): string {
  if (rows.length === 0) return '–';
  const values = rows.map(({ value }) => value);
  const ends = [Math.min(...values), Math.max(...values)];
  return distinct(ends.map((value) => formatValue(value, CASES[rows[0].id].unit, digits)))
    .join('–')
    .replace(/([^\d.]+)–([\d.]+\1)$/, '–$2');
}
