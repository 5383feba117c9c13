// Everything that the user has chosen, and its form in the address: `#X,Y,SCALE&hide=tree&entity=12`.

import { boxBetween, type Camera } from './camera.js';
import type { Box } from './protocol.js';

/** The checkboxes by their ids, with their defaults. */
export const SWITCHES = { cells: true, clusters: true, live: true, 'y-down': false };
export type Switch = keyof typeof SWITCHES;
export const SWITCH_NAMES = Object.keys(SWITCHES) as Switch[];

export interface Choices {
  /** Undefined until the map has been fitted or moved. */
  place: Pick<Camera, 'x' | 'y' | 'scale'> | undefined;
  /** Undefined until one is chosen. The map then shows 'main', unless that is empty when it is fitted. */
  space: string | undefined;
  switches: Record<Switch, boolean>;
  hidden: Set<string>;
  query: Box | undefined;
  entity: number | undefined;
  observer: number | undefined;
  /** Text that is still to be looked up. */
  find: string | undefined;
}

function parseNumbers(text: string | null, count: number): number[] | undefined {
  const numbers = text?.match(/[^\s,]+/g)?.map(Number);
  return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

export function parseBox(text: string | null): Box | undefined {
  const numbers = parseNumbers(text, 4);
  return numbers && boxBetween({ x: numbers[0], y: numbers[1] }, { x: numbers[2], y: numbers[3] });
}

export function cornersOf({ minX, minY, maxX, maxY }: Box): number[] {
  return [minX, minY, maxX, maxY];
}

export function readAddress(fragment: string): Choices {
  const parameters = new URLSearchParams(fragment.slice(1));
  const [x, y, scale] = parseNumbers(fragment.slice(1).split('&')[0], 3) ?? [];
  const place = scale > 0 ? { x, y, scale } : undefined;
  const switches = { ...SWITCHES };
  for (const name of SWITCH_NAMES) if (parameters.has(name)) switches[name] = parameters.get(name) !== 'off';
  const entity = parseNumbers(parameters.get('entity'), 1)?.[0];
  return {
    place,
    space: parameters.get('space') ?? undefined,
    switches,
    hidden: new Set(parameters.getAll('hide')),
    query: parseBox(parameters.get('query')),
    entity,
    observer: parseNumbers(parameters.get('observer'), 1)?.[0],
    // An address with an entity and no place goes to that entity.
    find: parameters.get('find') ?? (place === undefined && entity !== undefined ? `id=${entity}` : undefined),
  };
}

export function toAddress({ place, space, switches, hidden, query, entity, observer, find }: Choices): string {
  const changed = SWITCH_NAMES.filter((name) => switches[name] !== SWITCHES[name]);
  const parameters = [
    ...changed.map((name) => [name, switches[name] ? 'on' : 'off']),
    ...[...hidden].map((name) => ['hide', name]),
    ...Object.entries({ space, query: query && cornersOf(query), entity, observer, find }),
  ].flatMap(([name, value]) => (value === undefined ? [] : [[`${name}`, `${value}`]]));
  const rest = `${new URLSearchParams(parameters)}`.replaceAll('%2C', ',');
  return `#${[place && `${place.x},${place.y},${place.scale}`, rest].filter(Boolean).join('&')}`;
}
