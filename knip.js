// The entries here are the files that are started or loaded by their paths, which knip cannot see.
import { readFileSync } from "node:fs"

const { dependencies } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"))

const library = ["src/*.ts", "test/**/*.test.ts"]

export default {
  ignoreBinaries: ["java", "openssl", "sqlite3"],
  workspaces: {
    ".": {
      entry: [".ci/install/{*.test,vitest.config}.ts"],
      ignore: [".ci/install/main.ts"],
      // The first are for an install from git, and turbo is run through scripts/pnpm.js.
      ignoreDependencies: [...Object.keys(dependencies), "turbo"],
    },
    scripts: { entry: ["*.js"] },
    "packages/*": { entry: library },
    "packages/core": { entry: [...library, "test/types/**/*.ts"] },
    "packages/runtime": { entry: [...library, "src/internal/startup/threadMain.ts", "test/threads/pipelines.js"] },
    "packages/store-sqlite": { entry: [...library, "src/internal/keeperMain.ts"] },
    "packages/companion": { entry: [...library, "test/interop/pipeline.ts", "test/process/program.js"] },
    "apps/cli": {
      entry: [
        "src/{main,deploy/entry,loader/hooks,loader/threadPipeline}.ts",
        "src/ui/browser/main.tsx",
        "template/*.{ts,js}",
        "test/types/*.ts",
        "test/reuse/{hooks,host}.js",
        "test/fixtures/**/*.js",
        "test/**/*.test.ts",
      ],
      // The HTTP server that scripts/bundlePlatform.js bundles imports it.
      ignoreDependencies: ["ws"],
    },
    "apps/examples": {
      entry: ["*/{main,pipeline}.ts", "nexmark/*/pipeline.ts", "*/gen/*.ts", "**/*.test.ts"],
      // The docs' code is compiled in this package.
      ignoreDependencies: ["@grpc/grpc-js", "@weir/companion", "@weir/kafka", "@weir/yt-client"],
    },
    "apps/bench": {
      entry: [
        "src/{main,report,restart,service,ytsaurus}.ts",
        "src/**/pipeline.ts",
        "src/measurements/{effects,formats,operators}Run.ts",
        "src/peers/nodeLoop/*.ts",
        "src/restart/{firstRecord,reportMemory}.ts",
        "test/**/*.test.ts",
      ],
      // It runs the command by its path.
      ignoreDependencies: ["@weir/cli"],
    },
  },
}
