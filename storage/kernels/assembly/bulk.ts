export { refit } from './fit';
export { gather } from './gather';
export {
  copyRows,
  findSuspectBoxes,
  findSuspectCenters,
  findSuspectRadii,
  rowsAreWithin,
  rowsDiffer,
} from './row-checks';
export { scatter } from './scatter';
