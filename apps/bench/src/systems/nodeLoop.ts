import { inBench } from "../paths.ts"
import type { System } from "./System.ts"

export const nodeLoop: System = {
  name: "node-loop",
  settings: "A plain loop with `JSON.parse` and a `Map`, with no checks and no durability",
  install: async () => `Node ${process.versions.node}`,
  prepare: async ({ input, outputFolder }) => [
    process.execPath,
    inBench(`dist/peers/nodeLoop/${input.workload}.js`),
    input.folder,
    outputFolder,
  ],
}
