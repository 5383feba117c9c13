// The program's observers, and what one of them sees. Looking at an observer never uses up its events.

import type { Observer, Space, Table, World } from '../index.js';
import { detailsOf } from './entities.js';
import { boxAround, boxOf, encodeItems, MAX_BODIES, type TableBox } from './items.js';
import type { Observers, Point, Sight } from './page/protocol.js';

const MAX_LISTED = 100;

const keys = new WeakMap<World, { next: number; readonly byObserver: WeakMap<Observer, number> }>();

/** Numbers a world's observers from 1, in the order in which the viewer first meets them. */
function listWithKeys(world: World): { observer: Observer; key: number }[] {
  const known = keys.get(world) ?? { next: 1, byObserver: new WeakMap() };
  keys.set(world, known);
  return world.listObservers().map((observer) => {
    if (!known.byObserver.has(observer)) known.byObserver.set(observer, known.next++);
    return { observer, key: known.byObserver.get(observer) as number };
  });
}

function labelOf(world: World, { view }: Observer): string {
  const followed = detailsOf(world, view.follow);
  if (followed === null) return `at ${Math.round(view.x)}, ${Math.round(view.y)}`;
  return `follows ${followed.table} ${followed.id} ${followed.name ?? ''}`.trim();
}

/** For an entity that is in a space. */
function bodyOf(world: World, id: number): TableBox {
  const table = world.tableOf(id) as Table;
  return { table, ...boxOf(table, (column) => Number(table.get(id, column))) };
}

function sightOf(world: World, space: Space, observer: Observer): Sight {
  const { ids, view } = observer.peek();
  const ranges = view.ranges.flatMap(({ box, enterRadius, leaveRadius }): Sight['ranges'] => {
    const eyes = [view, ...view.eyePoints].filter((eye) => eye.space.name === space.name);
    if (box !== undefined) return eyes.includes(view) ? [{ box, isRound: false }] : [];
    const radii = [...new Set([enterRadius, leaveRadius])];
    return eyes.flatMap(({ x, y }) => radii.map((radius) => ({ box: boxAround(x, y, radius), isRound: true })));
  });
  const bodies = ids.slice(0, MAX_BODIES).flatMap((id) => (world.spaceOf(id) === space ? bodyOf(world, id) : []));
  return {
    count: ids.length,
    space: view.space.name,
    bodies: encodeItems(bodies, world.tables),
    // JSON cannot hold an infinite range, and the map could not draw it.
    ranges: ranges.filter(({ box }) => Number.isFinite(box.maxX - box.minX + box.maxY - box.minY)),
  };
}

export function observersOf(world: World, space: Space, { x, y }: Point, chosenKey: number): Observers {
  const all = listWithKeys(world).filter(
    ({ observer, key }) => observer.view.space.name === space.name || key === chosenKey,
  );
  const nearest = all
    .map(({ observer, key }) => ({
      observer,
      key,
      distance: key === chosenKey ? -1 : Math.hypot(observer.view.x - x, observer.view.y - y),
    }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_LISTED)
    .sort((a, b) => a.key - b.key);
  const chosen = nearest.find(({ key }) => key === chosenKey);
  return {
    count: all.length,
    nearest: nearest.map(({ observer, key }) => ({ key, label: labelOf(world, observer) })),
    sight: chosen && sightOf(world, space, chosen.observer),
  };
}
