// Turns the server's answers into things that can be drawn at any zoom.

import { type Colour, rgbOf } from './colours.js';
import { create } from './dom.js';
import type { Box, Drawing } from './protocol.js';

/** A drawing, with the box that its picture covers. */
export interface Layer {
  readonly box: Box;
  readonly picture?: HTMLCanvasElement;
  readonly clusters: Float64Array;
  readonly bodies: Float64Array;
  readonly ghosts: Float64Array;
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

/** The densest bins are mixed with this much white, which leaves their table's colour recognisable. */
const MAX_WHITENESS = 0.5;

/** Brightness follows the logarithm of the count, so that a lone entity shows beside a city. */
function paintDensity(
  { width, height, ...encoded }: NonNullable<Drawing['density']>,
  tint?: Colour,
): HTMLCanvasElement {
  const counts = new Uint16Array(decode(encoded.counts));
  const tables = new Uint8Array(decode(encoded.tables));
  const brightest = Math.log(counts.reduce((a, b) => Math.max(a, b), 4));
  const image = new ImageData(width, height);
  for (let bin = 0; bin < counts.length; bin++) {
    if (counts[bin] === 0) continue;
    const level = Math.log(counts[bin]) / brightest;
    const colour = tint ?? rgbOf(tables[bin]);
    for (let channel = 0; channel < 3; channel++) {
      image.data[bin * 4 + channel] = colour[channel] + (255 - colour[channel]) * MAX_WHITENESS * level ** 3;
    }
    image.data[bin * 4 + 3] = 110 + 200 * level;
  }
  const canvas = create('canvas', { width, height });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  return canvas;
}

/** `tint` takes the place of the tables' colours in the picture. */
export function layerOf({ density, clusters, bodies, ghosts }: Drawing, box: Box, tint?: Colour): Layer {
  return {
    box,
    picture: density && paintDensity(density, tint),
    clusters: decodeItems(clusters),
    bodies: decodeItems(bodies),
    ghosts: decodeItems(ghosts),
  };
}
