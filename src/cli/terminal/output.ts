// How results look. They go to standard output; progress and errors go to standard error.

import { once } from 'node:events';
import prettyBytes from 'pretty-bytes';

export interface OutputOptions {
  readonly json?: boolean;
}

export const formatCount = (count: number): string => Math.round(count).toLocaleString('en-US');
export const formatBytes = (bytes: number): string => prettyBytes(bytes, { binary: true });
export const formatMs = (ms: number): string =>
  Math.round(ms) < 1000 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toFixed(2)} s`;

export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Escapes control characters, so that stored text cannot send commands to the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** Pads cells so that their columns line up. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const safe = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of safe) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return safe.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at]))
      .join('  ')
      .trimEnd(),
  );
}

/** Prints a result as JSON, or as lines for people. */
export function report(options: OutputOptions, result: object, lines: readonly string[]): void {
  console.log(options.json ? JSON.stringify(result) : lines.map(printable).join('\n'));
}

/** Waits whenever the reader of standard output falls behind. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export function peakMemoryBytes(): number {
  return process.resourceUsage().maxRSS * 1024;
}
