#!/usr/bin/env node
import { existsSync } from "node:fs"

const asksForHelp = /^([a-z][a-z-]* )*(--help|-h|--version)$/.test(process.argv.slice(2).join(" "))
const main = new URL(asksForHelp ? "../dist/help.js" : "../dist/main.js", import.meta.url)

const problem = existsSync(main)
  ? (await import("../dist/mixedBuilds.js")).mixedBuildsProblem()
  : "Weir is not built yet. Run `npm run setup` in its folder."

if (problem === undefined) {
  if (process.argv[2] === "run" && !asksForHelp) {
    const { tuneHeap } = await import("../dist/heap.js")
    const { loadBundle } = await import("../dist/loader/bundle/loadBundle.js")
    tuneHeap()
    await loadBundle()
  }
  await import(main.href)
} else {
  console.error(`error: ${problem}`)
  process.exitCode = 1
}
