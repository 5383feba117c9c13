// A space is a map or an instance: a grid of its own, and each table's partitions in that grid. Tables, ids and
// memory belong to the world, so an entity changes space by moving to a cluster of the other one.

import { fail } from '../base/errors.js';
import { Global } from '../layout/globals.js';
import type { Grid } from './grid.js';

export const MAIN_SPACE_ID = 0;
/** No user can declare a name that starts with this. */
const HIDDEN_PREFIX = '\0';
/** The space of the tables whose shape is 'none'. */
export const NOWHERE_NAME = `${HIDDEN_PREFIX}none`;
/** Followed by the name of a space, it names the one that holds the entities parked from there. */
export const PARKING_PREFIX = `${HIDDEN_PREFIX}parked/`;

/** A space as a user passes it. */
export interface SpaceRef {
  readonly name: string;
  /** @internal */
  readonly state?: Space;
}

export class Space {
  /** No other space of the world ever has it. Clusters, commands and saved records name their space by it. */
  readonly id: number;
  readonly name: string;
  /** It is not listed, and its entities have no place. */
  readonly isHidden: boolean;
  /** If it holds parked entities: the name of the space that they return to. */
  readonly parkedFrom: string | undefined;
  /** While the space is dropped, this is a grid that stays empty. */
  grid: Grid;
  isDropped: boolean;
  /** How many of its entities are ghosts. */
  ghostCount = 0;

  constructor(id: number, name: string, grid: Grid) {
    this.id = id;
    this.name = name;
    this.isHidden = name.startsWith(HIDDEN_PREFIX);
    this.parkedFrom = name.startsWith(PARKING_PREFIX) ? name.slice(PARKING_PREFIX.length) : undefined;
    this.grid = grid;
    this.isDropped = grid.record === Global.emptySpace;
  }

  checkAlive(): void {
    if (this.isDropped === true) fail('NO_SUCH_SPACE', `space '${this.name}' has been dropped`);
  }
}
