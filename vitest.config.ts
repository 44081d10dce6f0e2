import { defineConfig } from "vitest/config";

const inLab = (name: string) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    tags: [{ name: "long", description: "The long tail, which CI leaves to `npm run test:all`." }],
    // One lab serves every file.
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});

export default defineConfig({
  test: {
    maxWorkers: "100%",
    coverage: { include: ["src/provider/node-join/**"], reporter: ["text-summary"], thresholds: { lines: 90 } },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/unit/**/*.test.ts"],
          // Loading the libraries again for each file would take as long as the tests.
          isolate: false,
          setupFiles: ["test/unit/support/fresh-state.ts"],
          testTimeout: 60_000,
          hookTimeout: 120_000,
        },
      },
      ...["e2e", "hosts", "networks", "guest", "chaos", "upgrade", "kind"].map(inLab),
    ],
  },
});
