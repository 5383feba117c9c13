// Every number that shapes the workloads. Distances are in metres.

/** hinterland's default. No benchmark tunes it to a world. */
export const CELL_SIZE = 256;
/** On the uniform world. The clumped world has the same area. */
export const ENTITIES_A_CELL = 100;
/** Generated worlds are a slab this high, which only 3D work sees. */
export const HEIGHT = 100;
/** Half the width of a body: from a person to a cart. */
export const BODY_RADIUS = { min: 0.3, max: 1.2 };

export const TICK_SECONDS = 1 / 20;
/** Metres a second, from a walk to a run. Each entity keeps its own speed and heading. */
export const SPEED = { min: 1.5, max: 6 };
/** The view that those speeds belong to. Where a view is sized to hold some number of entities, they scale with it. */
export const VIEW_RADIUS = 95;
export const ENTITIES_AN_OBSERVER = 50;
export const AGEING_TICKS = 1000;

/** The clumped world. Each town draws its population, and its density relative to the uniform world, on a log scale. */
export const TOWNS = { share: 0.8, population: { min: 200, max: 5000 }, density: { min: 5, max: 200 } };
/** The real world's maps are laid out this far apart, and repeated until there are enough entities. */
export const MAP_SPACING = 4096;

/** Queries are made where entities are: up to this far, on each axis, from one picked at random. */
export const PROBE_SCATTER = 8;
export const RAY_RANGE = 500;
