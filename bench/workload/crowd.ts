import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { Random, type Range } from './random.js';
import { BODY_RADIUS, CAMPS, CELL_SIZE, ENTITIES_PER_CELL, HEIGHT, MAP_SPACING, SPEED, TOWNS } from './settings.js';

export const WORLD_NAMES = ['uniform', 'clumped', 'sparse', 'real'] as const;
export type WorldName = (typeof WORLD_NAMES)[number];

export interface Points {
  x: Float64Array;
  y: Float64Array;
}

/** The entities of a world as plain columns, from which every side builds its own index. */
export interface Crowd extends Points {
  size: number;
  z: Float64Array;
  radius: Float64Array;
  vx: Float32Array;
  vy: Float32Array;
}

const AREA_PER_ENTITY = CELL_SIZE ** 2 / ENTITIES_PER_CELL;

/** Entities spread evenly over a square. */
export function scatter(size: number, width: number, random = new Random(size)): Crowd {
  const [x, y, z, radius] = Array.from({ length: 4 }, () => new Float64Array(size));
  const [vx, vy] = [new Float32Array(size), new Float32Array(size)];
  for (let i = 0; i < size; i++) {
    x[i] = random.next() * width;
    y[i] = random.next() * width;
    z[i] = random.next() * HEIGHT;
    radius[i] = random.within(BODY_RADIUS);
    const speed = random.within(SPEED);
    const heading = random.angle();
    vx[i] = speed * Math.cos(heading);
    vy[i] = speed * Math.sin(heading);
  }
  return { size, x, y, z, radius, vx, vy };
}

/** Moves these entities into a disc around the first of them. */
function gather({ x, y }: Crowd, members: Int32Array, radius: number, random: Random): void {
  const [centreX, centreY] = [x[members[0]], y[members[0]]];
  for (const i of members) {
    const distance = radius * Math.sqrt(random.next());
    const bearing = random.angle();
    x[i] = centreX + distance * Math.cos(bearing);
    y[i] = centreY + distance * Math.sin(bearing);
  }
}

function gatherInTowns(crowd: Crowd, random: Random): void {
  let rest = random.order(crowd.size).subarray(0, Math.floor(crowd.size * TOWNS.share));
  while (rest.length > 0) {
    const members = rest.subarray(0, Math.round(random.logWithin(TOWNS.population)));
    const area = (members.length * AREA_PER_ENTITY) / random.logWithin(TOWNS.density);
    gather(crowd, members, Math.sqrt(area / Math.PI), random);
    rest = rest.subarray(members.length);
  }
}

function gatherInCamps(crowd: Crowd, random: Random): void {
  let rest = random.order(crowd.size);
  while (rest.length > 0) {
    const members = rest.subarray(0, Math.round(random.within(CAMPS.population)));
    gather(crowd, members, random.within(CAMPS.radius), random);
    rest = rest.subarray(members.length);
  }
}

type Spawn = Record<'map' | 'x' | 'y' | 'z', string>;
const spawnFiles = new Map<string, Spawn[]>();

function readSpawns(path: string): Spawn[] {
  const spawns = spawnFiles.get(path) ?? parse<Spawn>(readFileSync(path), { columns: true, skip_empty_lines: true });
  const isSpawn = ({ map, x, y, z }: Spawn): boolean => map !== undefined && Number.isFinite(+x + +y + +z);
  if (spawns.length === 0 || !spawns.every(isSpawn)) throw new Error(`${path} must hold rows of map,x,y,z.`);
  spawnFiles.set(path, spawns);
  return spawns;
}

function placeOnMaps({ size, x, y, z }: Crowd, spawns: Spawn[]): void {
  const maps = new Map([...new Set(spawns.map(({ map }) => map))].map((map, index) => [map, index]));
  const tilesPerRow = Math.ceil(Math.sqrt(maps.size * Math.ceil(size / spawns.length)));
  for (const [row, spawn] of spawns.entries()) {
    for (let i = row, tile = maps.get(spawn.map) ?? 0; i < size; i += spawns.length, tile += maps.size) {
      x[i] = Number(spawn.x) + (tile % tilesPerRow) * MAP_SPACING;
      y[i] = Number(spawn.y) + Math.floor(tile / tilesPerRow) * MAP_SPACING;
      z[i] = Number(spawn.z);
    }
  }
}

export function makeCrowd(world: WorldName, size: number, dataPath = ''): Crowd {
  const random = new Random(size);
  const areaEach = world === 'sparse' ? CELL_SIZE ** 2 / CAMPS.entitiesPerCell : AREA_PER_ENTITY;
  const crowd = scatter(size, Math.sqrt(size * areaEach), random);
  if (world === 'sparse') gatherInCamps(crowd, random);
  if (world === 'clumped') gatherInTowns(crowd, random);
  if (world === 'real') placeOnMaps(crowd, readSpawns(dataPath));
  return crowd;
}

export function rangeOf(values: Float64Array): Range {
  let [min, max] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    min = Math.min(min, values[i]);
    max = Math.max(max, values[i]);
  }
  return { min, max };
}

/** Rounds to 1/64 m, which is exact both in f32 within these worlds and in f64 very far from the origin. */
export const snap = (value: number): number => Math.round(value * 64) / 64;

export function snapCrowd(crowd: Crowd): Crowd {
  const { x, y, z, radius } = crowd;
  return { ...crowd, x: x.map(snap), y: y.map(snap), z: z.map(snap), radius: radius.map(snap) };
}

/** The same entities with no extent, for peers that hold only points. */
export const asPoints = (crowd: Crowd): Crowd => ({ ...crowd, radius: new Float64Array(crowd.size) });
