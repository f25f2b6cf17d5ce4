import { TableSchema } from "@weir/core"
import { Engine } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import { loadConfig, loadPipeline } from "../loader/loadPipeline.ts"
import { storeLayer } from "../stores.ts"
import { say } from "../terminal.ts"

const describe = ({ path, exists, added }: Engine.Migration, dryRun: boolean): string => {
  if (!exists) return `${path} does not exist yet. "weir table create" makes it.`
  if (added.length === 0) return `${path} is up to date.`
  return `${dryRun ? "Would add" : "Added"} ${TableSchema.format(TableSchema.make(added))} to ${path}.`
}

export const migrate: (options: {
  readonly dir: string
  readonly spec: Option.Option<string>
  readonly store: string
  readonly dryRun: boolean
}) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* ({ dir, spec, store, dryRun }) {
  const pipeline = yield* loadPipeline(dir)
  const config = yield* loadConfig(pipeline, dir, spec)
  const migrations = yield* Engine.migrateTables(pipeline, config, { dryRun }).pipe(
    Effect.provide(storeLayer(store, false)),
    Effect.tapErrorTag("SpecError", () => say("No table was changed. A migration can only add value columns.")),
  )
  if (migrations.length === 0) yield* say("The pipeline declares no tables.")
  for (const migration of migrations) yield* say(describe(migration, dryRun))
})
