/** For test tools: hooks that change a run's plan, and stand around its handlers. */
import type { Pipeline } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import type { Config } from "@weir/spec"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StepCode, StepInterceptor } from "../internal/steps/HandlerRunner.ts"

export type { StepCode, StepInterceptor }

/** Called once as a run starts. It gives the hooks for each step that has code. */
export type Interceptor = (run: {
  readonly pipeline: Pipeline.Any
  readonly config: Config.Config | undefined
  readonly plan: Plan.Plan
}) => Effect.Effect<(step: Plan.Step, code: StepCode) => StepInterceptor | undefined, never, Scope.Scope>

export const Interceptor: Context.Reference<Interceptor> = Context.Reference<Interceptor>("@weir/runtime/Interceptor", {
  defaultValue: () => () => Effect.succeed(() => undefined),
})

/** Changes the plan before a run starts, such as its batch sizes. */
export type Tuner = <E>(plan: Plan.Plan<E>) => Plan.Plan<E>

export const Tuner: Context.Reference<Tuner> = Context.Reference<Tuner>("@weir/runtime/Tuner", {
  defaultValue: () => (plan) => plan,
})
