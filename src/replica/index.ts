// `hinterland/replica`. It runs in browsers, so nothing in this folder imports anything else but the errors.

export { type ErrorCode, HinterlandError } from '../../storage/base/errors.js';
export type { ReplicaValue } from './reader.js';
export { Replica, type ReplicaCallbacks, type ReplicaEntity } from './replica.js';
