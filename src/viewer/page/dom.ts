// Small helpers for the page's elements. Whatever comes from the world is set as text, never as markup.

export type Entries = readonly (readonly [string, string])[];

export const formatCount = (count: number): string => count.toLocaleString('en-US');

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

/** Fills a definition list. It skips an unchanged one, so that a refresh does not clear the user's text selection. */
export function showList(id: string, entries: Entries): void {
  if (byId(id).textContent === entries.flat().join('')) return;
  const children = entries.flatMap(([name, value]) => [
    create('dt', { textContent: name }),
    create('dd', { textContent: value }),
  ]);
  byId(id).replaceChildren(...children);
}

/** Fills a menu with values and their labels. It is shown only if there is a choice, and left alone while it is open. */
export function showMenu(id: string, entries: Entries, value: string): void {
  const menu = byId<HTMLSelectElement>(id);
  (menu.parentElement as HTMLElement).hidden = entries.length < 2;
  if (CSS.supports('selector(:open)') && menu.matches(':open')) return;
  const shown = [...menu.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(shown) !== JSON.stringify(entries))
    menu.replaceChildren(...entries.map(([key, label]) => new Option(label, key)));
  if (menu.value !== value) menu.value = value;
}

/** A button that stays pressed until it is clicked again. */
export function toggleButton(id: string): HTMLElement {
  const button = byId(id);
  button.addEventListener('click', () => {
    button.ariaPressed = String(button.ariaPressed !== 'true');
  });
  return button;
}
