import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { expectError, expectRefusal, untyped } from '../support/refusals.js';
import { editHead } from './edit-head.js';
import { open, savedRow, temporaryDirectory, UNIT } from './support.js';

const ORC = { shape: 'sphere', fields: { health: 'f32' } } as const;
const RICH_ORC = { shape: 'sphere', fields: { health: 'f32', gold: 'u32' } } as const;
const migrate = (row) => ({ ...row, z: 0, health: Number(row.hp) / 2 });
const double = (row) => ({ ...row, health: row.health * 2 });

/** Entity 4 has a health of 1.5. */
async function migratedRow(version?: number) {
  const path = await savedRow();
  const world = await open(path);
  world.table('unit', ORC, { migrate, version });
  await world.close();
  return path;
}

/** Leaves the world as 0.2.1 would have saved it. */
const forgetVersions = (path: string) =>
  editHead(path, (head) => {
    for (const table of head.tables) table.version = undefined;
  });

test.each([undefined, 1, 5])('a migrate with version %s does not run again when replicate changes', async (version) => {
  const world = await open(await migratedRow(version));
  const units = world.table('unit', { ...ORC, replicate: ['health'] }, { migrate, version });
  expect([units.get(4, 'health'), units.schema.replicate]).toEqual([1.5, ['health']]);
});

test('a second migrate needs a version, and runs only if that is higher', async () => {
  const world = await open(await migratedRow());
  expectRefusal(world, () => world.table('unit', RICH_ORC, { migrate }), 'SCHEMA_MISMATCH', 'version: 2');
  expectRefusal(world, () => world.table('unit', UNIT, { migrate, version: 1 }), 'SCHEMA_MISMATCH', 'version: 2');
  expect(world.table('unit', RICH_ORC, { migrate, version: 1 }).get(4, 'health')).toBe(1.5);
  for (let run = 0; run < 2; run++)
    expect(world.table('unit', { ...RICH_ORC, migrate: double, version: 2 }).get(4, 'health')).toBe(3);
});

test('migrate may return an instance of a class with getters', async () => {
  class Orc {
    x = 0;
    y = 0;
    z = 0;
    get health() {
      return 8;
    }
  }
  const world = await open(await savedRow());
  expect(world.table('unit', ORC, { migrate: untyped(() => new Orc()) }).get(4, 'health')).toBe(8);
});

test('migrate is told the saved version', async () => {
  const world = await open(await migratedRow(2));
  const units = world.table('unit', ORC, { version: 7, migrate: (row, saved) => ({ ...row, health: saved }) });
  expect(units.get(4, 'health')).toBe(2);
});

test('older code cannot change a newer table, and a tool with no version can use it', async () => {
  const world = await open(await migratedRow(2));
  for (const older of [{ version: 1 }, { version: 1, migrate }, { migrate }, {}])
    expectRefusal(world, () => world.table('unit', RICH_ORC, older), 'SCHEMA_MISMATCH', 'version 2');
  expectRefusal(world, () => world.table('unit', ORC, { version: 1 }), 'SCHEMA_MISMATCH', 'older');
  expect(world.table('unit', ORC).size).toBe(20);
});

test('a table that is created with a migrate in place never runs it, and a drop forgets the version', async () => {
  const world = await open(await migratedRow(3));
  world.dropTable('unit');
  const id = world.table('unit', ORC, { migrate }).spawn({ x: 0, y: 0, z: 0, health: 4 });
  expectRefusal(world, () => world.table('unit', RICH_ORC, { migrate }), 'SCHEMA_MISMATCH');
  expect(world.table('unit', ORC, { migrate: double, version: 2 }).get(id, 'health')).toBe(8);
});

/** Entity 1 has a health of 4, in a table that has no version. */
async function unversionedOrc() {
  const path = temporaryDirectory();
  const world = await open(path);
  world.table('unit', ORC).spawn({ x: 0, y: 0, z: 0, health: 4 });
  await world.close();
  return path;
}

test.each([1, 3])('a migrate of version %i is refused if a table with no version may not need it', async (version) => {
  const world = await open(await unversionedOrc());
  for (const schema of [ORC, { ...ORC, replicate: ['health'] }] as const) {
    const declare = () => world.table('unit', schema, { migrate: double, version });
    expectRefusal(world, declare, 'SCHEMA_MISMATCH', 'has no version', `version: ${version} and no migrate`);
  }
  expect(world.versionOf('unit')).toBe(0);
  world.table('unit', ORC, { version: 1 });
  expect(world.table('unit', ORC, { migrate: double, version: version + 1 }).get(1, 'health')).toBe(8);
});

test('a table with no version takes one that is declared with no migrate, and saves it', async () => {
  const path = await unversionedOrc();
  const world = await open(path);
  world.table('unit', ORC, { version: 3 });
  await world.close();
  expect((await open(path)).table('unit', RICH_ORC, { migrate, version: 3 }).get(1, 'health')).toBe(4);
});

test('an empty table with no version takes that of any migrate', async () => {
  const world = await open(temporaryDirectory());
  world.table('unit', ORC);
  world.table('unit', ORC, { migrate, version: 3 });
  expect(world.versionOf('unit')).toBe(3);
});

test.each([
  ['has migrated', migratedRow, 4, 1.5],
  ['has only created', unversionedOrc, 1, 4],
])('a table that 0.2.1 %s takes a migrate of version 2 that changes only values', async (_, save, id, health) => {
  const path = await save();
  await forgetVersions(path);
  const world = await open(path);
  const declare = (version: number) => world.table('unit', ORC, { migrate: double, version });
  expectRefusal(world, () => declare(1), 'SCHEMA_MISMATCH', 'has no version');
  expect(declare(2).get(id, 'health')).toBe(health * 2);
});

test('a migration that fails keeps the old version, and queues nothing', async () => {
  const world = await open(await migratedRow());
  const units = world.table('unit', ORC);
  const spawning = ({ x, y }) => (world.commands.spawn(units, { x, y, z: 0, health: 1 }) ? { x, y } : {});
  expectError(() => world.table('unit', UNIT, { migrate: untyped(spawning), version: 2 }), 'UNKNOWN_FIELD');
  expect(world.commands.size).toBe(0);
  expect(world.table('unit', ORC, { migrate: double, version: 2 }).get(4, 'health')).toBe(3);
});

test('the commands that migrate queues reach the converted entities at the next tick', async () => {
  const world = await open(await migratedRow());
  const { commands } = world;
  const units = world.table('unit', RICH_ORC, {
    version: 2,
    migrate(row) {
      if (row.id === 4) commands.despawn(4);
      else commands.set(Number(row.id), 'health', 9);
      return row;
    },
  });
  world.tick();
  expect([...units].map((id) => units.get(id, 'health'))).toEqual(times(19, () => 9));
});

test('migrate may queue an instance of a class while it removes a field', async () => {
  class Wound {
    get radius() {
      return 2;
    }
  }
  const world = await open(await migratedRow());
  const wounding = (row) => {
    world.commands.set(row.id, untyped(new Wound()));
    return row;
  };
  const units = world.table('unit', { shape: 'sphere' }, { migrate: wounding, version: 2 });
  world.tick();
  expect(units.get(4, 'radius')).toBe(2);
});

test('a migration fails if it queues a write to a field that it removes', async () => {
  const world = await open(await migratedRow());
  const healing = (row) => {
    world.commands.set(row.id, 'health', 9);
    return row;
  };
  expectRefusal(world, () => world.table('unit', UNIT, { migrate: healing, version: 2 }), 'UNKNOWN_FIELD');
  expect(world.commands.size).toBe(0);
});

test.for(['move', 'teleport', 'park', 'unpark'] as const)(
  "a migration to the shape 'none' fails if it queues a %s of one of its entities",
  async (op) => {
    const world = await open(await migratedRow());
    const { commands } = world;
    const units = world.table('unit', ORC);
    const queue = (id: number): void => {
      if (op === 'move') commands.move(id, 1, 2);
      else if (op === 'teleport') commands.teleport(id, { x: 1, y: 2 });
      else commands[op](id);
    };
    // The fields x, y and z let a spawn fit both schemas.
    const placeless = { shape: 'none', fields: { x: 'f64', y: 'f64', z: 'f64' } } as const;
    for (const targetOf of [(id: number) => id, () => commands.spawn(units, { x: 0, y: 0, z: 0 })]) {
      const migrate = ({ id }: Record<string, unknown>): object => {
        queue(targetOf(Number(id)));
        return {};
      };
      const upgrade = () => world.table('unit', placeless, { migrate, version: 2 });
      expectRefusal(world, upgrade, 'NO_PLACE', `commands.${op}`, 'migrate', "'unit'");
    }
    expect(world.versionOf('unit')).toBe(1);
  },
);

test("a migration to the shape 'none' may queue moves in another table, even under an id that it despawns", async () => {
  const world = await open(await migratedRow());
  const { commands } = world;
  const chests = world.table('chest', { shape: 'circle' });
  const chest = chests.spawn({ x: 0, y: 0 });
  const migrate = ({ id }: Record<string, unknown>): object => {
    if (id !== 4) return {};
    commands.despawn(4);
    commands.spawn(chests, { id: 4, x: 0, y: 0 });
    for (const moved of [4, chest]) commands.move(moved, 7, 0);
    return {};
  };
  const units = world.table('unit', { shape: 'none' }, { migrate, version: 2 });
  world.tick();
  expect([units.size, chests.get(4, 'x'), chests.get(chest, 'x')]).toEqual([19, 7, 7]);
});

test('a reader follows the version through refresh, and never migrates', async () => {
  const path = await migratedRow();
  const writer = await open(path);
  const reader = await open(path, { readOnly: true });
  const second = { migrate: double, version: 2 };
  expectError(() => reader.table('unit', ORC, second), 'READ_ONLY');
  writer.table('unit', ORC, second);
  await writer.checkpoint();
  reader.refresh();
  expect(reader.table('unit', ORC, second).get(4, 'health')).toBe(3);
  expectError(() => reader.table('unit', ORC, { version: 1 }), 'SCHEMA_MISMATCH');
});

test('a table that 0.2.1 migrated is not migrated again', async () => {
  const path = await migratedRow();
  await forgetVersions(path);
  const world = await open(path);
  for (const schema of [RICH_ORC, { ...ORC, precision: 'f32' }] as const)
    for (const version of [undefined, 1])
      expectRefusal(world, () => world.table('unit', schema, { migrate, version }), 'SCHEMA_MISMATCH', 'version: 2');
  expect(world.table('unit', { ...ORC, replicate: ['health'] }, { migrate }).get(4, 'health')).toBe(1.5);
  expect(world.table('unit', RICH_ORC, { migrate: double, version: 2 }).get(4, 'health')).toBe(3);
});

test('a table that 0.2.1 never migrated takes a first migrate with no version', async () => {
  const path = await savedRow();
  await forgetVersions(path);
  expect((await open(path)).table('unit', ORC, { migrate }).get(4, 'health')).toBe(1.5);
});

test.each([0, 1.5, '2', Number.NaN, null])('a version of %s is refused', async (version) => {
  const world = await open(temporaryDirectory());
  expectRefusal(world, () => world.table('unit', UNIT, { version: untyped(version) }), 'INVALID_OPTION', 'version');
});

test('a row keeps its category unless migrate returns one', async () => {
  const world = await open(await savedRow(2));
  for (const id of [1, 2]) world.tables[0].set(id, 'category', 8);
  const orcs = world.table('unit', ORC, {
    migrate: ({ id, x, y }) => ({ x, y, z: 0, ...(id === 2 && { category: 0 }) }),
  });
  expect([1, 2].map((id) => orcs.get(id, 'category'))).toEqual([8, 0]);
});

test('an error in a row from migrate names the entity', async () => {
  const world = await open(await savedRow());
  const migrate = (row) => ({ ...row, name: row.id === 7 ? 5 : row.name });
  world.table('unit', UNIT, { version: 1 });
  expectError(() => world.table('unit', UNIT, { version: 2, migrate }), 'INVALID_VALUE', 'name', 'entity 7');
});

test('a table with no version and only a queued spawn does not skip a migration', async () => {
  const world = await open(temporaryDirectory());
  world.commands.spawn(world.table('unit', UNIT), { x: 0, y: 0 });
  expectError(() => world.table('unit', UNIT, { version: 1, migrate: (row) => row }), 'SCHEMA_MISMATCH', 'no version');
});

test("another table's queued spawn does not keep an empty table from taking a version", async () => {
  const world = await open(temporaryDirectory());
  world.table('unit', ORC);
  world.commands.spawn(world.table('other', UNIT), { x: 0, y: 0 });
  world.table('unit', ORC, { migrate: double, version: 3 });
  expect(world.versionOf('unit')).toBe(3);
});

test('a table with no version and only a parked entity on disk does not skip a migration', async () => {
  const path = await unversionedOrc();
  const writer = await open(path);
  writer.park(1);
  await writer.close();
  const world = await open(path);
  expectError(() => world.table('unit', ORC, { migrate: double, version: 1 }), 'SCHEMA_MISMATCH', 'no version');
});

test('a rename whose source is misspelt is refused, and loses nothing', async () => {
  const world = await open(await savedRow());
  const RENAMED = { shape: 'circle', fields: { health: 'u16' } } as const;
  const rename = (health) => world.table('unit', RENAMED, { migrate: (row) => ({ ...row, health: health(row) }) });
  expectRefusal(world, () => rename((row) => row.hitpoints), 'INVALID_VALUE', "'health' undefined in every row");

  const units = rename((row) => (row.id === 4 ? row.hp : undefined));
  expect([units.get(3, 'health'), units.get(4, 'health')]).toEqual([0, 3]);
});
