// Rows saved as JSON, so that several partial runs can make one report.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { arch, cpus, totalmem, type } from 'node:os';
import { CASES } from '../cases.js';
import { formatValue, type Row } from './rows.js';

export function describeSetup(quick: boolean): string {
  const { version } = JSON.parse(readFileSync(new URL(import.meta.resolve('hinterland/package.json')), 'utf8'));
  const machine = `${cpus().length} × ${cpus()[0]?.model} (${arch()}), ${formatValue(totalmem(), 'bytes')}, ${type()}`;
  return `hinterland ${version} on ${machine}, Node ${process.versions.node}${quick ? ', with --quick' : ''}`;
}

/** Leaves out the rows of cases that no longer exist. */
export const readRows = (path: string): Row[] =>
  JSON.parse(readFileSync(path, 'utf8')).filter(({ id }: Row) => id in CASES);

/** Where one thing was measured twice, the later row replaces the earlier. */
export function latestRows(rows: Row[]): Row[] {
  const keyOf = ({ id, variant, world, size, state }: Row): string => [id, variant, world, size, state].join();
  return [...new Map(rows.map((row) => [keyOf(row), row])).values()];
}

export function addRows(path: string, rows: Row[]): void {
  const saved = existsSync(path) ? readRows(path) : [];
  writeFileSync(path, `${JSON.stringify(latestRows([...saved, ...rows]), null, 2)}\n`);
}
