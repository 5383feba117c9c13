export { gather, scatter } from './batch';
export { refit } from './fit';
export { copyRows, findSuspectRadii, findSuspects, rowsAreWithin, rowsDiffer } from './row-checks';
