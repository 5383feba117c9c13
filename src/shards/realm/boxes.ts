// Rectangles of land. Each holds its lower edges and not its upper ones, so neighbours share no point.

/** A rectangle in world units. Its sides may be infinite. */
export interface LandBox {
  readonly minX: number;
  readonly minY: number;
  readonly maxX: number;
  readonly maxY: number;
}

export const EVERYWHERE: LandBox = { minX: -Infinity, minY: -Infinity, maxX: Infinity, maxY: Infinity };

export function boxOf({ minX, minY, maxX, maxY }: LandBox): LandBox {
  return { minX, minY, maxX, maxY };
}

export function hasArea(box: LandBox): boolean {
  return box.minX < box.maxX && box.minY < box.maxY;
}

export function holds(box: LandBox, x: number, y: number): boolean {
  return x >= box.minX && x < box.maxX && y >= box.minY && y < box.maxY;
}

export function overlaps(a: LandBox, b: LandBox): boolean {
  return a.minX < b.maxX && b.minX < a.maxX && a.minY < b.maxY && b.minY < a.maxY;
}

export function grow({ minX, minY, maxX, maxY }: LandBox, by: number): LandBox {
  return { minX: minX - by, minY: minY - by, maxX: maxX + by, maxY: maxY + by };
}

export function intersect(a: LandBox, b: LandBox): LandBox {
  return {
    minX: Math.max(a.minX, b.minX),
    minY: Math.max(a.minY, b.minY),
    maxX: Math.min(a.maxX, b.maxX),
    maxY: Math.min(a.maxY, b.maxY),
  };
}

/** What is left of `boxes` outside all of `holes`. */
export function subtract(boxes: readonly LandBox[], holes: readonly LandBox[]): LandBox[] {
  let rest = boxes.map(boxOf);
  for (const hole of holes) {
    if (!rest.some((box) => overlaps(box, hole))) continue;
    rest = rest.flatMap((box) => {
      if (!overlaps(box, hole)) return box;
      const cut = intersect(box, hole);
      return [
        { ...box, maxX: cut.minX },
        { ...box, minX: cut.maxX },
        { ...cut, minY: box.minY, maxY: cut.minY },
        { ...cut, minY: cut.maxY, maxY: box.maxY },
      ].filter(hasArea);
    });
  }
  return rest;
}

function joined(a: LandBox, b: LandBox): LandBox | undefined {
  if (a.minY === b.minY && a.maxY === b.maxY && (a.maxX === b.minX || b.maxX === a.minX))
    return { ...a, minX: Math.min(a.minX, b.minX), maxX: Math.max(a.maxX, b.maxX) };
  if (a.minX === b.minX && a.maxX === b.maxX && (a.maxY === b.minY || b.maxY === a.minY))
    return { ...a, minY: Math.min(a.minY, b.minY), maxY: Math.max(a.maxY, b.maxY) };
  return undefined;
}

/** The same land, with every two boxes that share a whole side made one. */
export function coalesce(boxes: readonly LandBox[]): LandBox[] {
  const done: LandBox[] = [];
  const waiting = [...boxes];
  for (let box = waiting.pop(); box !== undefined; box = waiting.pop()) {
    const at = done.findIndex((other) => joined(box, other) !== undefined);
    if (at < 0) done.push(box);
    else waiting.push(joined(box, done.splice(at, 1)[0]) as LandBox);
  }
  return done;
}
