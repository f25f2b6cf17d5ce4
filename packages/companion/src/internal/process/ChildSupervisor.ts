import cluster, { type Worker } from "node:cluster"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import * as Predicate from "effect/Predicate"
import { CompanionError } from "../../CompanionError.ts"
import { ASK_METRICS, CHILD_VARIABLE, type ChildSettings, type Report } from "./channel.ts"
import { withProcessLabel, type Snapshots } from "./monitoring.ts"

const MAX_FAILED_STARTS = 4
const FIRST_PAUSE_MILLIS = 100
const STOP_TIMEOUT = "5 seconds"
const METRICS_TIMEOUT = "1 second"

const restarts = Metric.counter("weir_companion_restarts_total", {
  description: "Processes that ended and were replaced",
  incremental: true,
})

interface Ending {
  readonly hasServed: boolean
  readonly message: string
}

const stop = (child: Worker): Effect.Effect<void> => {
  const signal = (name: NodeJS.Signals): Effect.Effect<void> =>
    Effect.callback((resume) => {
      if (child.process.pid === undefined || child.isDead()) return resume(Effect.void)
      child.once("exit", () => resume(Effect.void)).process.kill(name)
    })
  return Effect.andThen(Effect.timeoutOption(signal("SIGTERM"), STOP_TIMEOUT), signal("SIGKILL"))
}

/**
 * node:cluster keeps its copy of a connection until the child confirms it, so one that was handed to a dying child
 * would stay open for ever with nobody to answer. A child is handed one at a time.
 */
const closeLastHandoffOnExit = ({ process: child }: Worker): void => {
  const send = child.send.bind(child) as (...args: Array<unknown>) => boolean
  let last: { close(): void } | undefined
  child.send = (...args: Array<unknown>): boolean => {
    if (Predicate.hasProperty(args[1], "close")) last = args[1] as typeof last
    return send(...args)
  }
  child.once("exit", () => last?.close())
}

/** Runs one child process, and starts another whenever it ends. */
export class ChildSupervisor {
  /** Completes when its first child serves. */
  readonly serving: Deferred.Deferred<void> = Deferred.makeUnsafe()
  readonly #index: number
  readonly #settings: ChildSettings
  #servingChild: Worker | undefined
  #snapshots: Snapshots = []
  #metricsReply: Deferred.Deferred<void> | undefined

  constructor(index: number, settings: ChildSettings) {
    this.#index = index
    this.#settings = settings
  }

  /** Fails when several children in a row have failed to start serving. */
  keepRunning(): Effect.Effect<never, CompanionError> {
    let failedStarts = 0
    const pauseAfter = ({ hasServed, message }: Ending): Effect.Effect<void, CompanionError> => {
      failedStarts = hasServed ? 0 : failedStarts + 1
      if (failedStarts === MAX_FAILED_STARTS) return Effect.fail(new CompanionError({ message }))
      return Effect.logWarning(`${message.split("\n")[0]} Starting another process.`).pipe(
        Effect.andThen(Metric.update(restarts, 1)),
        Effect.andThen(Effect.sleep(FIRST_PAUSE_MILLIS * 2 ** failedStarts)),
      )
    }
    const fork = Effect.sync(() => cluster.fork({ [CHILD_VARIABLE]: JSON.stringify(this.#settings) }))
    return Effect.acquireUseRelease(fork, (child) => this.#watch(child), stop).pipe(
      Effect.flatMap(pauseAfter),
      Effect.forever,
    )
  }

  /** Returns the last known metrics of a child that is too busy to answer. */
  metrics(): Effect.Effect<Snapshots> {
    return Effect.suspend(() => {
      if (this.#servingChild === undefined) return Effect.void
      if (this.#metricsReply === undefined) this.#servingChild.send(ASK_METRICS, () => {})
      this.#metricsReply ??= Deferred.makeUnsafe()
      return Effect.asVoid(Effect.timeoutOption(Deferred.await(this.#metricsReply), METRICS_TIMEOUT))
    }).pipe(Effect.map(() => withProcessLabel(this.#index, this.#snapshots)))
  }

  #settleMetrics(snapshots: Snapshots): void {
    const reply = this.#metricsReply
    this.#snapshots = snapshots
    this.#metricsReply = undefined
    if (reply !== undefined) Deferred.doneUnsafe(reply, Effect.void)
  }

  #watch(child: Worker): Effect.Effect<Ending> {
    return Effect.callback((resume) => {
      let hasEnded = false
      const end = (message: string): void => {
        if (hasEnded) return
        const hasServed = this.#servingChild === child
        hasEnded = true
        this.#servingChild = undefined
        this.#settleMetrics([])
        resume(Effect.succeed({ hasServed, message }))
      }
      child.once("online", () => closeLastHandoffOnExit(child))
      child.on("message", (report: Report | null) => {
        if (hasEnded) return
        if (report?.weir === "failed") end(report.message)
        else if (report?.weir === "metrics") this.#settleMetrics(report.snapshots)
        else if (report?.weir === "serving") {
          this.#servingChild = child
          Deferred.doneUnsafe(this.serving, Effect.void)
        }
      })
      child.on("error", (error) => end(`A companion process has failed: ${error.message}.`))
      child.on("exit", (code, signal) => {
        const when = this.#servingChild === child ? "" : " before it could serve"
        end(`The companion process ${child.process.pid} ended with ${signal ?? `exit code ${code}`}${when}.`)
      })
    })
  }
}
