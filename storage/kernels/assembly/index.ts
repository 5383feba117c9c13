export { admit, admitEntries } from './admit';
export {
  copyRows,
  findSuspectRadii,
  findSuspects,
  gather,
  rowsAreWithin,
  rowsDiffer,
  scatter,
} from './batch';
export { compareBody, placeBody, placeBodyAtHome } from './body';
export { copyColumn, fillLanes, lanesAfter } from './columns';
export { measure } from './exact';
export { refit } from './fit';
export { copyAdmittedIds } from './ids';
export { join } from './join';
export { match } from './match';
export { attach } from './memory';
