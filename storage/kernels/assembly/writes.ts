export { compareBody, placeBody, placeBodyAtHome } from './body';
export { copyColumn, fillLanes, lanesAfter } from './columns';
