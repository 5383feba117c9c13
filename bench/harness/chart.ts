import { formatValue, isMissed, type Row } from './rows.js';
import { LARGE_WORLD } from './suite.js';

const WIDTH = 920;
const MARGIN = 16;
const PLOT_LEFT = 440;
const PLOT_WIDTH = 420;
const PLOT_TOP = 84;
const LINE_HEIGHT = 20;
const BAR_HEIGHT = 12;
const GRID_RATIOS = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128];
const COLOURS = { met: '#2a7ab0', missed: '#d9772b', ink: '#1f2328', grid: '#d8dee4' };

const escapeXml = (text: string): string => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function xOf(ratio: number): number {
  const [low, high] = [GRID_RATIOS[0], GRID_RATIOS[GRID_RATIOS.length - 1]];
  const share = Math.log(ratio / low) / Math.log(high / low);
  return Math.round(PLOT_LEFT + PLOT_WIDTH * Math.min(Math.max(share, 0), 1));
}

const label = (x: number, y: number, text: string, anchor = 'start'): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${escapeXml(text)}</text>`;

const rectangle = (x: number, y: number, width: number, height: number, fill: string): string =>
  `<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="${fill}"/>`;

/** A bar from parity to the ratio, so that a loss points left. */
function drawBar(row: Row, line: number): string[] {
  const top = PLOT_TOP + line * LINE_HEIGHT;
  const baseline = top + BAR_HEIGHT - 2;
  const [left, right] = [xOf(Math.min(row.value, 1)), xOf(Math.max(row.value, 1))];
  const targetX = xOf(row.target && 'atLeast' in row.target ? row.target.atLeast : 1);
  return [
    label(PLOT_LEFT - 8, baseline, `${row.work} · ${row.against}`, 'end'),
    rectangle(left, top, right - left, BAR_HEIGHT, isMissed(row) ? COLOURS.missed : COLOURS.met),
    rectangle(targetX - 1, top - 2, 2, BAR_HEIGHT + 4, COLOURS.ink),
    label(Math.max(right, targetX) + 6, baseline, formatValue(row.value, 'times')),
  ];
}

/** An SVG bar chart of each target's worst ratio on the large worlds. */
export function drawChart(targets: Row[][], machine: string): string {
  const worst = targets.flatMap((rows) =>
    rows
      .filter((row) => row.size >= LARGE_WORLD)
      .sort((a, b) => Number(isMissed(b)) - Number(isMissed(a)) || a.value - b.value)
      .slice(0, 1),
  );
  const plotHeight = worst.length * LINE_HEIGHT;
  const height = PLOT_TOP + plotHeight + MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="${COLOURS.ink}">`,
    '<title>Speed against each peer</title>',
    rectangle(0, 0, WIDTH, height, '#fff'),
    label(
      MARGIN,
      24,
      'Times faster than the peer, on the worst large world. A tick marks the target; orange misses it.',
    ),
    label(MARGIN, 44, machine),
    ...GRID_RATIOS.flatMap((ratio) => [
      rectangle(xOf(ratio), PLOT_TOP - 6, 1, plotHeight + 6, COLOURS.grid),
      label(xOf(ratio), PLOT_TOP - 12, formatValue(ratio, 'times'), 'middle'),
    ]),
    ...worst.flatMap(drawBar),
    '</svg>\n',
  ].join('\n');
}
