import { Resource } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import type { StepCode, StepInterceptor } from "../steps/HandlerRunner.ts"

/** Opens the resources, and gives the code of each step that has any. */
export const openCode = Effect.fnUntraced(function* <LayerE>(
  plan: Plan.Plan,
  intercept: (step: Plan.Step, code: StepCode) => StepInterceptor | undefined,
): Effect.fn.Return<ReadonlyMap<string, StepCode>, LayerE, Scope.Scope> {
  const opened = new Map<string, Context.Context<never>>()
  const servicesOf = (ids: ReadonlyArray<string>): Context.Context<never> =>
    Context.mergeAll(...ids.flatMap((id) => opened.get(id) ?? []))
  // The plan has checked all that `open` and `bind` could refuse, and the run provides the other services.
  for (const resource of plan.resources) {
    const dependencies = servicesOf(resource.dependencies)
    const open = Resource.open(resource.code, resource) as Effect.Effect<Context.Context<never>, LayerE, Scope.Scope>
    opened.set(resource.id, Context.merge(dependencies, yield* Effect.provideContext(open, dependencies)))
  }
  const codes = new Map<string, StepCode>()
  for (const step of plan.steps) {
    if (step.code === undefined) continue
    const bindings = Result.getOrThrow(Batch.bind(step.code, Plan.setupOf(step)))
    const code = { bindings, services: servicesOf(step.resourceIds), interceptor: undefined }
    codes.set(step.id, { ...code, interceptor: intercept(step, code) })
  }
  return codes
})
