// `hinterland/replica`. It runs in browsers, so this folder imports nothing but the wire format and the errors.

export { type ErrorCode, HinterlandError } from '../../storage/base/errors.js';
export type { ReplicaEntity, Replicated, ReplicaValue } from './entity-types.js';
export type { ChangeDetails } from './mirror.js';
export type { LeaveReason } from './patch.js';
export { Replica, type ReplicaCallbacks } from './replica.js';
export type { Position } from './trail.js';
