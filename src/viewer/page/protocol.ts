// What the viewer's server answers. Long lists of numbers travel as the base64 of a typed array.

export interface Box {
  readonly minX: number;
  readonly minY: number;
  readonly maxX: number;
  readonly maxY: number;
}

/** A list of bodies or clusters is a `Float64Array` with these numbers for each. `table` indexes `Summary.tables`. */
export const enum Item {
  table,
  minX,
  minY,
  maxX,
  maxY,
  stride,
}

/** `/api/world` */
export interface Summary {
  readonly title: string;
  readonly cellSize: number;
  readonly tables: readonly { readonly name: string; readonly shape: string; readonly size: number }[];
}

/** `/api/frame`: the bodies in a box if they are few, and otherwise how dense they are. */
export interface Frame {
  readonly count: number;
  /** Whether `count` includes entities just outside the box, whose cluster reaches into it. */
  readonly isEstimate: boolean;
  readonly clusters?: string;
  readonly bodies?: string;
  /** For each bin, row by row from `minY`: a `Uint16Array` of counts, and a `Uint8Array` of the topmost table. */
  readonly density?: {
    readonly width: number;
    readonly height: number;
    readonly counts: string;
    readonly tables: string;
  };
}

/** `/api/probe`: what a box query finds, and what it reads to find it. Lists that would be too long are left out. */
export interface Probe {
  readonly hitCount: number;
  readonly candidateCount: number;
  readonly clusterCount: number;
  readonly clusters?: string;
  readonly candidates?: string;
  readonly hits?: string;
}

/** `/api/entity`, with each value as text; or null. */
export interface EntityDetails {
  readonly id: number;
  readonly table: string;
  readonly box: Box;
  readonly values: readonly (readonly [string, string])[];
}
