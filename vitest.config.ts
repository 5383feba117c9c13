import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    maxWorkers: '100%',
    testTimeout: 120_000,
    // Tests import the built package, and Node loads it exactly as it does for a user.
    server: { deps: { external: [/\/dist\//] } },
  },
});
