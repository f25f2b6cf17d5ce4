/** A pipeline as a Flow cluster runs it, where `Plan` is about Weir's engine. Each can do things that the other cannot. */
import type { Pipeline } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Config from "./Config.ts"
import { checkForCluster } from "./internal/cluster/code.ts"
import { reportEngineOnly } from "./internal/cluster/engineOnly.ts"
import { withRootAttributes } from "./internal/document.ts"
import { keepingAttributes } from "./internal/paths.ts"
import { completeDocument } from "./internal/plan/complete.ts"
import { findings, isError } from "./internal/plan/Findings.ts"
import type { Problem } from "./Problem.ts"
import { SpecError } from "./SpecError.ts"

/** What works in Weir's engine and not on a cluster. */
export const warnings = (config: Config.Config, pipeline?: Pipeline.Any): ReadonlyArray<Problem> => {
  const problems: Array<Problem> = []
  reportEngineOnly(config.value, pipeline, findings(config, problems))
  return problems
}

/** As `Plan.complete`, but it accepts what only a cluster can run, such as computations in C++. */
export const complete = (
  pipeline: Pipeline.Any,
  config: Config.Config,
): Effect.Effect<{ readonly config: Config.Config; readonly warnings: ReadonlyArray<Problem> }, SpecError> =>
  Effect.suspend(() => {
    const { steps, problems: found } = checkForCluster(pipeline, config)
    const problems = [...found, ...warnings(config, pipeline)]
    if (problems.some(isError)) return Effect.fail(new SpecError({ problems }))
    const document = completeDocument(pipeline, config, steps)
    const bytes = Yson.toBinary(keepingAttributes(withRootAttributes(config.document), document))
    return Effect.map(Config.parse(bytes), (completed) => ({ config: completed, warnings: problems }))
  })
