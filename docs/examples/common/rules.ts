// What the meadow's servers and clients agree on.

/** An entity's category says what it is, both to a query's mask and to the client that draws it. */
export const PLAYER = 1 << 0;
export const TREE = 1 << 1;
export const SHEEP = 1 << 2;
export const FOX = 1 << 3;
export const FIREFLY = 1 << 4;

export const TICK_MS = 50;

/** The gap between the radii keeps an entity at the edge from entering and leaving at every tick. */
export const SIGHT = { radius: 300, leaveRadius: 315 };

export const PLANT = { shape: 'circle', replicate: ['category'] } as const;

/** Nobody misses a particular sheep, so animals are not saved, and checkpoints stay small. */
export const ANIMAL = { ...PLANT, fields: { vx: 'f32', vy: 'f32', speed: 'f32' }, persist: false } as const;
