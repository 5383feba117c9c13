// Turns the server's answers into things that can be drawn at any zoom.

import type { Box, Frame } from './protocol.js';

type Colour = readonly [red: number, green: number, blue: number];

const PALETTE: readonly Colour[] = [
  [64, 196, 170],
  [110, 168, 255],
  [255, 158, 74],
  [205, 140, 255],
  [166, 216, 84],
  [255, 133, 192],
  [120, 220, 255],
  [214, 190, 150],
];

/** One frame, with the box that it shows. */
export interface Layer {
  readonly box: Box;
  readonly picture?: HTMLCanvasElement;
  readonly clusters: Float64Array;
  readonly bodies: Float64Array;
}

export function colourOf(table: number, alpha = 1): string {
  return `rgb(${PALETTE[table % PALETTE.length].join(' ')} / ${alpha})`;
}

function decode(base64 = ''): ArrayBuffer {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes.buffer;
}

export function decodeItems(base64: string | undefined): Float64Array {
  return new Float64Array(decode(base64));
}

/** Brightness follows the logarithm of the count, so that a lone entity shows beside a city. */
function paintDensity({ width, height, ...encoded }: NonNullable<Frame['density']>): HTMLCanvasElement {
  const counts = new Uint16Array(decode(encoded.counts));
  const tables = new Uint8Array(decode(encoded.tables));
  const brightest = Math.log(counts.reduce((a, b) => Math.max(a, b), 4));
  const image = new ImageData(width, height);
  for (let bin = 0; bin < counts.length; bin++) {
    if (counts[bin] === 0) continue;
    const level = Math.log(counts[bin]) / brightest;
    const colour = PALETTE[tables[bin] % PALETTE.length];
    for (let channel = 0; channel < 3; channel++) {
      image.data[bin * 4 + channel] = colour[channel] + (255 - colour[channel]) * level ** 3;
    }
    image.data[bin * 4 + 3] = 110 + 200 * level;
  }
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  return canvas;
}

export function layerOf({ density, clusters, bodies }: Frame, box: Box): Layer {
  return {
    box,
    picture: density && paintDensity(density),
    clusters: decodeItems(clusters),
    bodies: decodeItems(bodies),
  };
}
