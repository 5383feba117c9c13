// Mouse, touch and keyboard on the map.

import { boxBetween, type Camera, type Point } from './camera.js';
import { byId } from './panel.js';
import type { Box } from './protocol.js';

export interface Actions {
  moved(): void;
  clicked(point: Point): void;
  dragged(box: Box, isDone: boolean): void;
  cleared(): void;
}

const CLICK_SLACK_PIXELS = 4;
const PIXELS_PER_DOUBLING = 200;
const PIXELS_PER_LINE = 30;
const KEY_STEP_PIXELS = 80;
const ZOOM_MS = 160;

const pixelOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });

function watchPointer(canvas: HTMLElement, camera: Camera, actions: Actions): void {
  const boxButton = byId('draw-box');
  let press: { start: Point; last: Point; isBox: boolean; hasMoved: boolean } | undefined;
  const drag = (start: Point, end: Point, isDone: boolean): void =>
    actions.dragged(boxBetween(camera.toWorld(start), camera.toWorld(end)), isDone);

  boxButton.addEventListener('click', () => {
    boxButton.ariaPressed = String(boxButton.ariaPressed !== 'true');
  });
  canvas.addEventListener('pointerdown', (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    const isBox = event.shiftKey || boxButton.ariaPressed === 'true';
    press = { start: pixelOf(event), last: pixelOf(event), isBox, hasMoved: false };
  });
  canvas.addEventListener('pointermove', (event) => {
    const pixel = pixelOf(event);
    const { x, y } = camera.toWorld(pixel);
    const digits = Math.max(Math.ceil(Math.log10(camera.scale)), 0);
    byId('pointer').textContent = `${x.toFixed(digits)}, ${y.toFixed(digits)}`;
    if (press === undefined || !event.isPrimary) return;
    press.hasMoved ||= Math.hypot(pixel.x - press.start.x, pixel.y - press.start.y) > CLICK_SLACK_PIXELS;
    if (!press.hasMoved) return;
    if (press.isBox) drag(press.start, pixel, false);
    else {
      camera.pan(pixel.x - press.last.x, pixel.y - press.last.y);
      actions.moved();
    }
    press.last = pixel;
  });
  canvas.addEventListener('lostpointercapture', () => {
    if (press?.hasMoved === false) actions.clicked(camera.toWorld(press.start));
    else if (press?.isBox) drag(press.start, press.last, true);
    boxButton.ariaPressed = 'false';
    press = undefined;
  });
}

export function watchGestures(canvas: HTMLElement, camera: Camera, actions: Actions): void {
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
    Escape: actions.cleared,
  };
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    zoom(2 ** (-pixels / PIXELS_PER_DOUBLING), pixelOf(event));
  };

  watchPointer(canvas, camera, actions);
  canvas.addEventListener('wheel', onWheel, { passive: false });
  addEventListener('keydown', (event) => event.ctrlKey || event.metaKey || keys[event.key]?.());
  byId('zoom-in').addEventListener('click', keys['+']);
  byId('zoom-out').addEventListener('click', keys['-']);
}
