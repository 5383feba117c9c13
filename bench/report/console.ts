// What a run prints: each row as it is measured, and then a table of them all with their targets.
import { CASES } from '../cases.js';
import {
  boundOf,
  byCase,
  distinct,
  formatCount,
  formatRange,
  formatValue,
  geometricMean,
  groupBy,
  isLarge,
  isMissed,
  misses,
  type Row,
} from '../harness/rows.js';
import { WORLD_NAMES } from '../workload/crowd.js';

const plain = (markdown: string): string => markdown.replaceAll('`', '');
const mark = (isMiss: boolean): string => (isMiss ? '!' : ' ');
const formatCell = (row?: Row): string => (row ? formatRange([row]) + mark(isMissed(row)) : '');

function titleOf({ id }: Row): string {
  const { work, peer } = CASES[id];
  return plain(peer ? `${work} / ${peer}` : work);
}

export const formatRow = (row: Row): string =>
  `${formatCell(row).padStart(10)} ${[titleOf(row), plain(row.variant)].filter(Boolean).join(', ')}  ${row.details}`;

/** The floors or limits of these rows, which may differ by world and size. */
function formatBounds(rows: Row[]): string {
  const bounded = rows.some(isLarge) ? rows.filter(isLarge) : rows;
  const bounds = bounded.flatMap((row) => (boundOf(row) === undefined ? [] : { ...row, value: Number(boundOf(row)) }));
  return bounds.length > 0 ? `${CASES[rows[0].id].peer ? '≥' : '≤'} ${formatRange(bounds)}` : '';
}

function formatGoal(rows: Row[]): string[] {
  const [{ id }] = rows;
  const { goal, unit } = CASES[id];
  if (goal === undefined || !rows.some(isLarge)) return ['', ''];
  const mean = geometricMean(rows.filter(isLarge));
  return [formatValue(mean, unit) + mark(misses(id, mean, goal)), formatValue(goal, unit)];
}

function align(lines: string[][]): string {
  const widths = lines[0].map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]);
  return lines.map((cells) => cells.map(pad).join('  ').trimEnd()).join('\n');
}

/** A line for each variant of each case, and a column for each size and world. The rows share one state. */
function formatTable(rows: Row[]): string {
  const columnOf = ({ world, size }: Row): string => (world ? `${world} ${formatCount(size)}` : 'value');
  const rank = ({ world = 'uniform' }: Row): number => WORLD_NAMES.indexOf(world);
  const columns = distinct(rows.toSorted((a, b) => a.size - b.size || rank(a) - rank(b)).map(columnOf));
  const cellsOf = (own: Row[]): string[] => [
    ...columns.map((column) => formatCell(own.find((row) => columnOf(row) === column))),
    formatBounds(own),
  ];
  const lines = byCase(rows).flatMap((caseRows) => {
    const named = caseRows.filter(({ variant }) => variant);
    return [
      [titleOf(caseRows[0]), ...cellsOf(caseRows.filter(({ variant }) => !variant)), ...formatGoal(caseRows)],
      ...groupBy(named, ({ variant }) => variant).map((own) => [`  ${plain(own[0].variant)}`, ...cellsOf(own), '', '']),
    ];
  });
  return align([
    [rows[0].world ? rows[0].state.toUpperCase() : 'FIXED WORLDS', ...columns, 'bound', 'mean ', 'goal'],
    ...lines,
  ]);
}

export function formatSummary(rows: Row[]): string {
  const tables = groupBy(rows, ({ state, world }) => world && state).map(formatTable);
  const bounded = rows.filter((row) => boundOf(row) !== undefined);
  return [...tables, `${rows.filter(isMissed).length} of ${bounded.length} floors and limits missed (!)`].join('\n\n');
}
