// The map. It redraws at once from the data that it has, and fetches new data with one round of requests at a time.

import { Camera, type Point } from './camera.js';
import { watchGestures } from './gestures.js';
import { decodeItems, layerOf } from './layers.js';
import { Painter, type Scene } from './painter.js';
import { byId, formatCount, showError, showList, showProbe, TableList } from './panel.js';
import type { Box, EntityDetails, Frame, Probe, Summary } from './protocol.js';

const PIXELS_PER_BIN = 2;
const PICK_PIXELS = 8;
const MIN_REFRESH_MS = 250;
/** The pause between refreshes is this many times as long as a refresh, so that an open tab costs the server little. */
const PAUSE_FACTOR = 10;

const canvas = byId<HTMLCanvasElement>('map');
const camera = new Camera();
const scene: Scene = { showsCells: true, showsClusters: true };
const painter = new Painter(canvas.getContext('2d', { alpha: false }) as CanvasRenderingContext2D, camera, scene);
const tables = new TableList(() => {
  scene.backdrop = undefined;
  refresh();
});

let needsFit = !camera.readFragment(location.hash);
let probedBox: Box | undefined;
let selection: { id: number } | (Point & { reach: number }) | undefined;
let isPaintDue = false;
let isLoading = false;
let isOutdated = false;
let timer = 0;

async function request<T>(path: string, parameters: object = {}): Promise<T> {
  const query = new URLSearchParams([
    ...Object.entries(parameters),
    ...[...tables.hidden].map((name) => ['hide', name]),
  ]);
  const response = await fetch(`api/${path}?${query}`).catch(() =>
    Promise.reject(new Error('The server is not answering.')),
  );
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function repaint(): void {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    painter.paint();
  });
}

async function loadFrame(): Promise<void> {
  const box = camera.view;
  const frame = await request<Frame>('frame', {
    ...box,
    width: camera.width / PIXELS_PER_BIN,
    height: camera.height / PIXELS_PER_BIN,
  });
  scene.layer = layerOf(frame, box);
  const widest = scene.backdrop?.box;
  if (frame.density && !(widest && widest.maxX - widest.minX > box.maxX - box.minX)) scene.backdrop = scene.layer;
  const count = `${frame.isEstimate ? 'About ' : ''}${formatCount(frame.count)} in view`;
  byId('status').textContent = frame.density ? `${count}, shown as density` : count;
}

async function loadProbe(): Promise<void> {
  const box = probedBox;
  const probe = box && (await request<Probe>('probe', box));
  if (box !== probedBox) return;
  if (probe) showProbe(probe);
  else showList('probe', []);
  const [clusters, candidates, hits] = [probe?.clusters, probe?.candidates, probe?.hits].map(decodeItems);
  scene.probe = box && { box, clusters, candidates, hits };
}

async function loadSelection(): Promise<void> {
  const requested = selection;
  const entity = requested && (await request<EntityDetails | null>('entity', requested));
  if (requested !== selection) return;
  selection = entity ? { id: entity.id } : undefined;
  scene.selected = entity?.box;
  showList('entity', entity ? [['table', entity.table], ...entity.values] : []);
}

async function load(): Promise<void> {
  scene.summary = await request<Summary>('world');
  tables.show(scene.summary);
  const bounds = needsFit && (await request<Box | null>('bounds'));
  if (bounds && needsFit) {
    camera.fit(bounds, scene.summary.cellSize / 1024);
    needsFit = false;
  }
  await Promise.all([loadFrame(), loadProbe(), loadSelection()]);
  repaint();
}

async function refresh(): Promise<void> {
  isOutdated = true;
  if (isLoading) return;
  clearTimeout(timer);
  isLoading = true;
  let start = 0;
  while (isOutdated) {
    isOutdated = false;
    start = performance.now();
    showError((await load().catch((error: Error) => error.message)) ?? undefined);
  }
  isLoading = false;
  timer = setTimeout(onIdle, MIN_REFRESH_MS, (performance.now() - start) * PAUSE_FACTOR);
}

/** Saves the view in the address, and schedules the next refresh. */
function onIdle(pauseMs: number): void {
  if (!needsFit && location.hash !== camera.toFragment()) history.replaceState(null, '', camera.toFragment());
  if (byId<HTMLInputElement>('follow').checked && !document.hidden) timer = setTimeout(refresh, pauseMs);
}

function update(): void {
  repaint();
  refresh();
}

function onToggle(id: string, apply: (isOn: boolean) => void): void {
  const input = byId<HTMLInputElement>(id);
  apply(input.checked);
  input.addEventListener('change', () => {
    apply(input.checked);
    update();
  });
}

onToggle('show-cells', (isOn) => Object.assign(scene, { showsCells: isOn }));
onToggle('show-clusters', (isOn) => Object.assign(scene, { showsClusters: isOn }));
onToggle('y-down', (isOn) => Object.assign(camera, { ySign: isOn ? 1 : -1 }));
byId('follow').addEventListener('change', update);
byId('fit').addEventListener('click', () => {
  needsFit = true;
  update();
});
addEventListener('hashchange', () => camera.readFragment(location.hash) && update());
document.addEventListener('visibilitychange', update);

watchGestures(canvas, camera, {
  moved() {
    needsFit = false;
    update();
  },
  clicked(point) {
    selection = { ...point, reach: PICK_PIXELS / camera.scale };
    update();
  },
  dragged(box, isDone) {
    scene.dragged = isDone ? undefined : box;
    probedBox = box;
    update();
  },
  cleared() {
    probedBox = selection = undefined;
    update();
  },
});

new ResizeObserver(() => {
  camera.width = Math.max(canvas.clientWidth, 1);
  camera.height = Math.max(canvas.clientHeight, 1);
  canvas.width = camera.width * devicePixelRatio;
  canvas.height = camera.height * devicePixelRatio;
  update();
}).observe(canvas);
