import { readFileSync, writeFileSync } from 'node:fs';
import { arch, cpus, totalmem, type } from 'node:os';
import { drawChart } from './chart.js';
import { detailsOf, formatCount, formatTarget, formatValue, isMissed, type Row } from './rows.js';

// This file runs from dist/bench/harness/.
const DOCS = new URL('../../../docs/', import.meta.url);
const START = '<!-- bench:start -->';
const END = '<!-- bench:end -->';

const HEADINGS: Record<Row['section'], string> = {
  speed: 'Speed: times faster than the peer',
  cliffs: 'No cliffs: times slower than the easy case',
  memory: 'Memory',
};

export function describeMachine(): string {
  const processor = `${cpus().length} × ${cpus()[0]?.model ?? 'unknown processor'} (${arch()})`;
  return `${processor}, ${formatValue(totalmem(), 'bytes')}, ${type()}, Node ${process.versions.node}`;
}

const distinct = <T>(values: T[]): T[] => [...new Set(values)];
const tableLine = (cells: string[]): string => `| ${cells.join(' | ')} |`;

/** The rows of each target, on every world and size, smallest size first. */
function byTarget(rows: Row[]): Row[][] {
  const keyOf = (row: Row): string => `${row.work} against ${row.against}`;
  const largestFirst = rows.toSorted((a, b) => b.size - a.size);
  return distinct(largestFirst.map(keyOf)).map((key) => largestFirst.filter((row) => keyOf(row) === key).reverse());
}

function formatCell(row?: Row): string {
  if (!row) return '–';
  const text = formatValue(row.value, row.unit);
  return isMissed(row) ? `**${text}**` : text;
}

function formatTable(head: string[], groups: Row[][], cellsOf: (group: Row[]) => string[]): string[] {
  if (groups.length === 0) return [];
  const hasPeers = groups.some(([row]) => row.against);
  const columns = ['Work', ...(hasPeers ? ['Peer'] : []), ...head, 'Target', 'Result'];
  const lines = groups.map((group) => {
    const largest = group[group.length - 1];
    const verdict = group.some(isMissed) ? '**missed**' : 'met';
    const peer = hasPeers ? [largest.against ?? ''] : [];
    return tableLine([largest.work, ...peer, ...cellsOf(group), formatTarget(largest), largest.target ? verdict : '']);
  });
  return [[tableLine(columns), tableLine(columns.map(() => '---')), ...lines].join('\n')];
}

/** What was measured on several worlds goes in a grid, and what was measured once in a list. */
function formatSection(section: Row['section'], rows: Row[]): string {
  const several = byTarget(rows).filter((group) => group.length > 1);
  const single = byTarget(rows).filter((group) => group.length === 1);
  const worlds = distinct(several.flat().map((row) => row.world));
  const sizes = distinct(several.flat().map((row) => row.size)).sort((a, b) => a - b);
  const gridCells = (group: Row[]): string[] =>
    worlds.map((world) =>
      sizes.map((size) => formatCell(group.find((row) => row.world === world && row.size === size))).join(' / '),
    );
  return [
    `### ${HEADINGS[section]}`,
    ...formatTable(
      worlds.map((world) => `${world} ${sizes.map(formatCount).join(' / ')}`),
      several,
      gridCells,
    ),
    ...formatTable(['Figure', 'Details'], single, ([row]) => [formatCell(row), detailsOf(row).replaceAll(' | ', '; ')]),
  ].join('\n\n');
}

/** Rewrites the tables between the markers of docs/performance.md, and the chart. */
export function writeReport(rows: Row[]): void {
  const page = new URL('performance.md', DOCS);
  const text = readFileSync(page, 'utf8');
  const [start, end] = [text.indexOf(START), text.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`docs/performance.md needs the markers ${START} and ${END}.`);

  const sections = (['speed', 'cliffs', 'memory'] as const).flatMap((section) => {
    const ownRows = rows.filter((row) => row.section === section);
    return ownRows.length > 0 ? formatSection(section, ownRows) : [];
  });
  const report = [
    START,
    `Measured on ${describeMachine()}. A figure in bold misses its target.`,
    '![Speed against each peer](performance.svg)',
    ...sections,
  ];
  writeFileSync(page, `${text.slice(0, start)}${report.join('\n\n')}\n\n${text.slice(end)}`);

  // The rows after motion repeat the others, and would double the chart's height.
  const charted = rows.filter((row) => row.section === 'speed' && row.against && row.suite !== 'motion');
  writeFileSync(new URL('performance.svg', DOCS), drawChart(byTarget(charted), describeMachine()));
}
