// A bounding-volume tree over runs of a frame's steps. It is built once, and never changes.

import { Step, stepStride } from '../../storage/history/frame.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import { type Probe, SLACK } from './probes.js';

/** The numbers of a node. An inner node's first child follows it. */
const enum Node {
  min = 0,
  max = 3,
  /** The lowest `Step.since` below it. */
  oldest = 6,
  /** A leaf's run of steps. An inner node has its second child in `start`, and 0 in `end`. */
  start = 7,
  end = 8,
  numbers = 9,
}

/** What a tree needs of the search that walks it. */
export interface StepVisitor {
  /** Steps whose `since` is later than this are of no use. */
  readonly wholeTick: number;
  /** Nothing further than this is of use. It may shrink during the walk. */
  readonly bound: number;
  visitSteps(start: number, end: number): void;
}

const box = new RoundedBox();

export class StepTree {
  private readonly nodes: Float64Array;
  private readonly is3D: boolean;
  private length = 0;

  /**
   * `runs` has a start and an end for each leaf. The leaves hold the bodies before each step, and with `isSwept`
   * also the whole way to the bodies after it.
   */
  constructor(table: Archetype, steps: Float64Array, runs: readonly number[], isSwept: boolean) {
    const count = runs.length / 2;
    const leaves = new Float64Array(count * Node.numbers);
    const order = new Int32Array(count);
    for (let index = 0; index < count; index++) {
      order[index] = index * Node.numbers;
      fitLeaf(leaves, order[index], table, steps, runs[index * 2], runs[index * 2 + 1], isSwept);
    }
    this.is3D = table.axes === 3;
    this.nodes = new Float64Array((count * 2 - 1) * Node.numbers);
    this.build(leaves, order, 0, count);
  }

  /** Visits the runs that may hold a hit, nearest first. */
  search(probe: Probe, visitor: StepVisitor): void {
    this.estimate(0, probe, visitor);
    if (probe.distance <= visitor.bound) this.descend(0, probe, visitor);
  }

  private descend(node: number, probe: Probe, visitor: StepVisitor): void {
    const { nodes } = this;
    if (nodes[node + Node.end] !== 0) {
      visitor.visitSteps(nodes[node + Node.start] | 0, nodes[node + Node.end] | 0);
      return;
    }
    const first = node + Node.numbers;
    const second = nodes[node + Node.start] | 0;
    this.estimate(first, probe, visitor);
    const toFirst = probe.distance;
    this.estimate(second, probe, visitor);
    const toSecond = probe.distance;
    const isSecondNearer = toSecond < toFirst;
    if (isSecondNearer && toSecond <= visitor.bound) this.descend(second, probe, visitor);
    if (toFirst <= visitor.bound) this.descend(first, probe, visitor);
    if (!isSecondNearer && toSecond <= visitor.bound) this.descend(second, probe, visitor);
  }

  private estimate(node: number, probe: Probe, visitor: StepVisitor): void {
    const { nodes } = this;
    const min = node + Node.min;
    const max = node + Node.max;
    box.setBox(nodes[min], nodes[min + 1], nodes[min + 2], nodes[max], nodes[max + 1], nodes[max + 2], this.is3D);
    if (nodes[node + Node.oldest] > visitor.wholeTick) probe.distance = Number.NaN;
    else probe.estimate(box);
  }

  /** Adds the subtree of the leaves that `order` lists from `start` to `end`. */
  private build(leaves: Float64Array, order: Int32Array, start: number, end: number): void {
    const { nodes, length: node } = this;
    this.length += Node.numbers;
    if (end - start === 1) {
      for (let at = 0; at < Node.numbers; at++) nodes[node + at] = leaves[order[start] + at];
      return;
    }
    const middle = end - start === 2 ? start + 1 : split(leaves, order, start, end);
    const first = this.length;
    this.build(leaves, order, start, middle);
    const second = this.length;
    this.build(leaves, order, middle, end);
    for (let axis = 0; axis < 3; axis++) {
      nodes[node + Node.min + axis] = Math.min(nodes[first + Node.min + axis], nodes[second + Node.min + axis]);
      nodes[node + Node.max + axis] = Math.max(nodes[first + Node.max + axis], nodes[second + Node.max + axis]);
    }
    nodes[node + Node.oldest] = Math.min(nodes[first + Node.oldest], nodes[second + Node.oldest]);
    nodes[node + Node.start] = second;
  }
}

function fitLeaf(
  leaves: Float64Array,
  leaf: number,
  { axes, isBox, geometryCount: width }: Archetype,
  steps: Float64Array,
  start: number,
  end: number,
  isSwept: boolean,
): void {
  const stride = stepStride(width);
  const toAfter = isSwept ? width : 0;
  for (let axis = 0; axis < axes; axis++) {
    const toUpper = isBox ? axes : 0;
    const toRadius = axes - axis;
    let min = Infinity;
    let max = -Infinity;
    for (let before = start + Step.before + axis; before < end; before += stride) {
      const after = before + toAfter;
      const radius = isBox ? 0 : Math.max(steps[before + toRadius], steps[after + toRadius]);
      min = Math.min(min, Math.min(steps[before], steps[after]) - radius);
      max = Math.max(max, Math.max(steps[before + toUpper], steps[after + toUpper]) + radius);
    }
    const margin = Math.max(Math.abs(min), Math.abs(max)) * SLACK;
    leaves[leaf + Node.min + axis] = min - margin;
    leaves[leaf + Node.max + axis] = max + margin;
  }
  let oldest = Infinity;
  for (let step = start; step < end; step += stride) oldest = Math.min(oldest, steps[step + Step.since]);
  leaves[leaf + Node.oldest] = oldest;
  leaves[leaf + Node.start] = start;
  leaves[leaf + Node.end] = end;
}

/** Divides some leaves at the middle of the axis along which their lower corners spread most, and returns where. */
function split(leaves: Float64Array, order: Int32Array, start: number, end: number): number {
  let widest = -1;
  let corner = 0;
  let plane = 0;
  for (let side = Node.min; side < Node.max; side++) {
    let min = Infinity;
    let max = -Infinity;
    for (let index = start; index < end; index++) {
      const value = leaves[order[index] + side];
      if (value < min) min = value;
      if (value > max) max = value;
    }
    if (!(max - min > widest)) continue;
    widest = max - min;
    corner = side;
    plane = (min + max) / 2;
  }
  let middle = start;
  for (let index = start; index < end; index++) {
    const leaf = order[index];
    order[index] = order[middle];
    order[middle] = leaf;
    middle += +(leaves[leaf + corner] < plane);
  }
  // Leaves that no plane separates are halved as they come.
  return middle === start || middle === end ? (start + end) >> 1 : middle;
}
