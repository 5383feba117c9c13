// Every number that shapes the workloads. Distances are in metres.

/** hinterland's default. Only the `cliffs` suite uses another. */
export const CELL_SIZE = 256;
/** On the uniform world. The clumped world has the same area. */
export const ENTITIES_PER_CELL = 100;
/** Generated worlds are a slab this high, which only 3D work sees. */
export const HEIGHT = 100;
/** Half the width of a body: from a person to a cart. */
export const BODY_RADIUS = { min: 0.3, max: 1.2 };

export const TICK_SECONDS = 1 / 20;
/** Metres a second, from a walk to a run. Each entity keeps its own speed and heading. */
export const SPEED = { min: 1.5, max: 6 };
/** Those speeds suit a view of this radius. In the interest tick, they are scaled with the view's real radius. */
export const VIEW_RADIUS = 95;
export const ENTITIES_PER_OBSERVER = 50;
/** An aged world has run this many ticks, and each entity was despawned for some of them. */
export const AGING = { ticks: 1000, ticksAbsent: 20 };

/** The clumped world. Each town draws its population, and its density relative to the uniform world, on a log scale. */
export const TOWNS = { share: 0.8, population: { min: 200, max: 5000 }, density: { min: 5, max: 200 } };
/** The sparse world. These give about 7 entities to an occupied cell, and leave three cells in four empty. */
export const CAMPS = { entitiesPerCell: 2, population: { min: 4, max: 12 }, radius: { min: 10, max: 40 } };
/** The real world's maps are laid out this far apart, and repeated until there are enough entities. */
export const MAP_SPACING = 4096;

/** Queries are made where entities are: up to this far, on each axis, from one picked at random. */
export const PROBE_SCATTER = 8;
export const RAY_RANGE = 500;
