import type { Plan } from "@weir/core/unstable"
import type * as Context from "effect/Context"
import * as Metric from "effect/Metric"
import type { CounterName, Counters } from "./facts.ts"
import type { Status } from "./model.ts"

const COUNTERS = {
  weir_commits_total: "Commits",
  weir_epochs_total: "Committed epochs",
  weir_dead_letters_total: "Inputs that were set aside",
  weir_stream_messages_total: "Messages sent to a stream",
  weir_messages_in_total: "Rows read by a source, or messages handled by another computation",
  weir_timers_fired_total: "Timers that have fired",
  weir_late_messages_total: "Messages that were behind their stream's watermark",
  weir_late_rows_total: "Rows that came too late for an operator, and became dead letters",
}

const GAUGES = {
  weir_watermark_seconds: "A stream's event watermark, in Unix seconds",
  weir_watermark_lag_seconds: "How far a stream's event watermark is behind the clock",
  weir_messages_waiting: "Messages that wait in a computation's inputs",
  weir_unread_bytes: "What is left of a source computation's files",
  weir_unread_rows: "What is left of a source computation's topics",
  weir_timers_pending: "Committed timers, counted up to a bound",
  weir_wait_seconds: "How long an outside system has been holding the run up, or 0",
  weir_table_rows: "A state table's rows, counted up to a bound",
}

const COMMIT_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60]

type Labels = Readonly<Record<string, string>>

/** One run's metrics. */
export class Meters {
  readonly #pipeline: string
  /** Holds the registry. */
  readonly #context: Context.Context<never>
  readonly #counters = new Map<CounterName, Metric.Counter<number>>()
  readonly #commitSeconds: Metric.Histogram<number>

  constructor(pipeline: string, { steps }: Plan.Plan, context: Context.Context<never>) {
    this.#pipeline = pipeline
    this.#context = context
    const add = (source: CounterName, name: keyof typeof COUNTERS, labels?: Labels): void => {
      const attributes = { pipeline, ...labels }
      this.#counters.set(source, Metric.counter(name, { description: COUNTERS[name], attributes, incremental: true }))
    }
    add("commits", "weir_commits_total")
    add("epochs", "weir_epochs_total")
    add("deadLetters", "weir_dead_letters_total")
    for (const { id: computation, code, source, outputs } of steps) {
      for (const stream of outputs.keys()) add(`sent/${stream}`, "weir_stream_messages_total", { computation, stream })
      add(`taken/${computation}`, "weir_messages_in_total", { computation })
      if (source) continue
      add(`fired/${computation}`, "weir_timers_fired_total", { computation })
      add(`late/${computation}`, "weir_late_messages_total", { computation })
      if (code?.setsRowsAside) add(`tooLate/${computation}`, "weir_late_rows_total", { computation })
    }
    this.#commitSeconds = Metric.histogram("weir_commit_duration_seconds", {
      description: "How long the store took over a commit",
      attributes: { pipeline },
      boundaries: COMMIT_SECONDS,
    })
    // A counter that first shows with a count in it would hide that much from a rate.
    for (const counter of this.#counters.values()) counter.updateUnsafe(0, context)
  }

  countCommit(counts: Counters, millis: number): void {
    for (const [name, counter] of this.#counters) counter.updateUnsafe(counts[name] ?? 0, this.#context)
    this.#commitSeconds.updateUnsafe(millis / 1000, this.#context)
  }

  show({ streams, computations, partitions, timers, tables, waits, takenAt }: Status): void {
    this.#set("weir_wait_seconds", {}, Math.max(0, ...waits.map(({ startedAt }) => takenAt - startedAt)) / 1000)
    for (const { id: stream, watermark, lagSeconds } of streams) {
      this.#set("weir_watermark_seconds", { stream }, watermark)
      this.#set("weir_watermark_lag_seconds", { stream }, lagSeconds)
    }
    for (const { id: computation, isSource, messagesWaiting } of computations) {
      if (!isSource) this.#set("weir_messages_waiting", { computation }, messagesWaiting)
      for (const unit of ["bytes", "rows"] as const) {
        const known = partitions.filter((each) => each.computationId === computation && each.unread?.unit === unit)
        const total = known.reduce((sum, { unread }) => sum + unread!.count, 0)
        if (known.length > 0) this.#set(`weir_unread_${unit}`, { computation }, total)
      }
    }
    for (const { computationId: computation, streamId: stream, pending } of timers)
      this.#set("weir_timers_pending", { computation, stream }, pending && pending.count)
    for (const { path: table, rows } of tables) this.#set("weir_table_rows", { table }, rows && rows.count)
  }

  #set(name: keyof typeof GAUGES, labels: Labels, value: number | null): void {
    if (value === null) return
    const attributes = { pipeline: this.#pipeline, ...labels }
    Metric.gauge(name, { description: GAUGES[name], attributes }).updateUnsafe(value, this.#context)
  }
}
