import type { Box, Point } from './protocol.js';

type Rectangle = [left: number, top: number, width: number, height: number];

/** Canvases work in single precision, so edges far off the screen are pulled in. */
const OFF_SCREEN_PIXELS = 1e5;
const MIN_SCALE = 1e-100;
/** A pixel must stay wider than the gap between two doubles. */
const SMALLEST_RELATIVE_PIXEL = 2 ** -48;
const MAX_SCALE = 1e9;
const MAX_DIGITS = 20;

export function boxBetween(a: Point, b: Point): Box {
  return { minX: Math.min(a.x, b.x), minY: Math.min(a.y, b.y), maxX: Math.max(a.x, b.x), maxY: Math.max(a.y, b.y) };
}

/** Which part of the world is on the screen. It works relative to its centre, so far places stay sharp. */
export class Camera {
  x = 0;
  y = 0;
  /** Pixels for each world unit. */
  scale = 1;
  width = 1;
  height = 1;
  /** 1 when y points down the screen, and -1 when it points up. */
  ySign = -1;

  screenX(x: number): number {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y: number): number {
    return (y - this.y) * this.scale * this.ySign + this.height / 2;
  }

  rectangleOf({ minX, minY, maxX, maxY }: Box): Rectangle {
    const near = (pixels: number): number => Math.min(Math.max(pixels, -OFF_SCREEN_PIXELS), OFF_SCREEN_PIXELS);
    const [left, right] = [near(this.screenX(minX)), near(this.screenX(maxX))];
    const [first, second] = [near(this.screenY(minY)), near(this.screenY(maxY))];
    return [left, Math.min(first, second), right - left, Math.abs(second - first)];
  }

  toWorld(pixel: Point): Point {
    return {
      x: this.x + (pixel.x - this.width / 2) / this.scale,
      y: this.y + ((pixel.y - this.height / 2) / this.scale) * this.ySign,
    };
  }

  get view(): Box {
    return boxBetween(this.toWorld({ x: 0, y: 0 }), this.toWorld({ x: this.width, y: this.height }));
  }

  get middle(): Point {
    return { x: this.width / 2, y: this.height / 2 };
  }

  /** `toWorld`, with no more decimals than a pixel can tell apart. */
  toRoundedWorld(pixel: Point): Point {
    const { x, y } = this.toWorld(pixel);
    const digits = Math.min(Math.max(Math.ceil(Math.log10(this.scale)), 0), MAX_DIGITS);
    return { x: Number(x.toFixed(digits)), y: Number(y.toFixed(digits)) };
  }

  pan(pixelsX: number, pixelsY: number): void {
    this.x -= pixelsX / this.scale;
    this.y -= (pixelsY / this.scale) * this.ySign;
  }

  /** Zooms, and keeps what is under that pixel there. */
  zoom(factor: number, pixel: Point): void {
    const anchor = this.toWorld(pixel);
    const finest = 1 / (Math.max(Math.abs(anchor.x), Math.abs(anchor.y)) * SMALLEST_RELATIVE_PIXEL);
    this.scale = Math.max(Math.min(this.scale * factor, finest, MAX_SCALE), MIN_SCALE);
    this.pan(pixel.x - this.screenX(anchor.x), pixel.y - this.screenY(anchor.y));
  }

  fit({ minX, minY, maxX, maxY }: Box, leastWidth: number): void {
    this.x = (minX + maxX) / 2;
    this.y = (minY + maxY) / 2;
    this.scale = 0.88 * Math.min(this.width / Math.max(maxX - minX, leastWidth), this.height / (maxY - minY));
  }
}
