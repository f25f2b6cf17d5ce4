/** For test tools: hooks that change a run's plan, and what it calls for each batch. */
import type { Pipeline } from "@weir/core"
import type { Batch, Plan } from "@weir/core/unstable"
import type { Config } from "@weir/spec"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** A batch function that has its services already. */
export type Process = Batch.Process<unknown, never>

/** Called once as a run starts. It gives what the engine calls in place of a step's own batch function. */
export type Interceptor = (run: {
  readonly pipeline: Pipeline.Any
  readonly config: Config.Config | undefined
  readonly plan: Plan.Plan
}) => Effect.Effect<(step: Plan.Step, own: Process) => Process, never, Scope.Scope>

export const Interceptor: Context.Reference<Interceptor> = Context.Reference<Interceptor>("@weir/runtime/Interceptor", {
  defaultValue: () => () => Effect.succeed((_, own) => own),
})

/** Changes the plan before a run starts, such as its batch sizes. */
export type Tuner = <E>(plan: Plan.Plan<E>) => Plan.Plan<E>

export const Tuner: Context.Reference<Tuner> = Context.Reference<Tuner>("@weir/runtime/Tuner", {
  defaultValue: () => (plan) => plan,
})
