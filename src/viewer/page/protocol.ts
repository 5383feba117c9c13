// What the viewer's server answers. Long lists of numbers travel as the base64 of a typed array.

export interface Point {
  readonly x: number;
  readonly y: number;
}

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

/** Who owns the land of the chosen space, as one shard knows it. */
export interface Realm {
  readonly shard: string;
  readonly border: number;
  readonly plots: readonly (Box & { readonly owner: string })[];
}

/** `/api/world` */
export interface Summary {
  readonly title: string;
  readonly cellSize: number;
  readonly tables: readonly { readonly name: string; readonly shape: string; readonly size: number }[];
  /** The first is 'main'. Of very many, only the first few hundred and the chosen one. */
  readonly spaces: readonly { readonly name: string; readonly size: number }[];
  readonly realm?: Realm;
  /** For a world that is read from disk: how old its checkpoint is, and how often its file has been replaced. */
  readonly file?: { readonly ageMs: number; readonly replacements: number };
}

/** Some entities: all of their bodies if they are few, and otherwise their density and the largest bodies. */
export interface Drawing {
  readonly bodies: string;
  /** Other shards' entities, which are then not among `bodies`. Only in a frame that has no density. */
  readonly ghosts?: string;
  /** For each bin, row by row from `minY`: a `Uint16Array` of counts, and a `Uint8Array` of the topmost table. */
  readonly density?: {
    readonly width: number;
    readonly height: number;
    readonly counts: string;
    readonly tables: string;
  };
  /** Left out if there are too many. */
  readonly clusters?: string;
  /** How long the program spent on it. */
  readonly workMs: number;
}

/** `/api/frame`: what is in view. */
export interface Frame extends Drawing {
  readonly count: number;
  /** Whether `count` includes entities just outside the box, whose cluster reaches into it. */
  readonly isEstimate: boolean;
}

/** `/api/probe`: the hits of a box query, and what it reads to find them. */
export interface Probe extends Drawing {
  readonly hitCount: number;
  readonly candidateCount: number;
  readonly clusterCount: number;
  /** Left out if there are too many. */
  readonly candidates?: string;
}

export interface Match {
  readonly id: number;
  readonly table: string;
  /** Its first text field that is not empty. */
  readonly name?: string;
  /** Left out for an entity that is parked, or has no shape. */
  readonly place?: { readonly space: string; readonly box: Box };
}

/** `/api/pick` and `/api/find`, best first. */
export interface Matches {
  readonly matches: readonly Match[];
  readonly hasMore: boolean;
}

/** `/api/entity`, with each value as text; or null. */
export interface EntityDetails extends Match {
  readonly isGhost?: boolean;
  readonly values: readonly (readonly [string, string])[];
}

export interface ObserverLabel {
  /** It names the observer for as long as the program runs. */
  readonly key: number;
  readonly label: string;
}

/** What one observer sees. `count` covers all spaces, and the rest only the chosen one. */
export interface Sight {
  readonly count: number;
  /** Where the observer is. */
  readonly space: string;
  readonly bodies: string;
  /** The box around each of its ranges, from each of its eyes. */
  readonly ranges: readonly { readonly box: Box; readonly isRound: boolean }[];
}

/** `/api/observers`: those nearest to a point, and what the chosen one sees, unless it is gone. */
export interface Observers {
  readonly count: number;
  readonly nearest: readonly ObserverLabel[];
  readonly sight?: Sight;
}
