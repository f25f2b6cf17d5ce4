/** Completes a config from the pipeline's code, once the two have been checked as Weir's engine checks them. */
import type { Pipeline } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Config from "./Config.ts"
import { completeDocument } from "./internal/plan/complete.ts"
import type { SpecError } from "./SpecError.ts"
import * as Planner from "./unstable/Planner.ts"

/**
 * The config with what only the code knows written in: the streams' schemas, and the `descriptor_layout` of each
 * registered protobuf state. What the file says already stays as it is.
 */
export const complete = (pipeline: Pipeline.Any, config: Config.Config): Effect.Effect<Config.Config, SpecError> =>
  Effect.flatMap(Planner.make(pipeline, config), ({ plan }) =>
    Config.parse(Yson.toBinary(completeDocument(pipeline, config, plan.steps))),
  )
