import type { Pipeline } from "@weir/core"
import { type Config, Plan, type SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import { Store } from "../../Store.ts"
import { placeTables } from "../state/tables.ts"

/** The plan, for what looks at a store and runs no handler. */
export const planTables: (
  pipeline: Pipeline.Any,
  config: Config.Config,
) => Effect.Effect<Plan.Plan, SpecError | StoreError, Store> = Effect.fnUntraced(function* (pipeline, config) {
  // Tables do not depend on registration, and finding out about it would mean opening the pipeline's layers.
  const states = pipeline.computations.flatMap((computation) => computation.states)
  return yield* placeTables(yield* Store, yield* Plan.make({ ...pipeline, states }, config))
})
