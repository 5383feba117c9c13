export type Colour = readonly [red: number, green: number, blue: number];

/** Yellow and red are kept for a query's hits and candidates. */
export const HIT: Colour = [255, 225, 77];
export const CANDIDATE: Colour = [255, 107, 107];

const PALETTE: readonly Colour[] = [
  [64, 196, 170],
  [110, 168, 255],
  [255, 158, 74],
  [205, 140, 255],
  [166, 216, 84],
  [255, 133, 192],
  [236, 236, 240],
  [168, 112, 66],
  [40, 150, 60],
  [230, 40, 220],
  [70, 90, 255],
  [90, 240, 255],
  [140, 140, 20],
  [190, 40, 100],
  [120, 130, 145],
  [240, 205, 165],
];

/** Past the palette, steps of the golden angle around the colour wheel keep neighbouring tables far apart. */
export function rgbOf(table: number): Colour {
  const channel = (third: number): number => Math.round(160 + 95 * Math.cos(table * 2.4 + (third * 2 * Math.PI) / 3));
  return PALETTE[table] ?? [channel(0), channel(1), channel(2)];
}

export function toCss(colour: Colour, alpha = 1): string {
  return `rgb(${colour.join(' ')} / ${alpha})`;
}

export function colourOf(table: number, alpha = 1): string {
  return toCss(rgbOf(table), alpha);
}
