// GeoJSON: a box around each feature, in the file's own coordinates, with its properties as fields.

import { bbox } from '@turf/bbox';
import type { JsonValues } from './json-values.js';
import { RecordLayout } from './record-layout.js';
import { addProperties, isObject, JSON_CELLS, type JsonObject, refuseFile, type Source } from './source.js';

const GEOJSON_TYPE = /^(Feature(Collection)?|GeometryCollection|(Multi)?(Point|LineString|Polygon))$/;
const GEOJSON_MEMBERS = ['features', 'geometry', 'geometries', 'coordinates'];

export function isGeoJson(value: unknown): value is JsonObject {
  return isObject(value) && GEOJSON_TYPE.test(String(value.type)) && GEOJSON_MEMBERS.some((key) => key in value);
}

function boundsOf(geometry: unknown): number[] | undefined {
  const isPosition = (list: unknown[]): boolean => list.length >= 2 && list.every(Number.isFinite);
  const isNumeric = (value: unknown): boolean => Array.isArray(value) && (isPosition(value) || value.every(isNumeric));
  const isValid = (part: unknown): boolean =>
    isObject(part) && (Array.isArray(part.geometries) ? part.geometries.every(isValid) : isNumeric(part.coordinates));
  try {
    return isValid(geometry) ? bbox(geometry as Parameters<typeof bbox>[0], { recompute: true }) : undefined;
  } catch {
    return undefined;
  }
}

/** A value may be a feature, a collection of them, or a bare geometry. */
function featuresOf(value: unknown): unknown[] {
  if (!isObject(value) || 'geometry' in value) return [value];
  return Array.isArray(value.features) ? value.features : [{ geometry: value }];
}

/** Returns nothing for a feature that has no geometry. */
function recordOf(feature: unknown, refuse: () => never): JsonObject | undefined {
  if (!isObject(feature)) return refuse();
  if (feature.geometry === null) return undefined;
  const [minX, minY, maxX, maxY] = boundsOf(feature.geometry) ?? refuse();
  // RFC 7946 lets empty coordinates stand for no geometry.
  if (minX === Infinity) return undefined;
  const record: JsonObject = { minX, minY, maxX, maxY };
  if (feature.id !== undefined) record.featureId = feature.id;
  return addProperties(record, Object.entries(isObject(feature.properties) ? feature.properties : {}));
}

export function openGeoJson(path: string, placeName: Source['placeName'], read: JsonValues): Source {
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
      let skipped = 0;
      for await (const chunk of read(onProgress)) {
        const records: JsonObject[] = [];
        const places: number[] = [];
        for (const [index, place] of chunk.places.entries()) {
          for (const feature of featuresOf(chunk.values[index])) {
            const record = recordOf(feature, () => refuseFile(path, `${placeName} ${place} has no valid geometry`));
            if (record === undefined) skipped++;
            else {
              records.push(record);
              places.push(place);
            }
          }
        }
        yield layout.rowsOf(records, places);
      }
      if (skipped > 0) notes[0] = `Features with no geometry were skipped: ${skipped}.`;
    },
  };
}
