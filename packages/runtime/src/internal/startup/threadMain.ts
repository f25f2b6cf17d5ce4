// What a `HandlerThread` runs: it opens the pipeline's code as the main thread has, and then makes the calls of jobs.
import { type MessagePort, workerData } from "node:worker_threads"
import { Pipeline } from "@weir/core"
import { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Formatter from "effect/Formatter"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import type * as LogLevel from "effect/LogLevel"
import * as References from "effect/References"
import type * as Scope from "effect/Scope"
import { openCode } from "../run/openCode.ts"
import type { Reply, Request, ThreadData } from "../threads/protocol.ts"
import { runJob } from "../threads/runJob.ts"

const [{ module, exportName, config, logLevel }, port] = workerData as [ThreadData, MessagePort]

const send = (reply: Reply): void => port.postMessage(reply)

/** The run's own logger is in the main thread. */
const forwarding = Logger.make(({ logLevel: level, message, cause, fiber }) => {
  const values = [...[message].flat(), ...(cause.reasons.length > 0 ? [Cause.pretty(cause)] : [])]
  const annotations = fiber.getRef(References.CurrentLogAnnotations)
  const shown = values.map((value) => (typeof value === "string" ? value : Formatter.format(value)))
  const named = Object.entries(annotations).map(([name, value]) => [name, String(value)])
  send({ type: "log", level: level as LogLevel.Severity, message: shown, annotations: Object.fromEntries(named) })
})

const serve = Effect.fnUntraced(function* (): Effect.fn.Return<void, unknown, Scope.Scope> {
  const exported = yield* Effect.promise((): Promise<Record<string, unknown>> => import(module))
  const pipeline = exported[exportName] as Pipeline.Pipeline<unknown, never, unknown>
  const context = yield* Layer.build(pipeline.layer)
  const registered = yield* Effect.provideContext(Pipeline.withProvidedStates(pipeline), context)
  const { plan } = yield* Planner.make(registered, config === undefined ? undefined : yield* Config.parse(config))
  const codes = yield* Effect.provideContext(
    openCode(plan, () => undefined),
    context,
  )
  const fork = yield* FiberSet.makeRuntime()
  send({ type: "ready" })
  yield* Effect.callback<void>((resume) => {
    port.on("message", (request: Request) => {
      if (request === "close") return resume(Effect.void)
      const { bindings, services } = codes.get(request.stepId)!
      const calls = runJob(
        request,
        plan.steps.find(({ id }) => id === request.stepId)!,
        bindings,
        send,
      )
      fork(Effect.provideContext(calls, Context.merge(context, services)) as Effect.Effect<void>)
    })
  })
})

await Effect.scoped(serve()).pipe(
  Effect.provide(Logger.layer([forwarding])),
  Effect.provideService(References.MinimumLogLevel, logLevel),
  Effect.runPromise,
)
// The pipeline's code may have left a timer or a socket open. In a thread, this ends only that thread.
process.exit()
