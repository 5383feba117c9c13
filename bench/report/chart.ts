import { CASES } from '../cases.js';
import { formatValue, geometricMean, type Row } from '../harness/rows.js';
import { WORLD_NAMES, type WorldName } from '../workload/crowd.js';

const WIDTH = 860;
const MARGIN = 16;
const PLOT = { left: 410, right: 830, top: 84 };
const LINE_HEIGHT = 26;
const LEGEND = { y: 46, spacing: 90 };
const DOT_RADIUS = 4;
/** Each world's dot sits this much lower than the last, so that equal ratios do not hide each other. */
const DOT_STAGGER = 4;
const [INK, GRID, BAND] = ['#1f2328', '#d8dee4', '#f6f8fa'];
const COLOURS: Record<WorldName, string> = {
  uniform: '#0072b2',
  clumped: '#e69f00',
  sparse: '#cc79a7',
  real: '#009e73',
};

const label = (x: number, y: number, text: string, anchor = 'start'): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${text.replaceAll('`', '')}</text>`;

const rectangle = (x: number, y: number, width: number, height: number, fill: string): string =>
  `<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="${fill}"/>`;

const dot = (x: number, y: number, world: WorldName): string =>
  `<circle cx="${x}" cy="${y}" r="${DOT_RADIUS}" fill="${COLOURS[world]}"/>`;

/** An SVG with a line for each case and, on a log scale, a dot for each world's geometric mean. */
export function drawChart(cases: Row[][]): string {
  const worlds = WORLD_NAMES.filter((world) => cases.flat().some((row) => row.world === world));
  const dots = cases.flatMap((rows, line) =>
    worlds.flatMap((world, rank) => {
      const own = rows.filter((row) => row.world === world);
      return own.length > 0 ? { line, world, rank, power: Math.log2(geometricMean(own)) } : [];
    }),
  );
  const lowest = Math.floor(Math.min(0, ...dots.map(({ power }) => power)));
  const highest = Math.ceil(Math.max(1, ...dots.map(({ power }) => power)));
  const powers = Array.from({ length: highest - lowest + 1 }, (_, i) => lowest + i);
  const xOf = (power: number): number =>
    Math.round(PLOT.left + ((PLOT.right - PLOT.left) * (power - lowest)) / (highest - lowest));
  const yOf = (line: number): number => PLOT.top + line * LINE_HEIGHT;
  const height = yOf(cases.length) + MARGIN;

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="${INK}">`,
    '<title>Speed against each peer, in each world</title>',
    rectangle(0, 0, WIDTH, height, '#fff'),
    label(MARGIN, 24, 'Times faster than the peer: the geometric mean in each world, at 100k entities and more'),
    ...worlds.flatMap((world, rank) => {
      const x = MARGIN + DOT_RADIUS + rank * LEGEND.spacing;
      return [dot(x, LEGEND.y - DOT_RADIUS, world), label(x + 2 * DOT_RADIUS, LEGEND.y, world)];
    }),
    ...cases.flatMap(([{ id }], line) => [
      ...(line % 2 === 0 ? [rectangle(MARGIN, yOf(line), WIDTH - 2 * MARGIN, LINE_HEIGHT, BAND)] : []),
      label(PLOT.left - MARGIN, yOf(line + 0.5) + 4, `${CASES[id].work} / ${CASES[id].peer}`, 'end'),
    ]),
    ...powers.flatMap((power) => [
      rectangle(xOf(power), PLOT.top, 1, cases.length * LINE_HEIGHT, power === 0 ? INK : GRID),
      label(xOf(power), PLOT.top - 8, formatValue(2 ** power), 'middle'),
    ]),
    ...dots.map(({ line, world, rank, power }) =>
      dot(xOf(power), yOf(line + 0.5) + (rank - (worlds.length - 1) / 2) * DOT_STAGGER, world),
    ),
    '</svg>\n',
  ].join('\n');
}
