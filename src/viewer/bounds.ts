import type { Box } from './page/protocol.js';

/** The box around any number of boxes. */
export class Bounds {
  private readonly edges = { minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };

  /** Null while there is none. */
  get box(): Box | null {
    return this.edges.minX <= this.edges.maxX ? this.edges : null;
  }

  include({ minX, minY, maxX, maxY }: Box): void {
    const { edges } = this;
    edges.minX = Math.min(edges.minX, minX);
    edges.minY = Math.min(edges.minY, minY);
    edges.maxX = Math.max(edges.maxX, maxX);
    edges.maxY = Math.max(edges.maxY, maxY);
  }
}
