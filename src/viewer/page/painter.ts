import type { Camera } from './camera.js';
import { colourOf, type Layer } from './layers.js';
import { type Box, Item, type Summary } from './protocol.js';

/** Everything that is on the map. */
export interface Scene {
  summary?: Summary;
  /** The widest picture so far, which fills in around `layer` while the next one is on its way. */
  backdrop?: Layer;
  layer?: Layer;
  probe?: { box: Box; clusters: Float64Array; candidates: Float64Array; hits: Float64Array };
  dragged?: Box;
  selected?: Box;
  showsCells: boolean;
  showsClusters: boolean;
}

type Rectangle = [left: number, top: number, width: number, height: number];

const BACKGROUND = '#0d1117';
const HIT = '#ffe14d';
const CANDIDATE = '#ff6b6b';
const MIN_CELL_PIXELS = 24;
const MIN_BODY_PIXELS = 3;
/** Canvases work in single precision, so edges far off the screen are pulled in. */
const OFF_SCREEN_PIXELS = 1e5;

export class Painter {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly camera: Camera,
    private readonly scene: Scene,
  ) {}

  paint(): void {
    const { context, camera, scene } = this;
    const { backdrop, layer, probe } = scene;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, camera.width, camera.height);
    for (const each of new Set([backdrop, layer])) if (each !== undefined) this.paintPicture(each);
    if (scene.showsCells && scene.summary !== undefined) this.paintCells(scene.summary.cellSize);
    if (layer !== undefined) {
      if (scene.showsClusters)
        this.paintClusters(layer.clusters, (table) => colourOf(table, layer.picture === undefined ? 0.35 : 0.08));
      this.paintBodies(layer.bodies, (table) => colourOf(table, probe === undefined ? 1 : 0.55));
    }
    if (probe !== undefined) {
      this.paintClusters(probe.clusters, () => '#ffffffb0');
      this.paintBodies(probe.candidates, () => CANDIDATE);
      this.paintBodies(probe.hits, () => HIT);
    }
    this.outline(scene.dragged ?? probe?.box, HIT, 0);
    this.outline(scene.selected, '#ffffff', 6);
  }

  private paintPicture({ box, picture }: Layer): void {
    const { context, camera } = this;
    context.fillRect(...this.rectangleOf(box.minX, box.minY, box.maxX, box.maxY));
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
    this.forEachItem(items, colour, ([left, top, width, height]) => {
      if (width + height > 4 * MIN_BODY_PIXELS) context.strokeRect(left, top, width, height);
    });
  }

  private paintBodies(items: Float64Array, colour: (table: number) => string): void {
    const { context } = this;
    const isRound = this.scene.summary?.tables.map(({ shape }) => !shape.startsWith('box')) ?? [];
    this.forEachItem(items, colour, ([left, top, width, height], table) => {
      const [x, y] = [left + width / 2, top + height / 2];
      if (Math.max(width, height) <= MIN_BODY_PIXELS) {
        context.fillRect(x - MIN_BODY_PIXELS / 2, y - MIN_BODY_PIXELS / 2, MIN_BODY_PIXELS, MIN_BODY_PIXELS);
        return;
      }
      context.beginPath();
      if (isRound[table] && width < OFF_SCREEN_PIXELS) context.arc(x, y, width / 2, 0, 2 * Math.PI);
      else context.rect(left, top, width, height);
      // Large bodies are faint, so that they hide nothing.
      context.globalAlpha = Math.min(Math.max(8 / width, 0.08), 1);
      context.fill();
      context.globalAlpha = 1;
      context.stroke();
    });
  }

  private forEachItem(
    items: Float64Array,
    colour: (table: number) => string,
    draw: (rectangle: Rectangle, table: number) => void,
  ): void {
    const { context } = this;
    let lastTable = -1;
    for (let at = 0; at < items.length; at += Item.stride) {
      const table = Math.max(items[at + Item.table], 0);
      if (table !== lastTable) context.fillStyle = context.strokeStyle = colour(table);
      lastTable = table;
      draw(
        this.rectangleOf(items[at + Item.minX], items[at + Item.minY], items[at + Item.maxX], items[at + Item.maxY]),
        table,
      );
    }
  }

  private outline(box: Box | undefined, colour: string, margin: number): void {
    if (box === undefined) return;
    const { context } = this;
    const [left, top, width, height] = this.rectangleOf(box.minX, box.minY, box.maxX, box.maxY);
    context.strokeStyle = colour;
    context.lineWidth = 2;
    context.strokeRect(left - margin, top - margin, width + 2 * margin, height + 2 * margin);
    context.lineWidth = 1;
  }

  private rectangleOf(minX: number, minY: number, maxX: number, maxY: number): Rectangle {
    const { camera } = this;
    const near = (pixels: number): number => Math.min(Math.max(pixels, -OFF_SCREEN_PIXELS), OFF_SCREEN_PIXELS);
    const [left, right] = [near(camera.screenX(minX)), near(camera.screenX(maxX))];
    const [first, second] = [near(camera.screenY(minY)), near(camera.screenY(maxY))];
    return [left, Math.min(first, second), right - left, Math.abs(second - first)];
  }
}
