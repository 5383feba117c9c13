import { Run, RunFlag } from '../../storage/layout/clusters.js';
import type { RunList } from '../../storage/layout/lanes.js';
import { ClusterMap } from './cluster-map.js';

/** Finds runs by their cluster, so that the matches of several aims can be merged into one run for each. */
export class RunIndex {
  private readonly runs: RunList;
  private readonly byCluster = new ClusterMap();

  constructor(runs: RunList) {
    this.runs = runs;
  }

  /** Starts from the runs that the list has now. */
  rebuild(): void {
    const { words, length } = this.runs;
    this.byCluster.reset(length / Run.words);
    for (let run = 0; run < length; run += Run.words) this.byCluster.add(words[run + Run.cluster] & ~RunFlag.all, run);
  }

  /** Where the cluster's run lies in the list, which gets one with no lanes if need be. */
  runOf(cluster: number): number {
    const known = this.byCluster.get(cluster);
    if (known >= 0) return known;
    const { runs } = this;
    this.byCluster.add(cluster, runs.length);
    runs.push(cluster, 0, 0);
    return runs.length - Run.words;
  }
}
