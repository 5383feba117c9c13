// Writes the figures of docs/performance.md and README.md, between their markers, and the chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { CASES, CLIFFS, FIGURES, SPEED } from '../cases.js';
import { byCase, distinct, formatCount, formatRange, groupBy, isLarge, type Row } from '../harness/rows.js';
import { STATES, type State } from '../workload/states.js';
import { drawChart } from './chart.js';

const ROOT = new URL('.', import.meta.resolve('hinterland/package.json'));
const [START, END] = ['<!-- bench:start -->', '<!-- bench:end -->'];
/** Ratios vary too much between runs for a third digit to mean anything. */
const RATIO_DIGITS = 2;

const STATE_TITLES: Record<State, string> = {
  fresh: 'Fresh',
  aged: 'Aged',
  persistent: 'Persistent',
  'aged-persistent': 'Aged and persistent',
};

interface Column {
  title: string;
  holds(row: Row): boolean;
}

const list = (words: string[]): string => new Intl.ListFormat('en-GB').format(distinct(words));
const worldsOf = (rows: Row[]): string => list(rows.flatMap(({ world }) => world ?? []));
const setupsOf = (rows: Row[]): string => distinct(rows.map(({ setup }) => setup)).join('; and ');
const isFresh = ({ state }: Row): boolean => state === 'fresh';

const table = (head: string[], lines: string[][]): string =>
  [head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

const sizeColumns = (rows: Row[]): Column[] =>
  distinct(rows.filter(isFresh).map(({ size }) => size))
    .sort((a, b) => a - b)
    .map((size) => ({ title: formatCount(size), holds: (row) => isFresh(row) && row.size === size }));

const stateColumns = (rows: Row[]): Column[] =>
  STATES.filter((state) => state !== 'fresh')
    .map((state): Column => ({ title: STATE_TITLES[state], holds: (row) => row.state === state && isLarge(row) }))
    .filter(({ holds }) => rows.some(holds));

function speedTable(rows: Row[], columns: Column[]): string {
  const lines = byCase(rows, SPEED).map((own) => {
    const { work, peer = '' } = CASES[own[0].id];
    return [work, peer, ...columns.map(({ holds }) => formatRange(own.filter(holds), RATIO_DIGITS))];
  });
  return table(['Work', 'Peer', ...columns.map(({ title }) => title)], lines);
}

function cliffLine(rows: Row[]): string[] {
  return [CASES[rows[0].id].work, formatRange(rows, RATIO_DIGITS)];
}

function figureLine(rows: Row[]): string[] {
  const { work, peer } = CASES[rows[0].id];
  const figures = groupBy(rows, ({ world, variant }) => (world ? '' : variant)).map((own) => {
    const figure = formatRange(own, peer ? RATIO_DIGITS : undefined);
    return own[0].variant && !own[0].world ? `${own[0].variant}: ${figure}` : figure;
  });
  return [peer ? `${work}, times faster than ${peer}` : work, figures.join('; ')];
}

function performancePage(rows: Row[]): string[] {
  const speeds = byCase(rows, SPEED).flat();
  const large = rows.filter(isLarge);
  return [
    `Measured with ${setupsOf(rows)}.`,
    '## Speed',
    '![Speed against each peer, in each world](performance.svg)',
    `Times faster than the peer, by the number of entities. A range covers the ${worldsOf(speeds)} worlds and every size of query or view.`,
    speedTable(speeds, [...sizeColumns(speeds), ...stateColumns(speeds)]),
    '## Times and sizes',
    table(['What', 'Figure'], byCase(large, FIGURES).map(figureLine)),
    '## Hard cases',
    table(['Case', 'Times as long'], byCase(large, CLIFFS).map(cliffLine)),
  ];
}

function readme(headlines: Row[]): string[] {
  const speeds = byCase(headlines, SPEED).flat();
  const sizes = byCase(headlines, FIGURES).map((own) => `${CASES[own[0].id].work}: ${formatRange(own, RATIO_DIGITS)}.`);
  return [
    `Times faster than the peer, by the number of entities, over the ${worldsOf(speeds)} worlds. Measured with ${setupsOf(headlines)}.`,
    speedTable(speeds, sizeColumns(speeds)),
    sizes.join(' '),
  ];
}

function writeBetweenMarkers(path: string, paragraphs: string[]): void {
  const text = readFileSync(new URL(path, ROOT), 'utf8');
  const [start, end] = [text.indexOf(START), text.indexOf(END)];
  if (start < 0 || end < start) throw new Error(`${path} needs the markers ${START} and ${END}.`);
  writeFileSync(new URL(path, ROOT), [text.slice(0, start) + START, ...paragraphs, text.slice(end)].join('\n\n'));
}

export function writePages(rows: Row[]): void {
  const headlines = rows.filter((row) => CASES[row.id].headline && isFresh(row) && isLarge(row));
  const charted = byCase(headlines, SPEED);
  if (charted.length === 0) throw new Error('A report needs speed figures for a fresh world of 100k or more.');
  writeBetweenMarkers('docs/performance.md', performancePage(rows));
  writeBetweenMarkers('README.md', readme(headlines));
  writeFileSync(new URL('docs/performance.svg', ROOT), drawChart(charted));

  const absent = Object.keys({ ...SPEED, ...FIGURES, ...CLIFFS }).filter((id) => !rows.some((row) => row.id === id));
  if (absent.length > 0) console.log(`Not measured, so left out of the report: ${absent.join(', ')}`);
}
