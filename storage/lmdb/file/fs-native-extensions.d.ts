declare module 'fs-native-extensions' {
  /** Takes an exclusive lock that lasts until the descriptor is closed or the process dies. False if it is held. */
  export function tryLock(descriptor: number): boolean;
}
