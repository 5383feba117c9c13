import { Body } from '../search/body.js';

/** An entity with the geometry that it had at some tick. */
export class PastBody extends Body {
  id = 0.5;
}
