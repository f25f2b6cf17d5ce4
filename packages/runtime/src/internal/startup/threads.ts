// Starts the threads of the `threads` option.
import { resolve } from "node:path"
import { pathToFileURL } from "node:url"
import type { Pipeline } from "@weir/core"
import { Config, type SpecError } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Effect from "effect/Effect"
import * as References from "effect/References"
import type * as Scope from "effect/Scope"
import { HandlerThread } from "../threads/HandlerThread.ts"
import type { Threads } from "./model.ts"

const MAX_THREADS = 256

const problem = (message: string): SpecError =>
  Planner.toSpecError(undefined, { problems: [{ place: { part: "pipeline" }, message }] })

/** Gives one thread fewer than `count`, since the main thread makes calls too. */
export const openThreads = Effect.fnUntraced(function* (
  pipeline: Pipeline.Any,
  config: Config.Config | undefined,
  threads: Threads | undefined,
): Effect.fn.Return<ReadonlyArray<HandlerThread>, SpecError, Scope.Scope> {
  if (threads === undefined || threads.count === 1) return []
  const { count } = threads
  if (!Number.isInteger(count) || count < 1 || count > MAX_THREADS)
    return yield* problem(`The \`threads\` option takes a count from 1 to ${MAX_THREADS}, not ${count}.`)
  const module = String(threads.module)
  const advice = "Give the URL of a module that exports the pipeline, and does not run it."
  if (module === pathToFileURL(resolve(process.argv[1] ?? "")).href)
    return yield* problem(`Each thread imports ${module}, which is the main program. ${advice}`)
  const exported = yield* Effect.tryPromise({
    try: (): Promise<Record<string, unknown>> => import(module),
    catch: (error) => problem(`The module for the threads cannot be imported: ${String(error)}. ${advice}`),
  })
  // A pipeline that only looks the same could give other results there, as one with other layers would.
  const exportName = Object.keys(exported).find((name) => exported[name] === pipeline)
  if (exportName === undefined) {
    const message = `${module} does not export the very pipeline that is run, with all its layers, so other threads cannot get it.`
    return yield* problem(message)
  }
  const data = {
    module,
    exportName,
    config: config && Config.toYson(config),
    logLevel: yield* References.MinimumLogLevel,
  }
  const open = Effect.mapError(HandlerThread.open(data), (reason) =>
    problem(`The pipeline cannot start in another thread, where its module and its layers are opened again: ${reason}`),
  )
  return yield* Effect.replicateEffect(open, count - 1, { concurrency: "unbounded" })
})
