/** Makes the plan of a pipeline, and tells where the user wrote each part of it. */
import type { Pipeline } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { Config } from "../Config.ts"
import { isError } from "../internal/plan/Findings.ts"
import { fromConfig } from "../internal/plan/fromConfig.ts"
import { pathOf } from "../internal/plan/places.ts"
import * as Problem from "../Problem.ts"
import { SpecError } from "../SpecError.ts"

/** A plan, with what was noticed in making it. `E` is what the handlers fail with. */
export interface Planned<out E = unknown> {
  readonly plan: Plan.Plan<E>
  readonly warnings: ReadonlyArray<Problem.Problem>
  /** One warning for each setting that the engine does not honour, and can run without. */
  readonly ignored: ReadonlyArray<Problem.Problem>
}

/** Fails with all problems if any of them is an error. */
export const make = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config,
): Effect.Effect<Planned<E>, SpecError> =>
  Effect.suspend(() => {
    const { plan, problems, ignored } = fromConfig(pipeline, config)
    return problems.some(isError)
      ? Effect.fail(new SpecError({ problems }))
      : Effect.succeed({ plan, warnings: problems, ignored })
  })

/** The plan, for a caller that opens none of the pipeline's layers. Those may register states, so all count as registered. */
export const preview = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config,
): Effect.Effect<Plan.Plan<E>, SpecError> => {
  const states = pipeline.computations.flatMap((computation) => computation.states)
  return Effect.map(make({ ...pipeline, states }, config), ({ plan }) => plan)
}

/** A problem of the plan, at its place in the config. */
export const locate = (
  config: Config,
  { place, message }: Plan.Problem,
  severity: Problem.Problem["severity"] = "error",
): Problem.Problem => ({ ...Problem.error(config, pathOf(place), message), severity })
