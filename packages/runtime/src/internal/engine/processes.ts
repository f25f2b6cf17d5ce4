import { Batch, type Pipeline } from "@weir/core"
import type { Plan } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { Interceptor, type Process } from "../../Interceptor.ts"

/** By computation, its batch function. A passthrough has none. */
export const openProcesses = Effect.fnUntraced(function* <E>(
  pipeline: Pipeline.Any,
  plan: Plan.Plan<E>,
): Effect.fn.Return<ReadonlyMap<string, Batch.Process<E, never>>, never, Scope.Scope> {
  const intercept = yield* (yield* Interceptor)({ pipeline, plan })
  const processes = new Map<string, Process>()
  for (const step of plan.steps) {
    if (step.code === undefined) continue
    // The plan has checked all that `prepare` could refuse, and the run provides the handlers' services.
    processes.set(step.id, intercept(step, Result.getOrThrow(Batch.prepare(step.code, step.setup)) as Process))
  }
  return processes as Map<string, Batch.Process<E, never>>
})
