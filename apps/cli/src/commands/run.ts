import { resolve } from "node:path"
import { Parameters } from "@weir/core"
import { Engine, HandlerDefect, HandlerError, StoreError } from "@weir/runtime"
import { Planner } from "@weir/spec/unstable"
import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { withCommands } from "../changeAdvice.ts"
import { CommandError } from "../CommandError.ts"
import { type FileFlag, fileLayers, isFile, parseFileFlags, refuseClashes } from "../fileFlags.ts"
import { kafkaLayers } from "../kafkaLayers.ts"
import { LATE_ROWS_EXIT_CODE } from "../lateRows.ts"
import { describeThrown, loadConfig, loadPipeline } from "../loader/loadPipeline.ts"
import type { MonitorFlags } from "../monitor/Monitor.ts"
import { openMonitor } from "../monitor/openMonitor.ts"
import { kindOf } from "../urls/endpoints.ts"
import { ADOPTION_HINT, isPostgresUrl } from "../urls/postgresUrl.ts"
import type { ReadingFlags } from "../readingFlags.ts"
import { stopSignal } from "../process/signals.ts"
import { inboxLayer, tableLayer, webhookLayer } from "../serviceLayers.ts"
import { MEMORY, storeLayer } from "../stores.ts"
import { progressLine, summary } from "../summary.ts"
import { say, selfCommand, shellCommand, showStatus } from "../terminal.ts"

export interface Options extends ReadingFlags, MonitorFlags {
  readonly dir: string
  readonly spec: Option.Option<string>
  readonly store: string
  readonly createTables: boolean
  readonly isNew: boolean
  readonly leaveOpen: boolean
  readonly follow: boolean
  readonly share: boolean
  readonly standby: boolean

  readonly input: ReadonlyArray<string>
  readonly output: ReadonlyArray<string>
  readonly batchSize: Option.Option<number>
  readonly threads: Option.Option<number>
  readonly badRows: Option.Option<"stop" | "dead-letter">
  readonly futureLimit: Option.Option<string>
}

const MISSING_SERVICE = "Service not found"

/** Adds what only the command line knows: how to fix the error from here, and where a handler threw. */
const withAdvice = (error: unknown, { dir, spec, store }: Options): unknown => {
  if (error instanceof StoreError && error.reason === "NoSuchTable") {
    const specFlag = Option.isSome(spec) ? ["--spec", spec.value] : []
    const command = shellCommand(...selfCommand(), "table", "create", dir, ...specFlag, "--store", store)
    const adoption = isPostgresUrl(store) ? `\nFor the path //SCHEMA/NAME, either way ${ADOPTION_HINT}` : ""
    return new CommandError({
      message: `${error.message}\nAdd --create-tables to this command, or first run:\n  ${command}${adoption}`,
    })
  }
  if (error instanceof StoreError && error.reason === "Fenced") {
    return new CommandError({
      message: `${error.message}\nThis run has stopped. The newer one goes on from the last commit, so nothing is lost.`,
    })
  }
  if (error instanceof HandlerError && error.reason instanceof HandlerDefect) {
    const frames = describeThrown(error.reason.cause)
      .split("\n")
      .filter((line) => /^\s+at /.test(line))
    const advice = error.reason.message.includes(MISSING_SERVICE)
      ? ["Give the pipeline a layer for it: export default Pipeline.make(...).pipe(Pipeline.provide(layer))"]
      : []
    return new CommandError({ message: [error.message, ...frames, ...advice].join("\n") })
  }
  return error
}

/** Other threads need the command's loader too, since the pipeline may be TypeScript. */
const moduleFor = (dir: string): URL =>
  new URL(`../loader/threadPipeline.js?${new URLSearchParams({ dir: resolve(dir) })}`, import.meta.url)

const deadLetterAdvice = ({ dir, store }: Options): string =>
  store === MEMORY
    ? "to keep dead letters, give --store a file."
    : `see: ${shellCommand(...selfCommand(), "dead-letters", "list", dir, "--store", store)}`

const parseFutureLimit = (text: string): Effect.Effect<Duration.Duration, CommandError> =>
  Effect.mapError(
    Schema.decodeUnknownEffect(Parameters.Duration)(text),
    () =>
      new CommandError({ message: `--future-limit takes a duration such as 12h or 400d, not "${text}".`, exitCode: 2 }),
  )

const sinkLayer = (pipeline: string, flag: FileFlag): Effect.Effect<Layer.Layer<never>, CommandError> => {
  switch (kindOf(flag.file)) {
    case "Kafka topic":
      return kafkaLayers(pipeline, undefined, [], [flag])
    case "table":
      return tableLayer(flag)
    case "webhook":
      return webhookLayer(flag)
    default:
      return fileLayers([], [flag])
  }
}

export const runWith: (options: Options, more: Engine.Options) => Effect.Effect<void, unknown> = Effect.fnUntraced(
  function* (options, more) {
    const futureLimit = Option.isSome(options.futureLimit)
      ? yield* parseFutureLimit(options.futureLimit.value)
      : undefined
    if (options.share && options.standby) {
      const message = "Instances with --share take over from each other already, so it does not go with --standby."
      return yield* new CommandError({ message, exitCode: 2 })
    }
    const outputs = yield* parseFileFlags("output", options.output)
    const inputs = yield* parseFileFlags("input", options.input)
    yield* refuseClashes(inputs, outputs)
    const pipeline = yield* loadPipeline(options.dir)
    const config = yield* loadConfig(pipeline, options.dir, options.spec)
    // Opening the store creates its file, which a pipeline that cannot run should not leave behind.
    const plan = yield* Planner.preview(pipeline, config)
    const reading = { flags: options, follow: options.follow, plan }
    const files = yield* fileLayers(inputs.filter(isFile), [], reading)
    // The store knows a stream's sinks by their order, so that is the order of the flags.
    const sinks = yield* Effect.forEach(outputs, (flag) => sinkLayer(pipeline.name, flag))
    const inboxes = yield* Effect.forEach(
      inputs.filter(({ file }) => kindOf(file) === "inbox"),
      inboxLayer,
    )

    const topics = yield* kafkaLayers(pipeline.name, config, inputs, [])
    const monitor = yield* openMonitor(options, { pipeline: pipeline.name, config, plan, outputs })
    const stop = yield* stopSignal

    const started = performance.now()
    const seconds = (): number => (performance.now() - started) / 1000
    const report = yield* Engine.run(pipeline, config, {
      ...more,
      futureLimit,
      share: options.share,
      standby: options.standby,

      isNew: options.isNew,
      badRows: Option.getOrUndefined(Option.map(options.badRows, (given) => (given === "stop" ? given : "deadLetter"))),
      createTables: options.createTables || options.store === MEMORY,
      leaveOpen: options.leaveOpen || options.follow,
      batchSize: Option.getOrUndefined(options.batchSize),
      threads: Option.getOrUndefined(
        Option.map(options.threads, (count) => ({ count, module: moduleFor(options.dir) })),
      ),
      stop: Deferred.await(stop),
      onProgress: (progress) => showStatus(progressLine(progress, outputs, seconds())),
      onStatus: monitor.onStatus,
      onRole: monitor.onRole,
    }).pipe(
      monitor.watch,
      Effect.provide([storeLayer(options.store, true, Deferred.await(stop)), files, topics, ...inboxes, ...sinks]),
      withCommands(options),
      Effect.mapError((error) => withAdvice(error, options)),
    )
    yield* say(summary(report, outputs, seconds(), config !== undefined, deadLetterAdvice(options)))
    if (report.status === "stopped")
      return yield* new CommandError({ message: "", exitCode: yield* Deferred.await(stop) })
    if (report.lateRows.size > 0) return yield* new CommandError({ message: "", exitCode: LATE_ROWS_EXIT_CODE })
  },
  Effect.scoped,
)

export const run = (options: Options): Effect.Effect<void, unknown> => runWith(options, {})
