import { grown } from '../storage/lanes.js';

const INSERTION_LENGTH = 12;
/** A bucket this full means the distances are far from even, and a comparison sort takes over. */
const CROWDED_BUCKET = 48;

/** Ids with distances, which sort by distance and then by id. */
export class Ranking {
  ids = new Float64Array(16);
  distances = new Float64Array(16);
  length = 0;
  private spareIds = new Float64Array(0);
  private spareDistances = new Float64Array(0);
  private starts = new Int32Array(0);

  push(id: number, distance: number): void {
    if (this.length === this.ids.length) {
      this.ids = grown(this.ids, 0);
      this.distances = grown(this.distances, 0);
    }
    this.ids[this.length] = id;
    this.distances[this.length++] = distance;
  }

  dropBeyond(maxDistance: number): void {
    const { ids, distances, length } = this;
    this.length = 0;
    for (let index = 0; index < length; index++)
      if (distances[index] <= maxDistance) this.push(ids[index], distances[index]);
  }

  /** Sorts, and keeps the first `count`. */
  keepFirst(count: number): void {
    if (count === 1 && this.length > 0) this.bringFirstForward();
    else if (this.length <= INSERTION_LENGTH || this.sortIntoBuckets()) this.insertionSort();
    else this.comparisonSort();
    if (this.length > count) this.length = count;
  }

  private bringFirstForward(): void {
    const { ids, distances, length } = this;
    let best = 0;
    for (let index = 1; index < length; index++) {
      if (distances[index] < distances[best] || (distances[index] === distances[best] && ids[index] < ids[best]))
        best = index;
    }
    ids[0] = ids[best];
    distances[0] = distances[best];
  }

  /** In a plane, squared distances are spread about evenly, so as many buckets as entries leave little to do. */
  private sortIntoBuckets(): boolean {
    const { ids, distances, length } = this;
    let min = Infinity;
    let max = 0;
    for (let index = 0; index < length; index++) {
      if (distances[index] < min) min = distances[index];
      if (distances[index] > max) max = distances[index];
    }
    const scale = (length - 1) / (max * max - min * min);
    if (!(scale > 0 && scale < Infinity)) return length <= CROWDED_BUCKET;
    if (this.spareIds.length !== ids.length) {
      this.spareIds = new Float64Array(ids.length);
      this.spareDistances = new Float64Array(ids.length);
      this.starts = new Int32Array(ids.length + 1);
    }
    const { spareIds, spareDistances, starts } = this;
    for (let bucket = 0; bucket <= length; bucket++) starts[bucket] = 0;
    for (let index = 0; index < length; index++) {
      if (++starts[(((distances[index] * distances[index] - min * min) * scale) | 0) + 1] > CROWDED_BUCKET)
        return false;
    }
    for (let bucket = 1; bucket < length; bucket++) starts[bucket] += starts[bucket - 1];
    for (let index = 0; index < length; index++) {
      const to = starts[((distances[index] * distances[index] - min * min) * scale) | 0]++;
      spareIds[to] = ids[index];
      spareDistances[to] = distances[index];
    }
    this.ids = spareIds;
    this.distances = spareDistances;
    this.spareIds = ids;
    this.spareDistances = distances;
    return true;
  }

  private insertionSort(): void {
    const { ids, distances, length } = this;
    for (let index = 1; index < length; index++) {
      const id = ids[index];
      const distance = distances[index];
      let to = index;
      for (; to > 0 && (distances[to - 1] > distance || (distances[to - 1] === distance && ids[to - 1] > id)); to--) {
        ids[to] = ids[to - 1];
        distances[to] = distances[to - 1];
      }
      ids[to] = id;
      distances[to] = distance;
    }
  }

  private comparisonSort(): void {
    const ids = this.ids.slice(0, this.length);
    const distances = this.distances.slice(0, this.length);
    const order = Array.from(ids, (_, index) => index).sort((a, b) => distances[a] - distances[b] || ids[a] - ids[b]);
    order.forEach((from, to) => {
      this.ids[to] = ids[from];
      this.distances[to] = distances[from];
    });
  }
}
