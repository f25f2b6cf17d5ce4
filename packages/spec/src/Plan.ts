/** Checks a pipeline's code against its config, as Weir's engine does before the first message. */
import type { Pipeline } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Config from "./Config.ts"
import { completeDocument } from "./internal/plan/complete.ts"
import { byPosition } from "./internal/plan/Findings.ts"
import { fromConfig } from "./internal/plan/fromConfig.ts"
import type { Problem } from "./Problem.ts"
import type { SpecError } from "./SpecError.ts"
import * as Planner from "./unstable/Planner.ts"

/** Every problem that the engine would find, and every setting that it does not honour. */
export const check = (pipeline: Pipeline.Any, config: Config.Config): ReadonlyArray<Problem> => {
  const { problems, ignored } = fromConfig(pipeline, config)
  return [...problems, ...ignored].sort(byPosition)
}

/**
 * The config with what only the code knows written in: the streams' schemas, and the `descriptor_layout` of each
 * registered protobuf state. What the file says already stays as it is.
 */
export const complete = (pipeline: Pipeline.Any, config: Config.Config): Effect.Effect<Config.Config, SpecError> =>
  Effect.flatMap(Planner.make(pipeline, config), ({ plan }) =>
    Config.parse(Yson.toBinary(completeDocument(pipeline, config, plan.steps))),
  )
