export { admit, copyAdmittedIds } from './admit';
export { copyRows, findSuspectRadii, findSuspects, gather, rowsDiffer, scatter, touchPages } from './batch';
export { copyColumn, fillLanes, lanesAfter } from './columns';
export { measure } from './exact';
export { placeBody, refit } from './fit';
export { join } from './join';
export { match } from './match';
export { attach } from './memory';
