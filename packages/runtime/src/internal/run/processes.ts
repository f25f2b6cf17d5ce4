import { Resource } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"

type Process = Batch.Process<unknown, never>

/** Opens the resources, and gives each computation's batch function by its id. A passthrough has none. */
export const openProcesses = Effect.fnUntraced(function* <E, LayerE>(
  plan: Plan.Plan<E>,
  intercept: (step: Plan.Step, own: Process) => Process,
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
  const processes = new Map<string, Process>()
  for (const step of plan.steps) {
    if (step.code === undefined) continue
    const process = Result.getOrThrow(Batch.prepare(step.code, Plan.setupOf(step))) as Process
    const services = servicesOf(step.resourceIds)
    processes.set(
      step.id,
      intercept(step, (request) => Effect.provideContext(process(request), services)),
    )
  }
  return processes as Map<string, Batch.Process<E, never>>
})
