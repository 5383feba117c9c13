// The side panel. Whatever comes from the world is set as text, never as markup.

import { colourOf } from './layers.js';
import type { Probe, Summary } from './protocol.js';

export const formatCount = (count: number): string => count.toLocaleString('en-US');

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

/** Fills a definition list. It skips an unchanged one, so that a refresh does not clear the user's text selection. */
export function showList(id: string, entries: readonly (readonly [string, string])[]): void {
  if (byId(id).textContent === entries.flat().join('')) return;
  const children = entries.flatMap(([name, value]) => [
    create('dt', { textContent: name }),
    create('dd', { textContent: value }),
  ]);
  byId(id).replaceChildren(...children);
}

export function showProbe({ hitCount, candidateCount, clusterCount }: Probe): void {
  showList('probe', [
    ['Hits', formatCount(hitCount)],
    ['Candidates', formatCount(candidateCount)],
    ['Clusters', formatCount(clusterCount)],
    ['Candidates a hit', hitCount === 0 ? '–' : (candidateCount / hitCount).toFixed(2)],
  ]);
}

export function showError(message: string | undefined): void {
  Object.assign(byId('error'), { hidden: message === undefined, textContent: message ?? '' });
}

/** The list of tables, each with its switch. */
export class TableList {
  readonly hidden = new Set<string>();
  private names = '';

  constructor(private readonly onToggle: () => void) {}

  show({ title, cellSize, tables }: Summary): void {
    const entities = tables.reduce((sum, { size }) => sum + size, 0);
    document.title = `${title} · hinterland`;
    byId('title').textContent = title;
    byId('summary').textContent = `${formatCount(entities)} entities, cell size ${cellSize}`;
    const names = JSON.stringify(tables.map(({ name }) => name));
    if (names !== this.names) byId('tables').replaceChildren(...tables.map(({ name }, at) => this.createRow(name, at)));
    this.names = names;
    for (const [at, size] of byId('tables').querySelectorAll('span').entries())
      size.textContent = formatCount(tables[at].size);
  }

  private createRow(name: string, table: number): HTMLElement {
    const toggle = create('input', { type: 'checkbox', checked: !this.hidden.has(name) });
    toggle.style.accentColor = colourOf(table);
    toggle.addEventListener('change', () => {
      if (!this.hidden.delete(name)) this.hidden.add(name);
      this.onToggle();
    });
    const row = create('label', {});
    row.append(toggle, name, create('span', { className: 'quiet' }));
    return row;
  }
}
