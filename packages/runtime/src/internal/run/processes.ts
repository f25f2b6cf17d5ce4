import { type Pipeline, Resource } from "@weir/core"
import { Batch } from "@weir/core/unstable"
import type { Plan } from "@weir/spec"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { Interceptor, type Process } from "../../unstable/Interceptor.ts"

/** Opens the resources, and gives each computation's batch function by its id. A passthrough has none. */
export const openProcesses = Effect.fnUntraced(function* <E, LayerE>(
  pipeline: Pipeline.Pipeline<E, unknown, LayerE>,
  plan: Plan.Plan<E>,
): Effect.fn.Return<ReadonlyMap<string, Batch.Process<E, never>>, LayerE, Scope.Scope> {
  const opened = new Map<string, Context.Context<never>>()
  const servicesOf = (ids: ReadonlyArray<string>): Context.Context<never> =>
    Context.mergeAll(...ids.flatMap((id) => opened.get(id) ?? []))
  // The plan has checked all that `open` and `prepare` could refuse, and the run provides the other services.
  for (const resource of plan.resources) {
    const dependencies = servicesOf(resource.dependencies)
    const open = Resource.open(resource.code, resource) as Effect.Effect<Context.Context<never>, LayerE, Scope.Scope>
    opened.set(resource.id, Context.merge(dependencies, yield* Effect.provideContext(open, dependencies)))
  }
  const intercept = yield* (yield* Interceptor)({ pipeline, plan })
  const processes = new Map<string, Process>()
  for (const step of plan.steps) {
    if (step.code === undefined) continue
    const process = Result.getOrThrow(Batch.prepare(step.code, step.setup)) as Process
    const services = servicesOf(Object.keys(step.spec.required_resource_ids))
    processes.set(
      step.id,
      intercept(step, (request) => Effect.provideContext(process(request), services)),
    )
  }
  return processes as Map<string, Batch.Process<E, never>>
})
