// Draws a realm: who owns what, the borders, and the strip of others' land in which this shard has ghosts.

import type { Camera } from './camera.js';
import type { Box, Realm } from './protocol.js';

const BORDER = '#ffffff';
const GHOST_STRIP = '#94a1b530';
const LABEL_FONT = 'bold 14px system-ui, sans-serif';
/** A plot is labelled if this much of it is on the screen. */
const MIN_LABELLED_PIXELS = 40;

/** Boxes that only touch give one with no area. */
function intersect(a: Box, b: Box): Box[] {
  const [minX, minY] = [Math.max(a.minX, b.minX), Math.max(a.minY, b.minY)];
  const [maxX, maxY] = [Math.min(a.maxX, b.maxX), Math.min(a.maxY, b.maxY)];
  return minX <= maxX && minY <= maxY ? [{ minX, minY, maxX, maxY }] : [];
}

function grow({ minX, minY, maxX, maxY }: Box, by: number): Box {
  return { minX: minX - by, minY: minY - by, maxX: maxX + by, maxY: maxY + by };
}

export function paintLand(context: CanvasRenderingContext2D, camera: Camera, { shard, border, plots }: Realm): void {
  const pathOf = (boxes: readonly Box[]): Path2D => {
    const path = new Path2D();
    for (const box of boxes) path.rect(...camera.rectangleOf(box));
    return path;
  };
  const shown = plots.filter((plot) => intersect(plot, camera.view).length > 0);
  const reached = plots.filter(({ owner }) => owner === shard).map((plot) => grow(plot, border));
  const foreign = shown.filter(({ owner }) => owner !== shard);
  const borders = shown.flatMap((a) => shown.flatMap((b) => (a.owner < b.owner ? intersect(a, b) : [])));

  context.save();
  context.fillStyle = GHOST_STRIP;
  context.fill(pathOf(foreign.flatMap((plot) => reached.flatMap((box) => intersect(plot, box)))));
  Object.assign(context, {
    strokeStyle: BORDER,
    fillStyle: BORDER,
    lineWidth: 2,
    font: LABEL_FONT,
    textAlign: 'center',
  });
  context.stroke(pathOf(borders));
  for (const plot of shown) {
    const [left, top, width, height] = camera.rectangleOf(intersect(plot, camera.view)[0]);
    const label = plot.owner === shard ? `${shard} (this shard)` : plot.owner;
    if (Math.min(width, height) > MIN_LABELLED_PIXELS)
      context.fillText(label, left + width / 2, top + height / 4, width);
  }
  context.restore();
}
