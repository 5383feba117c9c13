import { FIREFLY, FOX, PLAYER, SHEEP, SIGHT, TREE } from '../../common/rules.js';
import type { Vector } from '../../common/vector.js';
import { PORTAL, reachOf, WOLF } from '../shared/rules.js';

type Pen = CanvasRenderingContext2D;

/** Paints a body of radius 1 at the origin. */
type Painter = (pen: Pen, facing: number, colour: string) => void;

export const COLOURS = { you: '#ffb52e', friend: '#5fe39a', stranger: '#5aaeff' };
const SHADOW = '#06120e55';
const GRID_STEP = 50;

export function disc(pen: Pen, colour: string, x: number, y: number, radius: number, radiusY = radius): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, radius, radiusY, 0, 0, 2 * Math.PI);
  pen.fill();
}

export function label(pen: Pen, text: string, colour: string): void {
  Object.assign(pen, { font: 'bold 15px system-ui', textAlign: 'center', fillStyle: colour });
  pen.fillText(text, 0, -18);
}

/** The circle of sight, with dots that are fixed to the ground so that walking shows, and the fence at the edge. */
export function paintGround(pen: Pen, eye: Vector, space: string | undefined): void {
  const reach = reachOf(space);
  pen.save();
  disc(pen, '#12242a', eye.x, eye.y, SIGHT.leaveRadius);
  pen.clip();
  Object.assign(pen, { strokeStyle: '#b98a54', lineWidth: 12 });
  pen.beginPath();
  pen.rect(-reach, -reach, 2 * reach, 2 * reach);
  pen.stroke();
  pen.clip();
  disc(pen, space === 'main' ? '#1e4038' : '#332b40', eye.x, eye.y, SIGHT.radius);
  const first = (along: number) => Math.ceil((along - SIGHT.radius) / GRID_STEP) * GRID_STEP;
  for (let x = first(eye.x); x < eye.x + SIGHT.radius; x += GRID_STEP) {
    for (let y = first(eye.y); y < eye.y + SIGHT.radius; y += GRID_STEP) disc(pen, '#ffffff22', x, y, 1.5);
  }
  pen.restore();
}

export function paintShot(pen: Pen, from: Vector, to: Vector): void {
  Object.assign(pen, { strokeStyle: '#fff3c4', lineWidth: 2 });
  pen.stroke(new Path2D(`M ${from.x} ${from.y} L ${to.x} ${to.y}`));
}

const sheep: Painter = (pen, facing) => {
  disc(pen, SHADOW, 0.25, 0.35, 1.05);
  pen.rotate(facing);
  for (const x of [-0.45, 0, 0.4]) for (const y of [-0.3, 0.3]) disc(pen, '#e6ebe0', x, y, x === 0 ? 0.55 : 0.48);
  disc(pen, '#8d8580', 0.85, 0, 0.16, 0.6);
  disc(pen, '#8d8580', 1, 0, 0.45, 0.33);
};

const canine =
  (fur: string, head: string, ears: string): Painter =>
  (pen, facing) => {
    disc(pen, SHADOW, 0.25, 0.35, 0.9);
    pen.rotate(facing);
    disc(pen, '#fbeedd', -1.55, 0.3, 0.42, 0.32);
    disc(pen, fur, -1.1, 0.16, 0.52, 0.4);
    disc(pen, fur, -0.1, 0, 0.8, 0.52);
    for (const y of [-0.52, 0.52]) disc(pen, ears, 0.42, y, 0.3, 0.24);
    disc(pen, '#fbeedd', 1.15, 0, 0.38, 0.25);
    disc(pen, head, 0.72, 0, 0.48, 0.56);
  };

const portal: Painter = (pen) => {
  disc(pen, '#b678ff33', 0, 0, 1.5);
  disc(pen, '#c79bff', 0, 0, 1);
  disc(pen, '#2a1150', 0, 0, 0.8);
};

const tree: Painter = (pen) => {
  disc(pen, SHADOW, 0.2, 0.28, 1);
  disc(pen, '#2a6a4a', 0, 0, 1);
  disc(pen, '#378257', -0.14, -0.16, 0.72);
  disc(pen, '#4a9a66', -0.27, -0.3, 0.38);
};

const firefly: Painter = (pen) => {
  disc(pen, '#ffe27a22', 0, 0, 3);
  disc(pen, '#ffe27a', 0, 0, 1);
};

const player: Painter = (pen, facing, colour) => {
  disc(pen, '#ffffff', 0, 0, 1.15);
  disc(pen, colour, 0, 0, 0.95);
  pen.rotate(facing);
  for (const y of [-0.32, 0.32]) disc(pen, '#ffffff', 0.42, y, 0.2);
};

/** By category, from the bottom layer to the top. */
export const PAINTERS = new Map([
  [SHEEP, sheep],
  [FOX, canine('#e2742f', '#f79a55', '#8c3d1a')],
  [WOLF, canine('#8a90a0', '#aab0bf', '#c23b3b')],
  [TREE, tree],
  [PORTAL, portal],
  [FIREFLY, firefly],
  [PLAYER, player],
]);
