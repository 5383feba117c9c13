// A map stores only the properties that differ from their class's defaults. The classes are in the Tiled project.

import { readdirSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { isObject } from '../read/source.js';
import { checked, linkedPath } from './documents.js';
import { ObjectTypes, Project, type Property } from './tiled-format.js';
import { rebased } from './tiled-links.js';
import { readTiledFile } from './tiled-xml.js';

export interface Classes {
  readonly projectPath?: string;
  readonly members: ReadonlyMap<string, readonly Property[]>;
}

function projectsIn(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => name.endsWith('.tiled-project') && !name.startsWith('.'));
    return names.sort().map((name) => join(folder, name));
  } catch {
    // A folder above the map need not be readable.
    return [];
  }
}

function* projectsAbove(path: string): Generator<string> {
  for (let inner = resolve(path); dirname(inner) !== inner; inner = dirname(inner)) yield* projectsIn(dirname(inner));
}

/** The classes of the nearest project, in the map's folder or above it, whose folders hold the map. */
export async function findClasses(mapPath: string, encoding: string | undefined): Promise<Classes> {
  for (const projectPath of projectsAbove(mapPath)) {
    const document = await readTiledFile(projectPath, encoding);
    const project = checked(Project, document, projectPath, 'it is not a valid Tiled project');
    const holdsMap = (folder: string): boolean =>
      resolve(mapPath).startsWith(join(linkedPath(projectPath, folder), sep));
    if (!project.folders.some(holdsMap)) continue;
    const members = new Map<string, Property[]>();
    if (project.objectTypesFile !== '') {
      const path = linkedPath(projectPath, project.objectTypesFile);
      const types = checked(ObjectTypes, await readTiledFile(path, encoding), path, 'it has no valid object types');
      for (const { name, properties } of types) members.set(name, rebased(properties, path, mapPath));
    }
    for (const type of project.propertyTypes) members.set(type.name, rebased(type.members, projectPath, mapPath));
    return { projectPath, members };
  }
  return { members: new Map() };
}

/** Lays the members that a class value sets over the ones that it leaves out, at every level. */
function overlay(defaults: unknown, value: unknown): unknown {
  if (!isObject(defaults) || !isObject(value)) return value;
  const own = Object.entries(value).map(([name, member]) => [name, overlay(defaults[name], member)]);
  return { ...defaults, ...Object.fromEntries(own) };
}

/** A property's value. If it is of a class, it gets the defaults of the members that it leaves out. */
export function completeValue({ propertytype = '', value }: Property, classes: Classes, outer: string[] = []): unknown {
  const members = classes.members.get(propertytype);
  if (members === undefined || !isObject(value) || outer.includes(propertytype)) return value;
  const defaults = members.map((member) => [member.name, completeValue(member, classes, [...outer, propertytype])]);
  return overlay(Object.fromEntries(defaults), value);
}
