// LDtk projects: a box for each entity of each level, with its fields.

import * as v from 'valibot';
import type { FieldType } from '../../index.js';
import type { ReadOptions } from '../read/options.js';
import { readOrSkip } from '../read/skipped-rows.js';
import { isObject, type JsonObject, type Source } from '../read/source.js';
import { checked, linkedPath, readDocument } from './documents.js';
import { type Box, type Field, MapRows, namesSpaces, ORIGIN, type Point } from './map-rows.js';

const pair = v.tuple([v.number(), v.number()]);

const Entity = v.object({
  iid: v.optional(v.string(), ''),
  __identifier: v.string(),
  __tags: v.optional(v.array(v.string()), []),
  /** The position of the pivot in the layer. */
  px: pair,
  /** Where the pivot lies in the box, as shares of its width and height. */
  __pivot: pair,
  width: v.number(),
  height: v.number(),
  fieldInstances: v.array(v.object({ __identifier: v.string(), __type: v.string(), __value: v.unknown() })),
});
type Entity = v.InferOutput<typeof Entity>;

const Layer = v.object({
  __identifier: v.string(),
  __pxTotalOffsetX: v.number(),
  __pxTotalOffsetY: v.number(),
  entityInstances: v.array(v.unknown()),
});

const Level = v.object({
  identifier: v.string(),
  worldX: v.number(),
  worldY: v.number(),
  worldDepth: v.optional(v.number(), 0),
  pxWid: v.number(),
  pxHei: v.number(),
  /** Set when the level's layers are saved in a file of their own. */
  externalRelPath: v.nullish(v.string()),
  layerInstances: v.nullable(v.array(Layer)),
});
type Level = v.InferOutput<typeof Level>;

const World = v.object({
  identifier: v.optional(v.string(), 'World'),
  worldLayout: v.nullish(v.string()),
  levels: v.array(Level),
});
type World = v.InferOutput<typeof World>;

/** A project either is one world, or lists several. */
const Project = v.object({ ...World.entries, worlds: v.optional(v.array(World), []) });

/** Every other type is text. */
const FIELD_TYPES = new Map<string, FieldType>([
  ['Int', 'i32'],
  ['Float', 'f64'],
  ['Bool', 'bool'],
]);

/** A reference becomes the `iid` of the entity that it names. */
function plainValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plainValue);
  return isObject(value) && 'entityIid' in value ? value.entityIid : value;
}

function fieldsOf({ iid, __identifier, __tags, fieldInstances }: Entity): Field[] {
  return [
    ['iid', 'string', iid],
    ['type', 'string', __identifier],
    ['tags', 'string', __tags.join()],
    ...fieldInstances.map(
      (field): Field => [field.__identifier, FIELD_TYPES.get(field.__type) ?? 'string', plainValue(field.__value)],
    ),
  ];
}

function boxOf({ px, __pivot, width, height }: Entity, offset: Point): Box {
  const [minX, minY] = [offset.x + px[0] - __pivot[0] * width, offset.y + px[1] - __pivot[1] * height];
  return { minX, minY, maxX: minX + width, maxY: minY + height };
}

/** A linear layout stores no positions, so its levels are laid edge to edge. */
function* positioned({ worldLayout, levels }: World): Generator<[Level, Point]> {
  const end = { x: 0, y: 0 };
  for (const level of levels) {
    if (worldLayout === 'LinearHorizontal') yield [level, { x: end.x, y: 0 }];
    else if (worldLayout === 'LinearVertical') yield [level, { x: 0, y: end.y }];
    else yield [level, { x: level.worldX, y: level.worldY }];
    end.x += level.pxWid;
    end.y += level.pxHei;
  }
}

function checkedLevel(document: unknown, path: string): Level {
  return checked(Level, document, path, 'it is not a valid LDtk level');
}

class LevelReader {
  readonly rows = new MapRows();
  private count = 0;

  constructor(private readonly options: ReadOptions) {}

  add(path: string, level: Level, origin: Point, worldFields: readonly Field[]): void {
    for (const layer of level.layerInstances ?? []) {
      const offset = { x: origin.x + layer.__pxTotalOffsetX, y: origin.y + layer.__pxTotalOffsetY };
      for (const instance of layer.entityInstances) {
        const place = ++this.count;
        const where = `object ${place}, in the level ${level.identifier}`;
        const entity = readOrSkip(this.options.skipped, place, () => checked(Entity, instance, path, where));
        if (entity === undefined) continue;
        this.rows.add(place, boxOf(entity, offset), [
          ...worldFields,
          ['level', 'string', level.identifier],
          ['depth', 'i32', level.worldDepth],
          ['layer', 'string', layer.__identifier],
          ...fieldsOf(entity),
        ]);
      }
    }
  }
}

export function openLdtkLevel(path: string, root: JsonObject, options: ReadOptions): Source {
  const reader = new LevelReader(options);
  reader.add(path, checkedLevel(root, path), ORIGIN, []);
  return reader.rows.toSource(path, 'LDtk level');
}

export async function openLdtkProject(path: string, root: JsonObject, options: ReadOptions): Promise<Source> {
  const project = checked(Project, root, path, 'it is not a valid LDtk project');
  const worlds = project.worlds.length > 0 ? project.worlds : [project];
  const reader = new LevelReader(options);
  for (const world of worlds) {
    for (const [entry, position] of positioned(world)) {
      const levelPath = entry.externalRelPath ? linkedPath(path, entry.externalRelPath) : path;
      const level =
        levelPath === path ? entry : checkedLevel(await readDocument(levelPath, options.encoding), levelPath);
      const origin = namesSpaces('level', options) ? ORIGIN : position;
      reader.add(levelPath, level, origin, [['world', 'string', world.identifier]]);
    }
  }
  if (worlds.length > 1 && options.spaceFrom === undefined)
    reader.rows.notes.add('Its worlds lie on top of each other. --space-from world keeps them apart.');
  return reader.rows.toSource(path, 'LDtk project');
}
