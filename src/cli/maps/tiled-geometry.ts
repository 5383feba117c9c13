// The box around a Tiled object, in the frame of the object's own x and y.
// On an isometric or oblique map that frame is the ground, which Tiled projects onto the screen. Rotations, layer
// offsets, tile images and text are given on the screen, so they are projected back.

import { refuseFile } from '../read/source.js';
import { type Box, ORIGIN, type Point } from './map-rows.js';
import type { MapObject, TiledMap } from './tiled-format.js';
import type { TileOfObject } from './tiled-links.js';

/** A linear map, by rows. */
type Matrix = readonly [xx: number, xy: number, yx: number, yy: number];

const IDENTITY: Matrix = [1, 0, 0, 1];

/** Points, each widened to an ellipse with these radii. */
interface Outline {
  readonly points: readonly Point[];
  readonly radii: Point;
}

function transform([xx, xy, yx, yy]: Matrix, { x, y }: Point): Point {
  return { x: xx * x + xy * y, y: yx * x + yy * y };
}

function multiply([a, b, c, d]: Matrix, [e, f, g, h]: Matrix): Matrix {
  return [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
}

function invert([a, b, c, d]: Matrix): Matrix {
  const determinant = a * d - b * c;
  return [d / determinant, -b / determinant, -c / determinant, a / determinant];
}

/** Exact at right angles, where `Math.sin` and `Math.cos` have a rounding error. */
function rotationBy(degrees: number): Matrix {
  const radians = (degrees * Math.PI) / 180;
  const [cos, sin] = [Math.cos(radians), Math.sin(radians)].map((n) => (degrees % 90 === 0 ? Math.round(n) : n));
  return [cos, -sin, sin, cos];
}

function projectionOf({ orientation, tilewidth, tileheight, skewx, skewy }: TiledMap): Matrix {
  // On an isometric map, a tile is `tileheight` long on both axes of the ground.
  const halfRatio = tilewidth / tileheight / 2;
  if (orientation === 'isometric') return [halfRatio, -halfRatio, 0.5, 0.5];
  return orientation === 'oblique' ? [1, skewx / tileheight, skewy / tilewidth, 1] : IDENTITY;
}

function cornersOf(left: number, top: number, width: number, height: number): Point[] {
  return [left, left + width].flatMap((x) => [top, top + height].map((y) => ({ x, y })));
}

function shapeOutline({ width, height, point, ellipse, capsule, polygon, polyline }: MapObject): Outline {
  const vertices = point ? [] : (polygon ?? polyline);
  if (vertices !== undefined) return { points: vertices.length > 0 ? vertices : [ORIGIN], radii: ORIGIN };
  if (ellipse) return { points: [{ x: width / 2, y: height / 2 }], radii: { x: width / 2, y: height / 2 } };
  const radius = capsule ? Math.min(width, height) / 2 : 0;
  return {
    points: cornersOf(radius, radius, width - 2 * radius, height - 2 * radius),
    radii: { x: radius, y: radius },
  };
}

function imageOutline(object: MapObject, image: TileOfObject | undefined, usualAlignment: string): Outline {
  const { tile, tileset } = image ?? {};
  const { objectalignment = 'unspecified', tileoffset = ORIGIN } = tileset ?? {};
  const alignment = objectalignment === 'unspecified' ? usualAlignment : objectalignment;
  const spanOf = (size: 'width' | 'height', offset: number, low: string, high: string): number[] => {
    const imageSize = tile?.[size] || tile?.[`image${size}`] || tileset?.[`tile${size}`] || 0;
    const length = object[size] || imageSize;
    const anchor = alignment.includes(low) ? 0 : alignment.includes(high) ? length : length / 2;
    // The tileset's drawing offset stretches with the image.
    return [offset * (imageSize > 0 ? length / imageSize : 1) - anchor, length];
  };
  const [left, width] = spanOf('width', tileoffset.x, 'left', 'right');
  const [top, height] = spanOf('height', tileoffset.y, 'top', 'bottom');
  return { points: cornersOf(left, top, width, height), radii: ORIGIN };
}

export class MapFrame {
  /** Whether the ground differs from the screen. */
  readonly isProjected: boolean;
  private readonly toScreen: Matrix;
  private readonly toGround: Matrix;
  private readonly usualAlignment: string;

  constructor(map: TiledMap, path: string) {
    this.toScreen = projectionOf(map);
    this.toGround = invert(this.toScreen);
    if (!this.toGround.every(Number.isFinite)) refuseFile(path, 'its tilewidth, tileheight or skew is not valid');
    this.isProjected = this.toScreen !== IDENTITY;
    this.usualAlignment = map.orientation === 'isometric' ? 'bottom' : 'bottomleft';
  }

  /** The object's position, moved by the offset of its layer. */
  anchorOf({ x, y }: MapObject, layerOffset: Point): Point {
    const offset = transform(this.toGround, layerOffset);
    return { x: x + offset.x, y: y + offset.y };
  }

  boxOf(object: MapObject, image: TileOfObject | undefined, anchor: Point): Box {
    const { gid, text, rotation = 0 } = object;
    const isImage = gid !== 0 || image !== undefined;
    const { points, radii } = isImage ? imageOutline(object, image, this.usualAlignment) : shapeOutline(object);
    const fromScreen = multiply(this.toGround, rotationBy(rotation));
    const fromGround = rotation === 0 ? IDENTITY : multiply(fromScreen, this.toScreen);
    const matrix = isImage || text !== undefined ? fromScreen : fromGround;
    const [xx, xy, yx, yy] = matrix;
    const halfExtent = { x: Math.hypot(xx * radii.x, xy * radii.y), y: Math.hypot(yx * radii.x, yy * radii.y) };
    const moved = points.map((point) => transform(matrix, point));
    const edge = (axis: keyof Point, side: 1 | -1): number =>
      anchor[axis] +
      side * (moved.reduce((far, point) => Math.max(far, side * point[axis]), -Infinity) + halfExtent[axis]);
    return { minX: edge('x', -1), minY: edge('y', -1), maxX: edge('x', 1), maxY: edge('y', 1) };
  }
}
