// In a handler thread: opens the pipeline's code as the main thread has, and then makes the calls of jobs.
import type { MessagePort } from "node:worker_threads"
import { Pipeline } from "@weir/core"
import { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import type * as LogLevel from "effect/LogLevel"
import * as Record from "effect/Record"
import * as References from "effect/References"
import type * as Scope from "effect/Scope"
import { openCode } from "../run/openCode.ts"
import { packLogged } from "../threads/loggedValues.ts"
import type { Reply, Request, ThreadData } from "../threads/protocol.ts"
import { runJob } from "../threads/runJob.ts"

type SelfContained = Pipeline.Pipeline<unknown, never, unknown>

/** The run's own logger is in the main thread. */
const forwardingTo = (port: MessagePort): Logger.Logger<unknown, void> =>
  Logger.make(({ logLevel, message, cause, fiber, date }) => {
    const values = [...[message].flat(), ...(cause.reasons.length > 0 ? [Cause.pretty(cause)] : [])]
    port.postMessage({
      type: "log",
      level: logLevel as LogLevel.Severity,
      message: values.map(packLogged),
      annotations: Record.map(fiber.getRef(References.CurrentLogAnnotations), packLogged),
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
