// Mouse, touch and keyboard on the map.

import { boxBetween, type Camera } from './camera.js';
import { byId, toggleButton } from './dom.js';
import type { Box, Point } from './protocol.js';

export interface Actions {
  moved(): void;
  clicked(point: Point): void;
  /** Called throughout the drag of a query box. */
  dragged(box: Box): void;
  /** Called as a drag of a query box begins. It returns what undoes the drag. */
  beginDrag(): () => void;
  cleared(): void;
}

interface Press {
  readonly start: Point;
  /** Set if it drags a query box. */
  readonly undo: (() => void) | undefined;
  hasMoved: boolean;
}

const CLICK_SLACK_PIXELS = 4;
const PIXELS_PER_DOUBLING = 200;
const PIXELS_PER_LINE = 30;
/** A pinch on a touchpad arrives as small turns of the wheel with Ctrl held. */
const PINCH_GAIN = 3;
const KEY_STEP_PIXELS = 80;
const ZOOM_MS = 160;

const pixelOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });
const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

/** The mouse, or fingers: one drags or clicks, and two pinch. */
class Pointers {
  private readonly boxButton = toggleButton('draw-box');
  /** Where each pointer that is down was last. */
  private readonly pixels = new Map<number, Point>();
  private press: Press | undefined;

  constructor(
    canvas: HTMLElement,
    private readonly camera: Camera,
    private readonly actions: Actions,
  ) {
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.onDown(event);
    });
    canvas.addEventListener('pointermove', (event) => this.onMove(event));
    canvas.addEventListener('pointercancel', () => this.cancel());
    canvas.addEventListener('lostpointercapture', (event) => this.onUp(event));
  }

  /** Ends a press with no effect, and releases the box button. False if there was neither. */
  cancel(): boolean {
    const wasBusy = this.press !== undefined || this.boxButton.ariaPressed === 'true';
    this.press?.undo?.();
    this.endPress();
    return wasBusy;
  }

  private endPress(): void {
    this.press = undefined;
    this.boxButton.ariaPressed = 'false';
  }

  private onDown(event: PointerEvent): void {
    this.pixels.set(event.pointerId, pixelOf(event));
    const isBox = event.shiftKey || this.boxButton.ariaPressed === 'true';
    if (this.pixels.size > 1) this.cancel();
    else this.press = { start: pixelOf(event), undo: isBox ? this.actions.beginDrag() : undefined, hasMoved: false };
  }

  private onMove(event: PointerEvent): void {
    const { camera, actions, pixels, press } = this;
    const pixel = pixelOf(event);
    const point = camera.toRoundedWorld(pixel);
    byId('pointer').textContent = `${point.x}, ${point.y}`;
    const last = pixels.get(event.pointerId);
    if (last === undefined) return;
    if (press?.hasMoved === false && distance(pixel, press.start) <= CLICK_SLACK_PIXELS) return;
    pixels.set(event.pointerId, pixel);
    if (press !== undefined) press.hasMoved = true;
    const other = [...pixels.values()].find((each) => each !== pixel);
    if (press?.undo) actions.dragged(boxBetween(camera.toRoundedWorld(press.start), point));
    else if (other !== undefined) this.pinch(last, pixel, other);
    else if (press !== undefined) {
      camera.pan(pixel.x - last.x, pixel.y - last.y);
      actions.moved();
    }
  }

  /** One finger has moved. What was midway between the two stays so. */
  private pinch(from: Point, to: Point, other: Point): void {
    const middle = { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 };
    this.camera.pan((to.x - from.x) / 2, (to.y - from.y) / 2);
    this.camera.zoom(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1), middle);
    this.actions.moved();
  }

  private onUp(event: PointerEvent): void {
    this.pixels.delete(event.pointerId);
    if (this.press?.hasMoved === false) this.actions.clicked(this.camera.toWorld(this.press.start));
    this.endPress();
  }
}

export function watchGestures(canvas: HTMLElement, camera: Camera, actions: Actions): void {
  const pointers = new Pointers(canvas, camera, actions);
  /** Spreads a zoom over a few frames. Several at once simply multiply. */
  const zoom = (factor: number, pixel = camera.middle): void => {
    const start = performance.now();
    let done = 0;
    const step = (): void => {
      const share = Math.min((performance.now() - start) / ZOOM_MS, 1);
      camera.zoom(factor ** (share - done), pixel);
      done = share;
      actions.moved();
      if (done < 1) requestAnimationFrame(step);
    };
    step();
  };
  const pan = (right: number, down: number): void => {
    camera.pan(-right * KEY_STEP_PIXELS, -down * KEY_STEP_PIXELS);
    actions.moved();
  };
  const keys: Record<string, () => void> = {
    ArrowLeft: () => pan(-1, 0),
    ArrowRight: () => pan(1, 0),
    ArrowUp: () => pan(0, -1),
    ArrowDown: () => pan(0, 1),
    '+': () => zoom(2),
    '=': () => zoom(2),
    '-': () => zoom(0.5),
    Escape: () => pointers.cancel() || actions.cleared(),
  };
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    zoom(2 ** ((-pixels * (event.ctrlKey ? PINCH_GAIN : 1)) / PIXELS_PER_DOUBLING), pixelOf(event));
  };
  const onKey = ({ key, ctrlKey, metaKey, altKey, target }: KeyboardEvent): void => {
    const isTyping = (target as Element).matches('select, input:not([type=checkbox])');
    if (key === 'Escape' || !(ctrlKey || metaKey || altKey || isTyping)) keys[key]?.();
  };

  canvas.addEventListener('wheel', onWheel, { passive: false });
  addEventListener('keydown', onKey);
  byId('zoom-in').addEventListener('click', keys['+']);
  byId('zoom-out').addEventListener('click', keys['-']);
}
