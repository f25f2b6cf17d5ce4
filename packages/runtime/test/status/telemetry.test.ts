import { describe, expect } from "@effect/vitest"
import { Effect, Metric, Option, Tracer } from "effect"
import { alarm, job, ones, reader, summing } from "../engine/jobs.ts"
import { NOW, scenario } from "../engine/time.ts"
import { storeFailure, World } from "../engine/world.ts"

describe("metrics", () => {
  scenario("count what is committed, and show the watermarks and the timers", function* () {
    const world = new World({
      in: [
        ["a", 20, 10],
        ["a", 5, 500],
        ["a", 2 * NOW, 0],
      ],
    })
    world.on("commit", (proceed, count) => (count === 1 ? storeFailure("Conflict") : Effect.delay(proceed, 100)))
    const options = { leaveOpen: true, badRows: "deadLetter", onStatus: () => Effect.void } as const
    const [report, metrics] = yield* Effect.all([
      world.run(job([reader("in"), alarm()], { batch: 1 }), options),
      Metric.snapshot,
    ]).pipe(Effect.provideService(Metric.MetricRegistry, new Map()))
    const states = metrics.map(({ id, attributes, state }) => [[id, ...Object.values(attributes!)].join(" "), state])
    expect(Object.fromEntries(states)).toMatchObject({
      "weir_commits_total test": { count: report.commits },
      "weir_commit_duration_seconds test": { count: report.commits, max: 0.1 },
      "weir_messages_in_total test in_reader": { count: 3 },
      "weir_stream_messages_total test in_reader in": { count: 2 },
      "weir_messages_in_total test alarm": { count: 2 },
      "weir_timers_fired_total test alarm": { count: 1 },
      "weir_late_messages_total test alarm": { count: 1 },
      "weir_dead_letters_total test": { count: 1 },
      "weir_watermark_lag_seconds test in": { value: NOW - 20 },
      "weir_timers_pending test alarm timer": { value: 1 },
    })
  })
})

describe("spans", () => {
  scenario("cover each epoch and each commit, and those of handlers are children of their epoch", function* () {
    const spans: Array<Tracer.Span> = []
    const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
    const traced = job([reader("in"), summing(() => Effect.withSpan(Effect.void, "own"))], { batch: 2 })
    const report = yield* Effect.withTracer(new World({ in: ones("abc") }).run(traced), tracer)
    const named = (name: string) => spans.filter((span) => span.name === name)
    expect(named("weir.epoch").filter(({ attributes }) => !attributes.get("weir.idle"))).toHaveLength(report.epochs)
    expect(named("weir.commit")).toHaveLength(report.commits)
    expect(Object.fromEntries(named("weir.commit")[0].attributes)).toEqual({
      "weir.pipeline": "test",
      "weir.shard": 0,
      "weir.epochs": 2,
      "weir.rows": 3,
      "weir.timers": 0,
    })
    expect(named("own").map(({ parent }) => Option.getOrThrow(parent))).toMatchObject(
      Array(3).fill({ name: "weir.epoch" }),
    )
    expect(spans.every(({ status }) => status._tag === "Ended")).toBe(true)
  })

  scenario("are not made without an exporter", function* () {
    const parents: Array<string> = []
    const looking = summing(() => Effect.map(Effect.option(Effect.currentSpan), ({ _tag }) => parents.push(_tag)))
    yield* new World({ in: ones("a") }).run(job([reader("in"), looking]))
    expect(parents).toEqual(["None"])
  })
})
