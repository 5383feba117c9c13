import { SIGHT, TICK_MS } from '../../common/rules.js';
import { add, lengthOf, scale, subtract, type Vector } from '../../common/vector.js';
import type { Body, Welcome } from '../protocol.js';
import { disc, PAINTERS, paintGround } from './painters.js';

/** Bodies fade out over this much of the edge of sight. */
const DUSK = 25;

interface Sprite {
  /** The replica's own object, which packets keep up to date. */
  readonly body: Body;
  /** Where it is drawn. It trails the body, to smooth the steps between packets. */
  place: Vector;
  facing: number;
}

/** Draws the bodies that the replica holds, around the player. */
export class Scene {
  private readonly sprites = new Map<number, Sprite>();
  private readonly pen = penFor('scene');
  private readonly mapPen = penFor('map');
  private drawnAtMs = 0;

  add(body: Body): void {
    this.sprites.set(body.id, { body, place: { x: body.x, y: body.y }, facing: body.id });
  }

  remove(body: Body): void {
    this.sprites.delete(body.id);
  }

  draw({ playerId, worldReach }: Welcome, nowMs: number): void {
    this.glide(nowMs);
    const eye = this.sprites.get(playerId)?.place;
    if (eye === undefined) return;
    this.drawSurroundings(eye);
    this.drawMap(eye, worldReach);
  }

  private glide(nowMs: number): void {
    const share = 1 - Math.exp((this.drawnAtMs - nowMs) / (2 * TICK_MS));
    this.drawnAtMs = nowMs;
    for (const sprite of this.sprites.values()) {
      const lag = subtract(sprite.body, sprite.place);
      sprite.place = add(sprite.place, scale(lag, share));
      if (lengthOf(lag) > 0.2) sprite.facing = Math.atan2(lag.y, lag.x);
    }
  }

  private drawSurroundings(eye: Vector): void {
    const { pen } = this;
    const { canvas } = pen;
    // Setting the size also clears the canvas and its transform.
    canvas.width = innerWidth * devicePixelRatio;
    canvas.height = innerHeight * devicePixelRatio;
    const zoom = Math.min(canvas.width, canvas.height) / (2 * (SIGHT.leaveRadius + DUSK));
    pen.setTransform(zoom, 0, 0, zoom, canvas.width / 2, canvas.height / 2);
    paintGround(pen, eye);

    for (const [category, paint] of PAINTERS) {
      for (const { body, place, facing } of this.sprites.values()) {
        if (body.category !== category) continue;
        const offset = subtract(place, eye);
        pen.save();
        pen.globalAlpha = Math.max(0, Math.min((SIGHT.radius + body.radius - lengthOf(offset)) / DUSK, 1));
        pen.translate(offset.x, offset.y);
        pen.scale(body.radius, body.radius);
        paint(pen, facing);
        pen.restore();
      }
    }
  }

  private drawMap(eye: Vector, worldReach: number): void {
    const half = this.mapPen.canvas.width / 2;
    this.mapPen.reset();
    this.mapPen.setTransform(half / worldReach, 0, 0, half / worldReach, half, half);
    disc(this.mapPen, '#7fd6a4', eye.x, eye.y, SIGHT.radius);
  }
}

function penFor(id: string): CanvasRenderingContext2D {
  const pen = document.querySelector<HTMLCanvasElement>(`#${id}`)?.getContext('2d');
  if (!pen) throw new Error(`The page has no canvas '${id}'.`);
  return pen;
}
