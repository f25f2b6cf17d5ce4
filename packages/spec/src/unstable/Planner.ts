/** Makes the plan of a pipeline, and tells where the user wrote each part of it. */
import type { Pipeline } from "@weir/core"
import { CodePlan, type Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { Config } from "../Config.ts"
import { checkForCluster } from "../internal/cluster/code.ts"
import { byPosition, isError } from "../internal/plan/Findings.ts"
import { fromConfig } from "../internal/plan/fromConfig.ts"
import { pathOf } from "../internal/plan/places.ts"
import type * as Problem from "../Problem.ts"
import * as Problems from "./Problems.ts"
import { SpecError } from "../SpecError.ts"

/** A plan, with what was noticed in making it. `E` is what the handlers fail with. */
export interface Planned<out E = unknown> {
  readonly plan: Plan.Plan<E>
  readonly warnings: ReadonlyArray<Problem.Problem>
  /** One warning for each setting that the engine does not honour, and can run without. */
  readonly ignored: ReadonlyArray<Problem.Problem>
}

/** Without a config, the code must declare the whole pipeline. Fails with all problems if any of them is an error. */
export const make = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config | undefined,
): Effect.Effect<Planned<E>, SpecError> =>
  Effect.suspend((): Effect.Effect<Planned<E>, SpecError> => {
    if (config === undefined) {
      return Effect.mapBoth(Effect.fromResult(CodePlan.make(pipeline)), {
        onFailure: (error) => toSpecError(undefined, error),
        onSuccess: (plan) => ({ plan, warnings: [], ignored: [] }),
      })
    }
    const { plan, problems, ignored } = fromConfig(pipeline, config)
    return problems.some(isError)
      ? Effect.fail(new SpecError({ problems }))
      : Effect.succeed({ plan, warnings: problems, ignored })
  })

/** Every problem that `make` would find, and every setting that the engine does not honour. */
export const check = (pipeline: Pipeline.Any, config: Config): ReadonlyArray<Problem.Problem> => {
  const { problems, ignored } = fromConfig(pipeline, config)
  return [...problems, ...ignored].sort(byPosition)
}

/**
 * The plan, for a caller that opens none of the pipeline's layers. Those may register states, so all count as
 * registered.
 */
export const preview = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config | undefined,
): Effect.Effect<Plan.Plan<E>, SpecError> => {
  const states = pipeline.computations.flatMap((computation) => computation.states)
  return Effect.map(make({ ...pipeline, states }, config), ({ plan }) => plan)
}

/** The steps as a cluster runs them, of a config that `Cluster.complete` accepts. */
export const clusterSteps = (pipeline: Pipeline.Any, config: Config): ReadonlyArray<Plan.Step> =>
  checkForCluster(pipeline, config).steps

/** A problem of the plan, at its place in the config if there is one. */
export const locate = (
  config: Config | undefined,
  { place, message }: Plan.Problem,
  severity: Problem.Problem["severity"] = "error",
): Problem.Problem => {
  const path = pathOf(place)
  return config === undefined
    ? { severity, message, path, file: undefined, line: 0, column: 0 }
    : { ...Problems.error(config, path, message), severity }
}

/** The error that a user sees for a plan that cannot run. */
export const toSpecError = (config: Config | undefined, { problems }: Pick<Plan.PlanError, "problems">): SpecError =>
  new SpecError({ problems: problems.map((problem) => locate(config, problem)) })
