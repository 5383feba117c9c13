export { refit, refitChanged } from './fit';
export { gather } from './gather';
export { locateRows } from './locate';
export {
  copyRows,
  findSuspectBoxes,
  findSuspectCenters,
  findSuspectRadii,
  rowsAreWithin,
  rowsDiffer,
} from './row-checks';
export { scatter } from './scatter';
export { scatterRows } from './scatter-rows';
