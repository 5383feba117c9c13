// What the side panel says.

import { type Choices, cornersOf, SWITCH_NAMES } from './address.js';
import { colourOf } from './colours.js';
import { byId, create, formatCount, showList, showMenu } from './dom.js';
import type { Box, EntityDetails, Frame, Matches, Observers, Probe, Summary } from './protocol.js';

export function showSummary({ title, cellSize, tables }: Summary): void {
  const entities = tables.reduce((sum, { size }) => sum + size, 0);
  document.title = `${title} · hinterland`;
  byId('title').textContent = title;
  byId('summary').textContent =
    `${formatCount(entities)} ${entities === 1 ? 'entity' : 'entities'}, cell size ${cellSize}`;
}

/** A space that has been dropped stays in the menu while it is chosen. */
export function showSpaces({ spaces }: Summary, chosen: string): void {
  const entries = spaces.map(({ name, size }): [string, string] => [name, `${name} (${formatCount(size)})`]);
  if (!spaces.some(({ name }) => name === chosen)) entries.push([chosen, `${chosen} (gone)`]);
  showMenu('space', entries, chosen);
}

export function showStatus({ count, isEstimate, density }: Frame): void {
  const inView = `${isEstimate ? 'About ' : ''}${formatCount(count)} in view`;
  byId('status').textContent = density ? `${inView}, shown as density` : inView;
}

export function showSwitches({ switches }: Choices): void {
  for (const name of SWITCH_NAMES) byId<HTMLInputElement>(name).checked = switches[name];
}

export function showCorners(query: Box | undefined): void {
  const input = byId<HTMLInputElement>('corners');
  input.value = input.title = query ? cornersOf(query).join(', ') : '';
  input.setCustomValidity('');
}

function noteOn(probe: Probe | undefined): string {
  if (probe === undefined) return 'Shift-drag a box, or type its corners.';
  if (probe.density) return 'Too many to draw one by one: the hits are shown as density, without the candidates.';
  return probe.candidates === undefined ? 'There are too many candidates to draw.' : '';
}

export function showProbe(probe: Probe | undefined): void {
  byId('probe-note').textContent = noteOn(probe);
  showList(
    'probe',
    probe === undefined
      ? []
      : [
          ['Hits', formatCount(probe.hitCount)],
          ['Candidates', formatCount(probe.candidateCount)],
          ['Clusters', formatCount(probe.clusterCount)],
          ['Candidates a hit', probe.hitCount === 0 ? '–' : (probe.candidateCount / probe.hitCount).toFixed(2)],
        ],
  );
}

export function showMatches({ matches, hasMore }: Matches, chosen: number | undefined): void {
  byId('match-count').textContent = `One of ${matches.length}${hasMore ? '+' : ''}`;
  showMenu(
    'matches',
    matches.map(({ id, table, name = '' }) => [`${id}`, `${table} ${id} ${name}`.trim()]),
    `${chosen}`,
  );
}

/** `absence` says why there is no entity. Its space is named only if that is not the one on the map. */
export function showEntity(entity: EntityDetails | undefined, absence: string, space: string): void {
  showList('entity', entity ? [['table', entity.table], ...entity.values] : []);
  const ghost = entity?.isGhost ? 'It is a ghost: another shard owns it. ' : '';
  byId('entity-note').textContent = entity ? `${ghost}${whereabouts(entity.place?.space, space)}`.trim() : absence;
}

function whereabouts(space: string | undefined, shownSpace: string): string {
  if (space === undefined) return 'It has no place on the map.';
  return space === shownSpace ? '' : `It is in the space “${space}”.`;
}

export function showObservers({ count, nearest, sight }: Observers, chosen: number | undefined, space: string): void {
  const none = count > nearest.length ? `None (the nearest ${nearest.length} of ${formatCount(count)})` : 'None';
  const entries = nearest.map(({ key, label }) => [`${key}`, `${key}: ${label}`] as const);
  showMenu('observer', [['', none], ...entries], sight ? `${chosen}` : '');
  const absence = chosen === undefined ? '' : `Observer ${chosen} is gone.`;
  byId('sight').textContent = sight
    ? `It sees ${formatCount(sight.count)}. ${whereabouts(sight.space, space)}`
    : absence;
}

/** The list of tables, each with a checkbox and a button that hides all others. */
export class TableList {
  private names: string[] = [];

  constructor(private readonly onChange: (hidden: Set<string>) => void) {}

  show(tables: Summary['tables'], hidden: ReadonlySet<string>): void {
    const names = tables.map(({ name }) => name);
    if (JSON.stringify(names) !== JSON.stringify(this.names))
      byId('tables').replaceChildren(...names.map((name, table) => this.createRow(name, table)));
    this.names = names;
    for (const [at, size] of byId('tables').querySelectorAll('span').entries())
      size.textContent = formatCount(tables[at].size);
    for (const [at, checkbox] of this.checkboxes.entries()) checkbox.checked = !hidden.has(names[at]);
  }

  private get checkboxes(): HTMLInputElement[] {
    return [...byId('tables').querySelectorAll('input')];
  }

  private report(): void {
    const { checkboxes } = this;
    this.onChange(new Set(this.names.filter((_, at) => !checkboxes[at].checked)));
  }

  /** If that table is already the only one, it shows them all again. */
  private showOnly(table: number): void {
    const { checkboxes } = this;
    const isAlone = checkboxes.every(({ checked }, at) => checked === (at === table));
    for (const [at, checkbox] of checkboxes.entries()) checkbox.checked = isAlone || at === table;
    this.report();
  }

  private createRow(name: string, table: number): HTMLElement {
    const checkbox = create('input', { type: 'checkbox', onchange: () => this.report() });
    checkbox.style.accentColor = colourOf(table);
    const label = create('label');
    label.append(checkbox, name);
    const only = create('button', { type: 'button', textContent: 'only', onclick: () => this.showOnly(table) });
    const row = create('div');
    row.append(label, create('span', { className: 'quiet' }), only);
    return row;
  }
}
