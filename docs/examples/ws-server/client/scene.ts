import { SIGHT, TICK_MS } from '../../common/rules.js';
import { add, lengthOf, scale, subtract, type Vector } from '../../common/vector.js';
import { reachOf, SHOT_RANGE, STEALTH } from '../shared/rules.js';
import type { Client } from './client.js';
import { element } from './dom.js';
import { COLOURS, disc, label, PAINTERS, paintGround, paintShot } from './painters.js';

/** Others are drawn this many ticks in the past, so there is a packet on each side of the moment shown. */
const DELAY = 2;
/** Bodies fade out over this much of the edge of sight. */
const DUSK = 25;
/** The eye follows a correction smoothly, but not one this large, which is a teleport. */
const JUMP = 60;
const SHOT_MS = 200;

/** Draws what a client's replica holds, around its player. */
export class Scene {
  private readonly pen = penFor('scene');
  private readonly mapPen = penFor('map');
  private readonly facings = new WeakMap<object, number>();
  private shots: { from: Vector; to: Vector; atMs: number }[] = [];
  /** The fractional tick that the screen shows. */
  private tick = 0;
  private eye: Vector = { x: 0, y: 0 };
  private drawnAtMs = 0;

  addShot({ from, to }: { from: Vector; to: Vector }): void {
    this.shots.push({ from, to, atMs: performance.now() });
  }

  /** Shoots at the nearest wolf or player from another party, where the screen shows it. */
  shoot(client: Client): void {
    const { replica, predicted } = client;
    const distanceTo = (id: number) => lengthOf(subtract(replica.sample(id, this.tick), predicted));
    const foes = replica.ids().filter((id) => replica.get(id, 'monster') || isStranger(replica.get(id, 'player')));
    const [nearest] = foes.filter((id) => distanceTo(id) < SHOT_RANGE).sort((a, b) => distanceTo(a) - distanceTo(b));
    if (nearest !== undefined) client.shootAt(nearest, this.tick);
  }

  draw(client: Client, nowMs: number): void {
    this.advance(client, (nowMs - this.drawnAtMs) / TICK_MS);
    this.drawnAtMs = nowMs;
    const { pen, mapPen, eye } = this;
    const { canvas } = pen;
    // Setting the size also clears the canvas and its transform.
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const zoom = Math.min(canvas.width, canvas.height) / (2 * SIGHT.leaveRadius + DUSK);
    pen.setTransform(zoom, 0, 0, zoom, canvas.width / 2 - eye.x * zoom, canvas.height / 2 - eye.y * zoom);
    paintGround(pen, eye, client.space);
    this.drawBodies(client);
    this.shots = this.shots.filter(({ atMs }) => nowMs - atMs < SHOT_MS);
    for (const { from, to } of this.shots) paintShot(pen, from, to);

    const half = mapPen.canvas.width / 2;
    const spot = add({ x: half, y: half }, scale(eye, half / reachOf(client.space)));
    mapPen.reset();
    disc(mapPen, COLOURS.you, spot.x, spot.y, 3);
  }

  /** Runs the clock at a steady rate, and pulls it gently towards the packets' ticks. */
  private advance({ replica, predicted }: Client, elapsedTicks: number): void {
    const drift = replica.tick - DELAY - (this.tick + elapsedTicks);
    this.tick += elapsedTicks + (Math.abs(drift) > 2 * DELAY ? drift : drift / 20);
    const gap = subtract(predicted, this.eye);
    this.eye = add(this.eye, scale(gap, lengthOf(gap) > JUMP ? 1 : 1 - Math.exp(-elapsedTicks)));
  }

  private drawBodies({ replica, id: ownId, space }: Client): void {
    const { pen, eye, tick, facings } = this;
    // A party's members are sent from anywhere, even from another space.
    const bodies = [...replica].filter(({ id }) => replica.spaceOf(id) === space);
    for (const [category, paint] of PAINTERS) {
      for (const body of bodies.filter((other) => other.category & category)) {
        const place = body.id === ownId ? eye : replica.sample(body.id, tick);
        const motion = subtract(replica.sample(body.id, tick + 1), replica.sample(body.id, tick));
        if (lengthOf(motion) > 0.1) facings.set(body, Math.atan2(motion.y, motion.x));
        const player = replica.get(body.id, 'player');
        const colour = body.id === ownId ? COLOURS.you : isStranger(player) ? COLOURS.stranger : COLOURS.friend;
        const light = (SIGHT.radius + body.radius - lengthOf(subtract(place, eye))) / DUSK;
        pen.save();
        pen.globalAlpha = Math.max(0, Math.min(light, body.category & STEALTH ? 0.4 : 1));
        pen.translate(place.x, place.y);
        if (player !== undefined) label(pen, player.name, colour);
        pen.scale(body.radius, body.radius);
        paint(pen, facings.get(body) ?? body.id, colour);
        pen.restore();
      }
    }
  }
}

/** Only a party is sent its members' health. */
const isStranger = (player: { hp?: number } | undefined): boolean => player !== undefined && player.hp === undefined;

function penFor(id: string): CanvasRenderingContext2D {
  const pen = element<HTMLCanvasElement>(id).getContext('2d');
  if (pen === null) throw new Error(`The canvas '${id}' cannot be drawn on.`);
  return pen;
}
