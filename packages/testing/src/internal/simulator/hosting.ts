// Puts the user's code under the simulator's clock, and gives each input a `Random` of its own.
import type { Computation, Keyed, Pipeline } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type { Interceptor } from "@weir/runtime/unstable"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import * as Scheduler from "effect/Scheduler"
import * as Scope from "effect/Scope"
import { Dice } from "./Dice.ts"
import type { Loop } from "./Loop.ts"

const HANDLERS = ["onMessage", "onMessages", "onTimer", "onTimers", "onVisit", "onVisits"] as const

const HANDLER_PATIENCE_MILLIS = 2000
const LAYER_PATIENCE_MILLIS = 60_000

interface Luck {
  readonly label: string
  readonly dice: Dice
}

/** By the id of each input of the batch. A retry goes on with the same dice, and so may fare better. */
const BatchLuck = Context.Reference<ReadonlyMap<string, Luck>>("@weir/testing/Simulator/BatchLuck", {
  defaultValue: () => new Map(),
})

export const inputsOf = ({ messages, timers, visits = [] }: Omit<Batch.Request, "states">): Array<Batch.Input> => [
  ...messages,
  ...timers,
  ...visits,
]

/** Runs one batch. `labels` seed its inputs, in the order of `inputsOf`. */
export const runBatch = (
  process: Interceptor.Process,
  request: Batch.Request,
  labels: ReadonlyArray<string>,
): Effect.Effect<Batch.Response<unknown>> => {
  const luck = inputsOf(request).map(({ id }, at) => [id, { label: labels[at], dice: new Dice(labels[at]) }] as const)
  const context = Context.make(BatchLuck, new Map(luck)).pipe(
    Context.add(Random.Random, new Dice(`retries of ${labels[0]}`)),
    // Concurrent calls then take turns in the same order in the replay.
    Context.add(Scheduler.PreventSchedulerYield, true),
  )
  return Effect.provideContext(process(request), context)
}

/** `hanging` has the labels of inputs whose handlers have waited in vain, so that none is waited for twice. */
const hostedComputation = (computation: Computation.Any, loop: Loop, hanging: Set<string>): Computation.Any => {
  const host =
    (handler: (input: any, settings: Computation.Settings) => unknown) =>
    (input: Keyed | ReadonlyArray<Keyed>, settings: Computation.Settings): unknown => {
      const call = handler(input, settings)
      if (!Effect.isEffect(call)) return call
      return Effect.withFiber((fiber) => {
        const { label, dice } = fiber.getRef(BatchLuck).get((Array.isArray(input) ? input[0] : input).id)!
        const patience = hanging.has(label) ? 0 : HANDLER_PATIENCE_MILLIS
        const guest = { patience, onGivenUp: () => void hanging.add(label) }
        return loop.host(guest, Effect.provideService(call, Random.Random, dice))
      })
    }
  const handlers = HANDLERS.flatMap((name) => (computation[name] ? [[name, host(computation[name])]] : []))
  return { ...computation, ...Object.fromEntries(handlers) }
}

const hostedLayer = <A, E, R>(layer: Layer.Layer<A, E, R>, loop: Loop): Layer.Layer<A, E, R> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const scope = yield* Effect.acquireRelease(Scope.make(), (opened, exit) =>
        loop.host({ patience: LAYER_PATIENCE_MILLIS }, Scope.close(opened, exit)),
      )
      // Its own memo, or a layer that the caller has built too would outlive every crash.
      const build = Layer.buildWithMemoMap(layer, yield* Layer.makeMemoMap, scope)
      return yield* loop.host({ patience: LAYER_PATIENCE_MILLIS }, build)
    }),
  )

export const hosted = (pipeline: Pipeline.Any, loop: Loop, hanging: Set<string>): Pipeline.Pipeline<unknown> =>
  ({
    ...pipeline,
    computations: pipeline.computations.map((computation) => hostedComputation(computation, loop, hanging)),
    layer: hostedLayer(pipeline.layer, loop),
    resources: pipeline.resources.map((resource) => ({
      ...resource,
      layer: (settings) => hostedLayer(resource.layer(settings), loop),
    })),
  }) as Pipeline.Any as Pipeline.Pipeline<unknown>
