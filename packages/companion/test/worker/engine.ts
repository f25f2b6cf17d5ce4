// Runs a pipeline on Weir's engine, for comparison with `runOnFlow`.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Pipeline } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import { Engine, FileSink, FileSource, MemoryStore, RowFormat, Store } from "@weir/runtime"
import type { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as References from "effect/References"
import { scratchFolder } from "../../../../test-support/files.ts"
import type { Lines, Results } from "./FlowCluster.ts"

/** Its tables have the engine's form, so only those with one row for each key can be compared. */
export const runOnEngine = (pipeline: Pipeline.Any, inputs: Lines, config?: Config.Config): Promise<Results> =>
  Effect.gen(function* () {
    const plan = yield* Planner.preview(pipeline, config)
    const folder = scratchFolder()
    const fileOf = (id: string): string => join(folder, `${id}.jsonl`)
    const sources = Plan.sourcesOf(plan).map(({ names }) => names[0])
    for (const id of sources) writeFileSync(fileOf(id), inputs[id].map((line) => `${line}\n`).join(""))
    const files = [
      ...sources.map((id) => FileSource.layer(id, fileOf(id))),
      ...plan.outputs.map((id) => FileSink.layer(id, fileOf(id))),
    ]
    yield* Effect.provide(Engine.run(pipeline, config, { createTables: true }), files)
    const store = yield* Store.Store
    const tables: Record<string, Array<string>> = {}
    for (const path of yield* store.listTables) {
      const toJson = RowFormat.toJson(Option.getOrThrow(yield* store.tableSchema(path)))
      tables[path] = (yield* store.scan(path, { limit: 1_000_000 })).map((row) => toJson(row)).sort()
    }
    const linesOf = (id: string): Array<string> => readFileSync(fileOf(id), "utf8").split("\n").filter(Boolean).sort()
    return { outputs: Object.fromEntries(plan.outputs.map((id) => [id, linesOf(id)])), tables }
  }).pipe(
    Effect.provide(MemoryStore.layer),
    Effect.provideService(References.MinimumLogLevel, "Error"),
    Effect.runPromise,
  )
