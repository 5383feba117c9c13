import type { Choices } from './address.js';
import type { Camera } from './camera.js';
import { CANDIDATE, colourOf, HIT, toCss } from './colours.js';
import { paintLand } from './land.js';
import type { Layer } from './layers.js';
import { type Box, Item, type Realm, type Sight, type Summary } from './protocol.js';

/** All that the server has sent for the map. */
export interface Scene {
  summary?: Summary;
  /** The widest picture so far, which fills in around `layer` while the next one is on its way. */
  backdrop?: Layer;
  layer?: Layer;
  probe?: { readonly hits: Layer; readonly candidates: Float64Array };
  sight?: { readonly bodies: Float64Array; readonly ranges: Sight['ranges'] };
  selected?: Box;
  realm?: Realm;
}

const BACKGROUND = '#0d1117';
const DIMMING = `${BACKGROUND}b0`;
const MIN_CELL_PIXELS = 24;
const MIN_BODY_PIXELS = 3;
const MIN_GHOST_PIXELS = 6;
const OPAQUE_PIXELS = 8;
const LEAST_OPACITY = 0.06;
const ARC_SEGMENTS = 32;

export class Painter {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly camera: Camera,
    private readonly scene: Scene,
  ) {}

  paint({ switches, query }: Choices): void {
    const { context, camera, scene } = this;
    const { backdrop, layer, probe, sight } = scene;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.cover(camera.view, BACKGROUND);
    for (const each of new Set([backdrop, layer])) {
      if (each === undefined) continue;
      this.cover(each.box, BACKGROUND);
      this.paintPicture(each);
    }
    if (switches.cells && scene.summary !== undefined) this.paintCells(scene.summary.cellSize);
    if (layer !== undefined) {
      if (switches.clusters)
        this.paintClusters(layer.clusters, (table) => colourOf(table, layer.picture === undefined ? 0.35 : 0.08));
      this.paintBodies(layer.bodies, (table) => colourOf(table, probe === undefined ? 1 : 0.55), LEAST_OPACITY);
      this.paintGhosts(layer.ghosts);
    }
    if (scene.realm !== undefined) paintLand(context, camera, scene.realm);
    if (sight !== undefined) this.paintSight(sight);
    if (probe !== undefined) {
      this.paintClusters(probe.hits.clusters, () => (probe.hits.picture === undefined ? '#ffffffb0' : '#ffffff20'));
      this.paintPicture(probe.hits);
      this.paintBodies(probe.candidates, () => toCss(CANDIDATE));
      this.paintBodies(probe.hits.bodies, () => toCss(HIT));
    }
    this.outline(query, toCss(HIT), 0);
    this.outline(scene.selected, '#ffffff', 6);
  }

  private cover(box: Box, colour: string): void {
    this.context.fillStyle = colour;
    this.context.fillRect(...this.camera.rectangleOf(box));
  }

  private paintSight({ bodies, ranges }: NonNullable<Scene['sight']>): void {
    const { context } = this;
    this.cover(this.camera.view, DIMMING);
    this.paintBodies(bodies, colourOf);
    context.strokeStyle = '#ffffff';
    for (const { box, isRound } of ranges) {
      this.trace(box, isRound);
      context.stroke();
    }
  }

  private paintPicture({ box, picture }: Layer): void {
    const { context, camera } = this;
    if (picture === undefined) return;
    context.save();
    context.translate(camera.screenX(box.minX), camera.screenY(box.minY));
    context.scale(1, camera.ySign);
    context.drawImage(picture, 0, 0, (box.maxX - box.minX) * camera.scale, (box.maxY - box.minY) * camera.scale);
    context.restore();
  }

  private paintCells(cellSize: number): void {
    const { context, camera } = this;
    const pixels = cellSize * camera.scale;
    if (pixels < MIN_CELL_PIXELS) return;
    const { minX, minY } = camera.view;
    const edge = (min: number, line: number): number => (Math.floor(min / cellSize) + line) * cellSize;
    context.fillStyle = '#94a1b545';
    for (let line = 0; line <= Math.max(camera.width, camera.height) / pixels + 1; line++) {
      context.fillRect(Math.round(camera.screenX(edge(minX, line))), 0, 1, camera.height);
      context.fillRect(0, Math.round(camera.screenY(edge(minY, line))), camera.width, 1);
    }
  }

  private paintClusters(items: Float64Array, colour: (table: number) => string): void {
    const { context } = this;
    this.forEachItem(items, colour, (box) => {
      const [left, top, width, height] = this.camera.rectangleOf(box);
      if (width + height > 4 * MIN_BODY_PIXELS) context.strokeRect(left, top, width, height);
    });
  }

  /** The larger a body, the fainter its fill, down to `leastOpacity`, so that it hides nothing. */
  private paintBodies(items: Float64Array, colour: (table: number) => string, leastOpacity = 0): void {
    const { context } = this;
    this.forEachItem(items, colour, (box, table) => {
      const [left, top, width, height] = this.camera.rectangleOf(box);
      const [x, y] = [left + width / 2, top + height / 2];
      if (Math.max(width, height) <= MIN_BODY_PIXELS) {
        context.fillRect(x - MIN_BODY_PIXELS / 2, y - MIN_BODY_PIXELS / 2, MIN_BODY_PIXELS, MIN_BODY_PIXELS);
        return;
      }
      this.trace(box, this.isRound(table));
      context.globalAlpha = Math.min(Math.max(OPAQUE_PIXELS / Math.min(width, height), leastOpacity), 1);
      context.fill();
      context.globalAlpha = 1;
      context.stroke();
    });
  }

  /** As outlines, which are large enough to look hollow. */
  private paintGhosts(items: Float64Array): void {
    const { context, camera } = this;
    this.forEachItem(items, colourOf, (box, table) => {
      const [left, top, width, height] = camera.rectangleOf(box);
      if (Math.max(width, height) < MIN_GHOST_PIXELS) {
        context.beginPath();
        context.arc(left + width / 2, top + height / 2, MIN_GHOST_PIXELS / 2, 0, 2 * Math.PI);
      } else this.trace(box, this.isRound(table));
      context.stroke();
    });
  }

  private isRound(table: number): boolean {
    return !this.scene.summary?.tables[table]?.shape.startsWith('box');
  }

  /** Makes the path of a box, or of the circle in it. */
  private trace(box: Box, isRound: boolean): void {
    const { context, camera } = this;
    context.beginPath();
    if (!isRound) context.rect(...this.camera.rectangleOf(box));
    else {
      const [x, y] = [camera.screenX((box.minX + box.maxX) / 2), camera.screenY((box.minY + box.maxY) / 2)];
      this.traceCircle(x, y, ((box.maxX - box.minX) / 2) * camera.scale);
    }
  }

  /** In pixels. A canvas cannot place a huge circle exactly, so only the slice of it near the screen is traced. */
  private traceCircle(x: number, y: number, radius: number): void {
    const { context, camera } = this;
    const screen = camera.width + camera.height;
    const [toMiddleX, toMiddleY] = [camera.width / 2 - x, camera.height / 2 - y];
    const outer = Math.min(radius, Math.hypot(toMiddleX, toMiddleY) + screen);
    if (outer < 3 * screen) {
      context.arc(x, y, outer, 0, 2 * Math.PI);
      return;
    }
    const lineTo = (side: number, distance: number): void => {
      const angle = Math.atan2(toMiddleY, toMiddleX) + (side * screen) / outer;
      context.lineTo(x + Math.cos(angle) * distance, y + Math.sin(angle) * distance);
    };
    for (let step = 0; step <= ARC_SEGMENTS; step++) lineTo((2 * step) / ARC_SEGMENTS - 1, outer);
    lineTo(1, outer - 2 * screen);
    lineTo(-1, outer - 2 * screen);
  }

  private forEachItem(
    items: Float64Array,
    colour: (table: number) => string,
    draw: (box: Box, table: number) => void,
  ): void {
    const { context } = this;
    let lastTable = -1;
    for (let at = 0; at < items.length; at += Item.stride) {
      const table = Math.max(items[at + Item.table], 0);
      if (table !== lastTable) context.fillStyle = context.strokeStyle = colour(table);
      lastTable = table;
      const [minX, minY] = [items[at + Item.minX], items[at + Item.minY]];
      draw({ minX, minY, maxX: items[at + Item.maxX], maxY: items[at + Item.maxY] }, table);
    }
  }

  private outline(box: Box | undefined, colour: string, margin: number): void {
    if (box === undefined) return;
    const { context } = this;
    const [left, top, width, height] = this.camera.rectangleOf(box);
    context.strokeStyle = colour;
    context.lineWidth = 2;
    context.strokeRect(left - margin, top - margin, width + 2 * margin, height + 2 * margin);
    context.lineWidth = 1;
  }
}
