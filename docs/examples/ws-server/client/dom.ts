export function element<Type extends HTMLElement>(id: string): Type {
  const found = document.querySelector<Type>(`#${id}`);
  if (found === null) throw new Error(`The page has no element '${id}'.`);
  return found;
}

/** Writes each value, as text, into the element with that id. */
export function show(values: Record<string, string | number>): void {
  for (const [id, value] of Object.entries(values)) element(id).textContent = String(value);
}
