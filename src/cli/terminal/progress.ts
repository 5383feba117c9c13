import { Presets, SingleBar } from 'cli-progress';

/** Runs one step of work under a bar on standard error, if that is a terminal. */
export async function withProgress<T>(
  label: string,
  total: number,
  work: (update: (done: number) => void) => Promise<T>,
): Promise<T> {
  const format = `${label} {bar} {percentage}%  {duration_formatted}`;
  const bar = new SingleBar(
    { format, clearOnComplete: true, linewrap: true, gracefulExit: false },
    Presets.shades_classic,
  );
  bar.start(total, 0);
  try {
    return await work((done) => bar.update(done));
  } finally {
    bar.stop();
  }
}
