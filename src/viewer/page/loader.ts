// One round of requests: it fetches what the user's choices call for, into the scene and the panel.
// The choices may change while a request is under way, so an answer to an outdated one is dropped.

import type { Choices } from './address.js';
import type { Camera } from './camera.js';
import { HIT } from './colours.js';
import { decodeItems, layerOf } from './layers.js';
import type { Scene } from './painter.js';
import { showEntity, showMatches, showObservers, showProbe, showSpaces, showStatus, showSummary } from './panel.js';
import type { Box, EntityDetails, Frame, Match, Matches, Observers, Point, Probe, Summary } from './protocol.js';
import type { Round } from './refresher.js';

const PIXELS_PER_BIN = 2;
const PICK_PIXELS = 8;
/** The least width of the view, in cells: when it is fitted to the world, and when it goes to an entity. */
const FITTED_CELLS = 1 / 1024;
const REVEALED_CELLS = 1 / 2;
const NO_MATCHES: Matches = { matches: [], hasMore: false };
const MAIN = 'main';
const HINT = 'Click an entity for its fields.';

export class Loader {
  private click: (Point & { readonly radius: number }) | undefined;
  /** What the last click or search found, and what to say if that is nothing. */
  private found = { ...NO_MATCHES, isSearch: false, absence: HINT };

  constructor(
    private readonly choices: Choices,
    private readonly camera: Camera,
    private readonly scene: Scene,
  ) {}

  /** The next round selects what is there. */
  pickAt(point: Point): void {
    this.click = { ...point, radius: PICK_PIXELS / this.camera.scale };
  }

  /** Selects another of the entities that were found. */
  choose(id: number): void {
    this.choices.entity = id;
    const match = this.found.matches.find((each) => each.id === id);
    if (match !== undefined && this.found.isSearch) this.reveal(match);
  }

  forgetMatches(): void {
    this.click = undefined;
    this.found = { ...NO_MATCHES, isSearch: false, absence: HINT };
  }

  /** Takes everything off the map, whose coordinates belong to the space before. */
  enterSpace(space: string | undefined): void {
    if ((space ?? MAIN) !== this.space) {
      const { scene } = this;
      scene.backdrop = scene.layer = scene.probe = scene.sight = scene.selected = scene.realm = undefined;
    }
    this.choices.space = space;
  }

  async load(): Promise<Round> {
    const { space } = this;
    const summary = await this.request<Summary>('world');
    if (summary.file?.replacements !== this.scene.summary?.file?.replacements) this.scene.backdrop = undefined;
    this.scene.summary = summary;
    showSummary(summary);
    showSpaces(summary, this.space);
    await this.lookUp();
    await this.fitIfUnplaced(summary);
    // Either of those may have gone to another space.
    showSpaces(summary, this.space);
    if (space === this.space) this.scene.realm = summary.realm;
    const [frameMs, probeMs] = await Promise.all([
      this.loadFrame(),
      this.loadProbe(),
      this.loadEntity(),
      this.loadObservers(),
    ]);
    return { workMs: frameMs + probeMs, file: summary.file };
  }

  private get space(): string {
    return this.choices.space ?? MAIN;
  }

  /** The parameters that say which entities the map shows. */
  private get scope(): string {
    const hidden = [...this.choices.hidden].map((name) => ['hide', name]);
    return `${new URLSearchParams([['space', this.space], ...hidden])}`;
  }

  private async request<T>(path: string, parameters: object = {}): Promise<T> {
    const query = `${new URLSearchParams(Object.entries(parameters))}&${this.scope}`;
    const response = await fetch(`api/${path}?${query}`).catch(() =>
      Promise.reject(new Error('The server is not answering.')),
    );
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  private get bins(): { width: number; height: number } {
    return { width: this.camera.width / PIXELS_PER_BIN, height: this.camera.height / PIXELS_PER_BIN };
  }

  private fit(box: Box, leastCells: number): void {
    this.camera.fit(box, (this.scene.summary?.cellSize ?? 1) * leastCells);
    this.choices.place = this.camera;
  }

  private reveal({ table, place }: Match): void {
    if (place === undefined) return;
    if (this.choices.hidden.delete(table)) this.scene.backdrop = undefined;
    if (place.space !== this.space) this.enterSpace(place.space);
    this.fit(place.box, REVEALED_CELLS);
  }

  private async fitIfUnplaced({ spaces }: Summary): Promise<void> {
    const { choices } = this;
    if (choices.place !== undefined) return;
    if (choices.space === undefined && spaces[0].size === 0) this.enterSpace(spaces.find(({ size }) => size > 0)?.name);
    const { scope } = this;
    const bounds = await this.request<Box | null>('bounds');
    if (bounds !== null && choices.place === undefined && scope === this.scope) this.fit(bounds, FITTED_CELLS);
  }

  /** Answers a search or a click, and selects the best match. */
  private async lookUp(): Promise<void> {
    const { choices, click } = this;
    const { find } = choices;
    const isSearch = find !== undefined;
    if (!isSearch && click === undefined) return;
    const found = await (isSearch
      ? this.request<Matches>('find', { text: find })
      : this.request<Matches>('pick', click));
    if (find !== choices.find || click !== this.click) return;
    this.click = choices.find = choices.entity = undefined;
    this.found = { ...found, isSearch, absence: isSearch ? `No entity has the id or key “${find}”.` : HINT };
    if (found.matches.length > 0) this.choose(found.matches[0].id);
  }

  private async loadFrame(): Promise<number> {
    const { scene, scope } = this;
    const box = this.camera.view;
    const frame = await this.request<Frame>('frame', { ...box, ...this.bins });
    if (scope !== this.scope) return 0;
    scene.layer = layerOf(frame, box);
    const widest = scene.backdrop?.box;
    if (frame.density && !(widest && widest.maxX - widest.minX > box.maxX - box.minX)) scene.backdrop = scene.layer;
    showStatus(frame);
    return frame.workMs;
  }

  private async loadProbe(): Promise<number> {
    const { query } = this.choices;
    const { view } = this.camera;
    const sides = Object.fromEntries(Object.entries(view).map(([side, value]) => [`view.${side}`, value]));
    const probe = query && (await this.request<Probe>('probe', { ...query, ...sides, ...this.bins }));
    if (query !== this.choices.query) return 0;
    this.scene.probe = probe && { hits: layerOf(probe, view, HIT), candidates: decodeItems(probe.candidates) };
    showProbe(probe);
    return probe?.workMs ?? 0;
  }

  private async loadEntity(): Promise<void> {
    const id = this.choices.entity;
    const entity = id === undefined ? null : await this.request<EntityDetails | null>('entity', { id });
    if (id !== this.choices.entity) return;
    this.scene.selected = entity?.place?.space === this.space ? entity.place.box : undefined;
    showMatches(this.found, id);
    showEntity(
      entity ?? undefined,
      id === undefined ? this.found.absence : `There is no entity ${id} now.`,
      this.space,
    );
  }

  private async loadObservers(): Promise<void> {
    const { x, y } = this.camera;
    const chosen = this.choices.observer;
    const observers = await this.request<Observers>('observers', { x, y, chosen: chosen ?? 0 });
    if (chosen !== this.choices.observer) return;
    const { sight } = observers;
    this.scene.sight = sight && { bodies: decodeItems(sight.bodies), ranges: sight.ranges };
    showObservers(observers, chosen, this.space);
  }
}
