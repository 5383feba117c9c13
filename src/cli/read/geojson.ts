// GeoJSON: a box around each feature, in the file's own coordinates, with its properties as fields.

import { bbox } from '@turf/bbox';
import { type Bounds, boxesAround } from './antimeridian.js';
import type { JsonValues } from './json-values.js';
import type { ReadOptions } from './options.js';
import { RecordLayout } from './record-layout.js';
import { readOrSkip } from './skipped-rows.js';
import { freeName, isObject, JSON_CELLS, type JsonObject, refuseFile, type Source } from './source.js';

const GEOJSON_TYPE = /^(Feature(Collection)?|GeometryCollection|(Multi)?(Point|LineString|Polygon))$/;
const GEOJSON_MEMBERS = ['features', 'geometry', 'geometries', 'coordinates'];

export function isGeoJson(value: unknown): value is JsonObject {
  return isObject(value) && GEOJSON_TYPE.test(String(value.type)) && GEOJSON_MEMBERS.some((key) => key in value);
}

function partsOf(geometry: JsonObject): JsonObject[] {
  if (Array.isArray(geometry.geometries)) return geometry.geometries.flatMap(partsOf);
  const [, type] = String(geometry.type).split('Multi');
  return type === undefined
    ? [geometry]
    : (geometry.coordinates as unknown[]).map((coordinates) => ({ type, coordinates }));
}

/** The bounds of each part, or nothing if the geometry is not valid. */
function boundsOf(geometry: unknown): Bounds[] | undefined {
  const isPosition = (list: unknown[]): boolean => list.length >= 2 && list.every(Number.isFinite);
  const isNumeric = (value: unknown): boolean => Array.isArray(value) && (isPosition(value) || value.every(isNumeric));
  const isValid = (part: unknown): boolean =>
    isObject(part) && (Array.isArray(part.geometries) ? part.geometries.every(isValid) : isNumeric(part.coordinates));
  try {
    if (!isValid(geometry)) return undefined;
    return partsOf(geometry as JsonObject).map(
      (part: unknown) => bbox(part as Parameters<typeof bbox>[0], { recompute: true }) as Bounds,
    );
  } catch {
    return undefined;
  }
}

/** A value may be a feature, a collection of them, or a bare geometry. */
function featuresOf(value: unknown): unknown[] {
  if (!isObject(value) || 'geometry' in value) return [value];
  return Array.isArray(value.features) ? value.features : [{ geometry: value }];
}

/** One record for most features, none for one with no geometry, and two for one that crosses longitude 180. */
function recordsOf(feature: unknown, refuse: () => never): JsonObject[] {
  if (!isObject(feature)) return refuse();
  const { geometry, properties, id } = feature;
  if (geometry === null) return [];
  // RFC 7946 lets empty coordinates stand for no geometry.
  const parts = (boundsOf(geometry) ?? refuse()).filter(([minX]) => minX !== Infinity);
  if (parts.length === 0) return [];
  return boxesAround(parts, feature.bbox ?? (geometry as JsonObject).bbox).map(([minX, minY, maxX, maxY]) => {
    const record: JsonObject = { minX, minY, maxX, maxY };
    if (id !== undefined) record.featureId = id;
    for (const [name, value] of Object.entries(isObject(properties) ? properties : {}))
      record[freeName(record, name)] = value;
    return record;
  });
}

export function openGeoJson(
  path: string,
  placeName: Source['placeName'],
  read: JsonValues,
  options: ReadOptions,
): Source {
  const notes: string[] = [];
  return {
    ...JSON_CELLS,
    path,
    description: placeName === 'line' ? 'line-delimited GeoJSON' : 'GeoJSON',
    placeName,
    shape: 'box',
    notes,
    async *chunks(onProgress) {
      const layout = new RecordLayout(path, placeName);
      let emptyCount = 0;
      let crossingCount = 0;
      for await (const chunk of read(onProgress)) {
        const records: JsonObject[] = [];
        const places: number[] = [];
        for (const [index, place] of chunk.places.entries()) {
          for (const feature of featuresOf(chunk.values[index])) {
            const refuse = (): never => refuseFile(path, `${placeName} ${place} has no valid geometry`);
            const own = readOrSkip(options.skipped, place, () => recordsOf(feature, refuse));
            if (own?.length === 0) emptyCount++;
            if (own?.length === 2) crossingCount++;
            for (const record of own ?? []) {
              records.push(record);
              places.push(place);
            }
          }
        }
        yield layout.rowsOf(records, places);
      }
      notes.length = 0;
      if (emptyCount > 0) notes.push(`Features with no geometry were skipped: ${emptyCount}.`);
      if (crossingCount > 0)
        notes.push(`Features that cross longitude 180 became a box on each side: ${crossingCount}.`);
    },
  };
}
