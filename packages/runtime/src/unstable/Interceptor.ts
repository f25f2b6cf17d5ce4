/** For test tools: stands between the engine and each computation's batch function. */
import type { Pipeline } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type { Plan } from "@weir/spec"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** A batch function that has its services already. */
export type Process = Batch.Process<unknown, never>

/** Called once as a run starts. It gives what the engine calls in place of a step's own batch function. */
export type Interceptor = (run: {
  readonly pipeline: Pipeline.Any
  readonly plan: Plan.Plan
}) => Effect.Effect<(step: Plan.Step, own: Process) => Process, never, Scope.Scope>

export const Interceptor: Context.Reference<Interceptor> = Context.Reference<Interceptor>("@weir/runtime/Interceptor", {
  defaultValue: () => () => Effect.succeed((_, own) => own),
})
