// Runs the user's code under the simulator's clock and `Random`, and notes what it reads besides its input and state.
import type { Computation, Keyed, Pipeline } from "@weir/core"
import type { Batch, Plan } from "@weir/core/unstable"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import * as Scheduler from "effect/Scheduler"
import * as Scope from "effect/Scope"
import { START_MILLIS } from "../startTime.ts"
import type { EntryLog, Wait } from "./EntryLog.ts"
import type { Loop } from "./Loop.ts"
import { SeededRandom } from "./SeededRandom.ts"

const HANDLERS = ["onMessage", "onMessages", "onTimer", "onTimers", "onVisit", "onVisits"] as const

const HANDLER_WAIT_MILLIS = 2000
const LAYER_WAIT_MILLIS = 60_000

/**
 * Something that a handler has read. `eventTime` also stands for what follows from it, such as lateness. A
 * `clockWatermark` is one that follows the clock, as that of a stream which has ended does.
 */
export type Reading = "clock" | "random" | "eventTime" | "systemTime" | "clockWatermark"

const Current = Context.Reference<(Attempt & { readonly wait: Wait }) | undefined>("@weir/testing/Simulator/Attempt", {
  defaultValue: () => undefined,
})

/** Notes the use of a sorted state in the log of whichever attempt is running. */
export const watchedSlots = (table: Plan.Table, slots: Batch.SortedSlots): Batch.SortedSlots => ({
  schema: slots.schema,
  entriesOf: (key) => {
    const { entryLog, wait } = Fiber.getCurrent()!.getRef(Current)!
    return entryLog.watch(table, slots, key, wait)
  },
})

/** Tells `onRead` of each read of these properties. */
const watch = (target: object, names: ReadonlyArray<string>, onRead: (value: unknown) => void): void => {
  for (const name of names) {
    const own = Object.getOwnPropertyDescriptor(target, name)
    const get = (): unknown => {
      const value: unknown = own ? own.value : Reflect.get(Object.getPrototypeOf(target), name, target)
      onRead(value)
      return value
    }
    Object.defineProperty(target, name, { get, enumerable: own !== undefined })
  }
}

const watchWatermarks = (call: Batch.Call, readings: Set<Reading>): void => {
  watch(call, ["isLate"], () => readings.add("eventTime"))
  watch(call, ["epochSystemWatermarks"], () => readings.add("clock"))
  watch(call, ["epochInputEventWatermark", "epochEventWatermarks"], (value) => {
    const times = value instanceof Map ? [...value.values()] : [value]
    readings.add("eventTime")
    if (times.some((seconds) => seconds * 1000 >= START_MILLIS)) readings.add("clockWatermark")
  })
}

export interface Attempt {
  /** The seed of the handler's `Random`. */
  readonly label: string
  /** Gets what the handler reads. */
  readonly readings: Set<Reading>
  readonly entryLog: EntryLog
}

/** `hanging` has the labels of attempts that have waited in vain for a promise, so that none is waited for twice. */
export const runAttempt = (
  call: Batch.Call,
  { label, readings, entryLog }: Attempt,
  loop: Loop,
  hanging: Set<string>,
): Effect.Effect<unknown, unknown, unknown> => {
  const seeded = new SeededRandom(label)
  const random: Random.Random = {
    nextDoubleUnsafe: () => (readings.add("random"), seeded.nextDoubleUnsafe()),
    nextIntUnsafe: () => (readings.add("random"), seeded.nextIntUnsafe()),
  }
  const wait: Wait = (read, onEnd) => loop.outside(task, read, onEnd)
  const context = Context.make(Current, { label, readings, entryLog, wait }).pipe(
    Context.add(Random.Random, random),
    // A handler's own fibers then take turns in the same order in the replay.
    Context.add(Scheduler.PreventSchedulerYield, true),
  )
  const task = {
    waitMillis: hanging.has(label) ? 0 : HANDLER_WAIT_MILLIS,
    onTimeout: () => void hanging.add(label),
    onClockRead: () => void readings.add("clock"),
  }
  watchWatermarks(call, readings)
  const handler = Effect.suspend(() => call.start())
  return loop.host(task, Effect.provideContext(handler, context))
}

const watchInputs = (computation: Computation.Any): Computation.Any => {
  const watching =
    (handler: (input: any, settings: Computation.Settings) => unknown) =>
    (input: Keyed | ReadonlyArray<Keyed>, settings: Computation.Settings): unknown => {
      const { readings } = Fiber.getCurrent()!.getRef(Current)!
      for (const each of [input].flat()) {
        watch(each, ["eventTime", "eventMillis"], () => readings.add("eventTime"))
        watch(each, ["systemTime"], () => readings.add("systemTime"))
      }
      return handler(input, settings)
    }
  const handlers = HANDLERS.flatMap((name) => (computation[name] ? [[name, watching(computation[name])]] : []))
  return { ...computation, ...Object.fromEntries(handlers) }
}

const hostedLayer = <A, E, R>(layer: Layer.Layer<A, E, R>, loop: Loop): Layer.Layer<A, E, R> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const scope = yield* Effect.acquireRelease(Scope.make(), (opened, exit) =>
        loop.host({ waitMillis: LAYER_WAIT_MILLIS }, Scope.close(opened, exit)),
      )
      // It needs its own memo, or a layer that the caller has built too would outlive every crash.
      const build = Layer.buildWithMemoMap(layer, yield* Layer.makeMemoMap, scope)
      return yield* loop.host({ waitMillis: LAYER_WAIT_MILLIS }, build)
    }),
  )

/** The handlers of the result must be called through `runAttempt`. */
export const hosted = (pipeline: Pipeline.Any, loop: Loop): Pipeline.Pipeline<unknown> =>
  ({
    ...pipeline,
    computations: pipeline.computations.map(watchInputs),
    layer: hostedLayer(pipeline.layer, loop),
    resources: pipeline.resources.map((resource) => ({
      ...resource,
      layer: (settings) => hostedLayer(resource.layer(settings), loop),
    })),
  }) as Pipeline.Any as Pipeline.Pipeline<unknown>
