export { join } from './join';
export { firstChild, nextChild } from './probe-entries';
export { pickLanes, pickWaitingLanes } from './probe-lanes';
