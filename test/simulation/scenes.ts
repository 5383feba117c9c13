/** Where entities stand and how big they are. Lengths are in cells unless they say otherwise. */
export interface Scene {
  name: string;
  cellSize: number;
  /** The middle of the scene, in world units. */
  origin: number[];
  halfSpanCells: number;
  bodyCells: number;
  population: number;
  /** Rounds every position and size to a whole number, so that exact ties are common. */
  tiled?: boolean;
  /** The share of positions that fall on one of a few exact points. */
  stacked?: number;
  /** The share of bodies that are giants or long thin walls. */
  oversized?: number;
}

const town = { cellSize: 16, origin: [0, 0, 0], halfSpanCells: 4, bodyCells: 0.15, population: 900, oversized: 0.005 };

export const SCENES: Scene[] = [
  { ...town, name: 'a town' },
  { ...town, name: 'a few entities', population: 25, halfSpanCells: 1.5, oversized: 0.1 },
  { ...town, name: 'a sparse wilderness', cellSize: 256, halfSpanCells: 3000, population: 400 },
  {
    ...town,
    name: 'a crowd in one cell',
    origin: [8, 8, 8],
    halfSpanCells: 0.45,
    bodyCells: 0.004,
    population: 4000,
    stacked: 0.3,
    oversized: 0.0005,
  },
  { ...town, name: 'whole-number tiles', halfSpanCells: 2, tiled: true },
  { ...town, name: 'tiles far from the origin', origin: [2 ** 34, -(2 ** 34), 2 ** 20], halfSpanCells: 2, tiled: true },
  { ...town, name: 'far from the origin', cellSize: 256, origin: [-5e11, 1e9 + 0.25, -3e7], stacked: 0.05 },
  { ...town, name: 'tiny odd cells', cellSize: 0.37, origin: [1e5, -77.7, 3], halfSpanCells: 10, bodyCells: 0.8 },
  { ...town, name: 'tiles in odd cells', cellSize: 100 / 3, origin: [-1e9, 1e9, 0], halfSpanCells: 1.5, tiled: true },
  { ...town, name: 'giants and walls', halfSpanCells: 40, population: 600, oversized: 0.3 },
  // Thin land is merged into wide cells, which the stacks then divide.
  { ...town, name: 'camps in a steppe', halfSpanCells: 30, population: 1500, stacked: 0.25, tiled: true },
];

/** For the paths that small worlds never take, such as an index three blocks deep. */
export const LARGE_SCENES: Scene[] = [
  {
    ...town,
    name: 'a battle in one cell',
    origin: [8, 8, 8],
    halfSpanCells: 0.55,
    bodyCells: 0.002,
    population: 50_000,
    stacked: 0.02,
    oversized: 0.0002,
  },
  { ...town, name: 'a continent', halfSpanCells: 40, population: 50_000, oversized: 0.02 },
  {
    ...town,
    name: 'a city of tiles',
    cellSize: 64,
    halfSpanCells: 3,
    bodyCells: 0.02,
    population: 50_000,
    tiled: true,
  },
];

/**
 * The seeds from here up are swarm runs: each has a handful of entities, and uses only a few features. That soon
 * brings up the long chains of writes to one entity which an even mix takes millions of steps to meet.
 */
export const FIRST_SWARM_SEED = 1_000_000;

export const isSwarm = (seed: number): boolean => seed >= FIRST_SWARM_SEED;

/** `undefined` is the default budget. */
export const REPAIR_BUDGETS = [undefined, 0, 1, 17, 64, 100_000, 'adaptive'] as const;
