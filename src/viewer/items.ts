// Bodies and clusters as the page draws them: a box and a table each.

import type { Table } from '../index.js';
import type { Box } from './page/protocol.js';

/** The longest list of bodies that a page draws smoothly. */
export const MAX_BODIES = 12_000;

export interface TableBox extends Box {
  readonly table: Table;
}

export function toBase64({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString('base64');
}

/** Lays them out as `Item` says. */
export function encodeItems(items: readonly TableBox[], tables: readonly Table[]): string {
  const numbers = items.flatMap(({ table, minX, minY, maxX, maxY }) => [tables.indexOf(table), minX, minY, maxX, maxY]);
  return toBase64(new Float64Array(numbers));
}

/** A cursor reuses one object for all of its hits. */
export function copyOf({ table, minX, minY, maxX, maxY }: TableBox): TableBox {
  return { table, minX, minY, maxX, maxY };
}

export function extentOf({ minX, minY, maxX, maxY }: Box): number {
  return Math.max(maxX - minX, maxY - minY);
}

export function boxAround(x: number, y: number, radius: number): Box {
  return { minX: x - radius, minY: y - radius, maxX: x + radius, maxY: y + radius };
}

/** The box around a body whose geometry columns `at` reads. */
export function boxOf(table: Table, at: (column: string) => number, { x, y } = { x: 0, y: 0 }): Box {
  if (!table.schema.shape.startsWith('box')) return boxAround(x + at('x'), y + at('y'), at('radius'));
  return { minX: x + at('minX'), minY: y + at('minY'), maxX: x + at('maxX'), maxY: y + at('maxY') };
}

/** Keeps the largest of any number of boxes, in bounded memory. */
export class Largest {
  private readonly kept: TableBox[] = [];

  constructor(
    private readonly maxCount: number,
    private minExtent: number,
  ) {}

  offer(item: TableBox): void {
    if (extentOf(item) > this.minExtent && this.kept.push(copyOf(item)) === 2 * this.maxCount) this.trim();
  }

  /** Largest first. */
  trim(): readonly TableBox[] {
    const [firstDropped] = this.kept.sort((a, b) => extentOf(b) - extentOf(a)).splice(this.maxCount);
    if (firstDropped !== undefined) this.minExtent = extentOf(firstDropped);
    return this.kept;
  }

  /** Every box that is larger than this has been kept. */
  get threshold(): number {
    this.trim();
    return this.minExtent;
  }
}
