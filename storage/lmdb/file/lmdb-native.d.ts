// The parts of lmdb's native addon that `environment.ts` uses. The package exports them without types.

import 'lmdb';

declare module 'lmdb' {
  interface NativeEnvironment {
    readonly address: number;
    open(options: { path: string; keyBytes: Uint8Array; mapSize: number }, flags: number, jsFlags: number): void;
    close(): void;
  }

  const nativeAddon: {
    readonly Env: new () => NativeEnvironment;
    readonly Txn: new (environment: NativeEnvironment, flags: number) => { abort(): void };
    getEnvFlags(address: number): number;
  };
}
