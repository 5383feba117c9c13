// GeoJSON: a box around each feature, in the file's own coordinates, with its properties as fields.

import { bbox } from '@turf/bbox';
import { addProperties, type Document, isObject, type JsonObject, refuseFile, rowsOf } from './source.js';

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

export function readGeoJson(path: string, root: JsonObject): Document {
  const single = root.type === 'Feature' ? root : { geometry: root };
  const features = root.type === 'FeatureCollection' ? root.features : [single];
  if (!Array.isArray(features)) return refuseFile(path, 'its FeatureCollection has no array of features');
  const records: JsonObject[] = [];
  const places: number[] = [];
  for (const [index, feature] of features.entries()) {
    if (feature?.geometry === null) continue;
    const bounds = boundsOf(feature?.geometry) ?? refuseFile(path, `feature ${index + 1} has no valid geometry`);
    // RFC 7946 lets empty coordinates stand for no geometry.
    if (bounds[0] === Infinity) continue;
    const [minX, minY, maxX, maxY] = bounds;
    const record = { minX, minY, maxX, maxY, ...(feature.id === undefined ? {} : { featureId: feature.id }) };
    records.push(addProperties(record, Object.entries(isObject(feature.properties) ? feature.properties : {})));
    places.push(index + 1);
  }
  const skipped = features.length - records.length;
  const notes = skipped > 0 ? [`Features with no geometry were skipped: ${skipped}.`] : [];
  return { description: 'GeoJSON', placeName: 'feature', shape: 'box', notes, rows: rowsOf(records, places) };
}
