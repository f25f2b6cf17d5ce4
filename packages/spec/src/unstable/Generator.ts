/** Generates the Flow config of a pipeline that is declared in code. */
import { IllegalArgument } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Config from "../Config.ts"
import { clusterPlan } from "../internal/generate/clusterPlan.ts"
import { documentOf, type Queues } from "../internal/generate/document.ts"
import { limitsOf } from "../internal/generate/limits.ts"
import type { SpecError } from "../SpecError.ts"
import * as Planner from "./Planner.ts"

export type { Queues }

const NO_QUEUES: Queues = { inputs: new Map(), outputs: new Map(), consumer: undefined, producer: undefined }

/** What a cluster cannot run as Weir's engine does. Each problem names its step. */
export const limits = (plan: Plan.Plan): Array<Plan.Problem> =>
  plan.steps.flatMap((step) =>
    limitsOf(plan, step).map((reason) => ({
      place: { part: "step", stepId: step.id },
      message: `A cluster cannot run "${step.id}": ${reason}`,
    })),
  )

const configOf = (plan: Plan.Plan, queues: Queues): Effect.Effect<Config.Config, SpecError> =>
  Effect.suspend(() => {
    try {
      return Config.parse(Yson.toBinary(documentOf(plan, queues)))
    } catch (error) {
      if (!(error instanceof IllegalArgument)) throw error
      const message = `No Flow config can describe the pipeline: ${error.message}.`
      return Effect.fail(Planner.toSpecError(undefined, { problems: [{ place: { part: "pipeline" }, message }] }))
    }
  })

/** The streams that need a queue on a cluster: the plan's outputs, and those for dead letters. */
export const outputs = (plan: Plan.Plan): ReadonlyArray<string> => clusterPlan(plan).outputs

/** The config, whether or not a cluster could run it. A source with no queue gets no parameters. */
export const draft = (plan: Plan.Plan, queues: Queues = NO_QUEUES): Effect.Effect<Config.Config, SpecError> =>
  configOf(clusterPlan(plan), queues)

const withoutTiming = (step: Plan.Step): Plan.Step =>
  step.source && (step.source.latenessMillis === Infinity || (step.eventTime && "read" in step.eventTime))
    ? { ...step, eventTime: undefined, source: { ...step.source, latenessMillis: 0 } }
    : step

/** As `draft`, for drawing the pipeline. It leaves out what only a cluster needs, and timing that no config has. */
export const outline = (plan: Plan.Plan): Effect.Effect<Config.Config, SpecError> =>
  configOf({ ...plan, steps: plan.steps.map(withoutTiming) }, NO_QUEUES)

/** The config for a cluster. Fails with the plan's `limits` if it has any. */
export const generate = (plan: Plan.Plan, queues?: Queues): Effect.Effect<Config.Config, SpecError> => {
  const problems = limits(plan)
  return problems.length > 0 ? Effect.fail(Planner.toSpecError(undefined, { problems })) : draft(plan, queues)
}
