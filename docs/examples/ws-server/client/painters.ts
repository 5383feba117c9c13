import { FIREFLY, FOX, PLAYER, SHEEP, SIGHT, TREE } from '../../common/rules.js';
import type { Vector } from '../../common/vector.js';

type Pen = CanvasRenderingContext2D;

/** Paints a body of radius 1 at the origin. */
type Painter = (pen: Pen, facing: number) => void;

const SHADOW = '#06120e55';
const GRID_STEP = 50;

export function disc(pen: Pen, colour: string, x: number, y: number, radius: number, radiusY = radius): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, radius, radiusY, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** The circle of sight, with dots that are fixed to the ground so that walking shows. */
export function paintGround(pen: Pen, eye: Vector): void {
  disc(pen, '#12242a', 0, 0, SIGHT.leaveRadius);
  disc(pen, '#1e4038', 0, 0, SIGHT.radius);
  const first = (along: number) => -SIGHT.radius - (along % GRID_STEP);
  for (let x = first(eye.x); x < SIGHT.radius; x += GRID_STEP) {
    for (let y = first(eye.y); y < SIGHT.radius; y += GRID_STEP) {
      if (Math.hypot(x, y) < SIGHT.radius) disc(pen, '#35624f', x, y, 1.5);
    }
  }
}

const sheep: Painter = (pen, facing) => {
  disc(pen, SHADOW, 0.25, 0.35, 1.05);
  pen.rotate(facing);
  for (const x of [-0.45, 0, 0.4]) for (const y of [-0.3, 0.3]) disc(pen, '#e6ebe0', x, y, x === 0 ? 0.55 : 0.48);
  disc(pen, '#8d8580', 0.85, 0, 0.16, 0.6);
  disc(pen, '#8d8580', 1, 0, 0.45, 0.33);
};

const fox: Painter = (pen, facing) => {
  disc(pen, SHADOW, 0.25, 0.35, 0.9);
  pen.rotate(facing);
  disc(pen, '#fbeedd', -1.55, 0.3, 0.42, 0.32);
  disc(pen, '#d9692c', -1.1, 0.16, 0.52, 0.4);
  disc(pen, '#e2742f', -0.1, 0, 0.8, 0.52);
  for (const y of [-0.52, 0.52]) disc(pen, '#8c3d1a', 0.42, y, 0.3, 0.24);
  disc(pen, '#fbeedd', 1.15, 0, 0.38, 0.25);
  disc(pen, '#f79a55', 0.72, 0, 0.48, 0.56);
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

const player: Painter = (pen, facing) => {
  disc(pen, '#8fd3ff22', 0, 0, 2.4);
  disc(pen, '#ffffff', 0, 0, 1.15);
  disc(pen, '#3d9bf0', 0, 0, 0.95);
  pen.rotate(facing);
  for (const y of [-0.32, 0.32]) disc(pen, '#ffffff', 0.42, y, 0.2);
};

/** By category, from the bottom layer to the top. */
export const PAINTERS = new Map([
  [SHEEP, sheep],
  [FOX, fox],
  [TREE, tree],
  [FIREFLY, firefly],
  [PLAYER, player],
]);
