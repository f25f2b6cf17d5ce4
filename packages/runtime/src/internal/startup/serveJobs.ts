// In a handler thread: opens the pipeline's code as the main thread has, and then makes the calls of jobs.
import type { MessagePort } from "node:worker_threads"
import { Pipeline } from "@weir/core"
import { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Formatter from "effect/Formatter"
import * as Inspectable from "effect/Inspectable"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import type * as LogLevel from "effect/LogLevel"
import * as Record from "effect/Record"
import * as References from "effect/References"
import type * as Scope from "effect/Scope"
import { openCode } from "../run/openCode.ts"
import type { Reply, Request, ThreadData } from "../threads/protocol.ts"
import { runJob } from "../threads/runJob.ts"

type SelfContained = Pipeline.Pipeline<unknown, never, unknown>

/** Cloning alone would lose what an instance shows through `toJSON`, and an error's own fields. */
const dataOf = (value: unknown): unknown => {
  const json = Inspectable.toJson(value)
  if (Array.isArray(json)) return json.map(dataOf)
  if (json instanceof Set) return new Set([...json].map(dataOf))
  if (json instanceof Map) return new Map([...json].map(([key, each]) => [dataOf(key), dataOf(each)]))
  if (json instanceof Error) {
    const fields = ["name", ...Object.getOwnPropertyNames(json)].map((name) => [name, dataOf(Reflect.get(json, name))])
    return Object.fromEntries(fields)
  }
  const isRecord = Object.prototype.toString.call(json) === "[object Object]"
  return isRecord ? Record.map(json as Record<string, unknown>, dataOf) : json
}

/** A logged value goes to the main thread as plain data, or as text if it has a function, a symbol or a cycle. */
const sendable = (value: unknown): unknown => {
  try {
    return structuredClone(dataOf(value))
  } catch {
    return Formatter.format(value)
  }
}

/** The run's own logger is in the main thread. */
const forwardingTo = (port: MessagePort): Logger.Logger<unknown, void> =>
  Logger.make(({ logLevel, message, cause, fiber, date }) => {
    const values = [...[message].flat(), ...(cause.reasons.length > 0 ? [Cause.pretty(cause)] : [])]
    const annotations = Object.entries(fiber.getRef(References.CurrentLogAnnotations))
    port.postMessage({
      type: "log",
      level: logLevel as LogLevel.Severity,
      message: values.map(sendable),
      annotations: Object.fromEntries(annotations.map(([name, value]) => [name, sendable(value)])),
      spans: fiber.getRef(References.CurrentLogSpans).map(([label, start]) => [label, date.getTime() - start]),
    } satisfies Reply)
  })

const serve = Effect.fnUntraced(function* (
  pipeline: SelfContained,
  { config }: ThreadData,
  port: MessagePort,
): Effect.fn.Return<void, unknown, Scope.Scope> {
  const context = yield* Layer.build(pipeline.layer)
  const registered = yield* Effect.provideContext(Pipeline.withProvidedStates(pipeline), context)
  const { plan } = yield* Planner.make(registered, config === undefined ? undefined : yield* Config.parse(config))
  const opening = openCode(plan, () => undefined)
  const codes = yield* Effect.provideContext(opening, context)
  const jobs = yield* FiberSet.make()
  const fork = yield* FiberSet.runtime(jobs)()
  const send = (reply: Reply): void => port.postMessage(reply)
  send({ type: "ready" })
  yield* Effect.callback<void>((resume) => {
    port.on("message", (request: Request) => {
      if (request === "close") return resume(FiberSet.awaitEmpty(jobs))
      const step = plan.steps.find(({ id }) => id === request.stepId)!
      const { bindings, services } = codes.get(step.id)!
      const calls = runJob(request, step, bindings, send)
      fork(Effect.provideContext(calls, Context.merge(context, services)) as Effect.Effect<void>)
    })
  })
})

/** Resolves once the main thread has asked it to close, and the pipeline's layers are closed. */
export const serveJobs = (pipeline: SelfContained, data: ThreadData, port: MessagePort): Promise<void> =>
  Effect.scoped(serve(pipeline, data, port)).pipe(
    Effect.provide(Logger.layer([forwardingTo(port)])),
    Effect.provideService(References.MinimumLogLevel, data.logLevel),
    Effect.runPromise,
  )
