// The numbers of the game. Speeds are in units a tick, and times in ticks.

/** An enemy's category is its layer, so a tower's mask says what it can shoot. */
export const GROUND = 0b01;
export const AIR = 0b10;

export const FIELD = { width: 200, height: 60 };
export const KEEP = { x: 194, y: 30, radius: 4 };
export const LIVES = 20;

export const WAVE_INTERVAL = 60;
export const PROJECTILE = { radius: 0.4, speed: 2.5, lifetime: 70 };

/** An enemy with `splits` left dies into two smaller ones. */
export const ENEMIES = [
  { category: GROUND, radius: 1, speed: 0.55, hp: 20, splits: 0 }, // runner
  { category: GROUND, radius: 2.4, speed: 0.3, hp: 50, splits: 2 }, // slime
  { category: AIR, radius: 1.2, speed: 0.7, hp: 16, splits: 0 }, // bat
];
export const SHARD = { shrink: 0.7, hp: 12 };

/** `spread` is how badly it aims, and `steering` how hard its projectiles turn towards their target. */
export const WEAPONS = [
  { name: 'sling', layers: GROUND | AIR, range: 55, reload: 7, damage: 7, spread: 6, splash: 0, steering: 0 },
  { name: 'cannon', layers: GROUND, range: 45, reload: 28, damage: 16, spread: 2, splash: 9, steering: 0 },
  { name: 'seeker', layers: AIR, range: 70, reload: 18, damage: 12, spread: 25, splash: 0, steering: 0.5 },
];

export const TOWERS = [
  { x: 70, y: 8, weapon: 0 },
  { x: 90, y: 52, weapon: 1 },
  { x: 120, y: 8, weapon: 1 },
  { x: 130, y: 52, weapon: 2 },
  { x: 160, y: 10, weapon: 0 },
  { x: 170, y: 50, weapon: 0 },
];

/** Four sides, and two buttresses. */
export const WALLS = [
  { minX: -2, minY: -2, maxX: FIELD.width + 2, maxY: 0 },
  { minX: -2, minY: FIELD.height, maxX: FIELD.width + 2, maxY: FIELD.height + 2 },
  { minX: -2, minY: 0, maxX: 0, maxY: FIELD.height },
  { minX: FIELD.width, minY: 0, maxX: FIELD.width + 2, maxY: FIELD.height },
  { minX: 100, minY: 0, maxX: 104, maxY: 14 },
  { minX: 146, minY: 46, maxX: 150, maxY: FIELD.height },
];
