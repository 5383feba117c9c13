import type { WorldName } from '../workload/crowd.js';
import type { Timing } from './race.js';

export type Target = { atLeast: number } | { atMost: number };
export type Unit = 'times' | 'bytes' | 'ns';

/** One measurement, and the target that it is held to, if any. */
export interface Result {
  section: 'speed' | 'cliffs' | 'memory';
  work: string;
  value: number;
  unit: Unit;
  target?: Target;
  /** The peer or baseline of the target; `theirs` names the setting that was timed. */
  against?: string;
  ours?: Timing;
  theirs?: Timing;
  note?: string;
}

export interface Row extends Result {
  suite: string;
  world: WorldName;
  size: number;
}

export function isMissed({ value, target }: Result): boolean {
  if (!target) return false;
  return !('atLeast' in target ? value >= target.atLeast : value <= target.atMost);
}

const round = (value: number): string => String(Number(value.toPrecision(3)));

function scaled(value: number, step: number, suffixes: readonly string[]): string {
  let power = 0;
  while (power < suffixes.length - 1 && Math.abs(value) >= step ** (power + 1)) power++;
  return round(value / step ** power) + suffixes[power];
}

export const formatCount = (count: number): string => scaled(count, 1000, ['', 'k', 'M']);

export function formatValue(value: number, unit: Unit): string {
  if (unit === 'bytes') return scaled(value, 1024, [' B', ' KiB', ' MiB', ' GiB']);
  if (unit === 'ns') return scaled(value, 1000, [' ns', ' µs', ' ms', ' s']);
  return `${round(value)}×`;
}

export function formatTarget({ target, unit }: Result): string {
  if (!target) return '';
  return 'atLeast' in target ? `≥ ${formatValue(target.atLeast, unit)}` : `≤ ${formatValue(target.atMost, unit)}`;
}

export const formatTiming = ({ name, ns }: Timing): string => `${name} ${formatValue(ns, 'ns')}`;

export function detailsOf(row: Row): string {
  const timings = [row.ours, row.theirs].flatMap((timing) => (timing ? formatTiming(timing) : []));
  return [...timings, ...(row.note ? [row.note] : [])].join(' | ');
}

export function formatRow(row: Row): string {
  const verdict = isMissed(row) ? 'MISSED' : 'met';

  return [
    `  ${row.work}`.padEnd(52),
    formatValue(row.value, row.unit).padStart(9),
    formatTarget(row).padEnd(9),
    (row.target ? verdict : '').padEnd(6),
    detailsOf(row),
  ].join(' ');
}
