// The map. Each control changes `choices` and calls `update`, which redraws at once and then fetches new data.

import { type Choices, parseBox, readAddress, SWITCH_NAMES, toAddress } from './address.js';
import { Camera } from './camera.js';
import { byId, toggleButton } from './dom.js';
import { watchGestures } from './gestures.js';
import { Loader } from './loader.js';
import { Painter, type Scene } from './painter.js';
import { showCorners, showSwitches, TableList } from './panel.js';
import type { Box } from './protocol.js';
import { Refresher } from './refresher.js';

/** Browsers limit how often a page may change its address, so a drag or a zoom is saved only after this long. */
const SAVE_DELAY_MS = 150;

const canvas = byId<HTMLCanvasElement>('map');
const camera = new Camera();
const scene: Scene = {};
const choices: Choices = readAddress(location.hash);
const painter = new Painter(canvas.getContext('2d', { alpha: false }) as CanvasRenderingContext2D, camera, scene);
const loader = new Loader(choices, camera, scene);
const refresher = new Refresher(
  () => loader.load().finally(show),
  () => choices.switches.live,
);
const tables = new TableList((hidden) => {
  scene.backdrop = undefined;
  change({ hidden });
});

let isPaintDue = false;
let saveTimer = 0;
/** The address as this page last read or wrote it. */
let knownAddress = location.hash;

function saveAddress(): void {
  // The user has just gone to another address, whose `hashchange` is still to come.
  if (location.hash !== knownAddress) return;
  const address = toAddress(choices);
  if (address !== (location.hash || '#')) history.replaceState(null, '', address);
  knownAddress = location.hash;
}

/** Makes the controls, the map and the address agree with `choices`. */
function show(): void {
  camera.ySign = choices.switches['y-down'] ? 1 : -1;
  showSwitches(choices);
  tables.show(scene.summary?.tables ?? [], choices.hidden);
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveAddress, SAVE_DELAY_MS);
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    painter.paint(choices);
  });
}

function update(): void {
  show();
  refresher.refresh();
}

function change(changed: Partial<Choices>): void {
  Object.assign(choices, changed);
  saveAddress();
  update();
}

function setQuery(query: Box | undefined): void {
  choices.query = query;
  showCorners(query);
  update();
}

function followAddress(): void {
  knownAddress = location.hash;
  const address = readAddress(location.hash);
  loader.enterSpace(address.space);
  Object.assign(choices, address);
  choices.place &&= Object.assign(camera, choices.place);
  scene.backdrop = undefined;
  loader.forgetMatches();
  showCorners(choices.query);
}

function onChange(id: string, apply: (input: HTMLInputElement) => void): void {
  byId(id).addEventListener('change', () => apply(byId(id)));
}

for (const name of SWITCH_NAMES)
  onChange(name, ({ checked }) => change({ switches: { ...choices.switches, [name]: checked } }));
onChange('space', ({ value }) => {
  loader.enterSpace(value);
  change({ place: undefined });
});
onChange('observer', ({ value }) => change({ observer: value === '' ? undefined : Number(value) }));
onChange('matches', ({ value }) => {
  loader.choose(Number(value));
  change({});
});
onChange('corners', (input) => {
  const query = parseBox(input.value);
  if (query !== undefined || input.value.trim() === '') return setQuery(query);
  input.setCustomValidity('Type four numbers: minX, minY, maxX, maxY.');
  input.reportValidity();
});
byId('find').addEventListener('keydown', ({ key }) => {
  const find = byId<HTMLInputElement>('find').value.trim();
  if (key === 'Enter' && find !== '') change({ find });
});
byId('fit').addEventListener('click', () => change({ place: undefined, find: undefined }));
const layersButton = toggleButton('show-layers');

watchGestures(canvas, camera, {
  moved() {
    choices.place = camera;
    update();
  },
  clicked(point) {
    loader.pickAt(point);
    update();
  },
  beginDrag() {
    const { query } = choices;
    return () => setQuery(query);
  },
  dragged: setQuery,
  cleared() {
    layersButton.ariaPressed = 'false';
    loader.forgetMatches();
    showCorners(undefined);
    change({ query: undefined, entity: undefined, find: undefined });
  },
});

addEventListener('hashchange', () => {
  followAddress();
  update();
});
addEventListener('pageshow', show);
document.addEventListener('visibilitychange', update);

followAddress();
new ResizeObserver(() => {
  camera.width = Math.max(canvas.clientWidth, 1);
  camera.height = Math.max(canvas.clientHeight, 1);
  canvas.width = camera.width * devicePixelRatio;
  canvas.height = camera.height * devicePixelRatio;
  update();
}).observe(canvas);
