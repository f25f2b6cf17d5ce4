import { inspect } from "node:util"
// Threads load the built packages, so these tests use those too, and have Node load the pipelines.
import { createRequire } from "node:module"
import { fileURLToPath } from "node:url"
import { Engine, MemoryStore, Sink, Source, Store } from "@weir/runtime"
import { Context, Effect, Layer, Logger, Metric, References } from "effect"
import fc from "fast-check"
import { describe, expect, it } from "vitest"

const module = new URL("pipelines.js", import.meta.url)
const pipelines = createRequire(import.meta.url)(fileURLToPath(module))

const START = 1_700_000_000_000
const ROWS = fc
  .sample(fc.noBias(fc.tuple(fc.nat(150), fc.nat(99), fc.nat(30))), 1500)
  .map(([key, value, delay], index) => [`k${key}`, value, START + 2 * index - delay])

const run = async (pipeline, options) => {
  const out: Array<unknown> = []
  const calls: Array<{ id: string; isAway: boolean }> = []
  const warnings: Array<string> = []
  const errors: Array<any> = []
  const logger = Logger.make(({ logLevel, message, fiber }) => {
    const { isAway } = fiber.getRef(References.CurrentLogAnnotations)
    if (logLevel === "Warn") warnings.push(String(message))
    else if (logLevel === "Error") errors.push(message)
    else if (isAway !== undefined) calls.push({ id: String(message), isAway: isAway === true })
  })
  const registry = new Map()
  let given = 0
  const read = ({ rows }) =>
    Effect.sync(() => {
      const taken = ROWS.slice(given, (given += rows))
      return { rows: taken, position: String(given), status: given < ROWS.length ? "more" : "end", locate: String }
    })
  const publish = ({ rows }) => Effect.sync(() => String(out.push(...rows)))
  const result = await Effect.gen(function* () {
    const store = yield* Store.Store
    for (const { path } of yield* Engine.createTables(pipeline)) {
      if (path.endsWith("side")) yield* store.write(path, [{ key: [5], values: ["five"] }])
    }
    return yield* Effect.result(Engine.run(pipeline, options))
  }).pipe(
    Effect.provide([
      MemoryStore.layer,
      Layer.succeed(Metric.MetricRegistry, registry),
      Logger.layer([logger]),
      Source.layer("in", { open: () => Effect.succeed([{ id: "0", name: "rows", read }]) }),
      Sink.layer("out", { open: () => Effect.succeed({ writer: { publish }, position: "0" }) }),
    ]),
    Effect.runPromise,
  )
  const metrics = Metric.snapshotUnsafe(Context.make(Metric.MetricRegistry, registry))
  return {
    out,
    calls,
    warnings,
    errors,
    metrics: metrics.filter(({ id }) => id.startsWith("test_")),
    report: result.success,
    error: result.failure,
  }
}

const threads = (count: number) => ({ threads: { count, module } })
const idsOf = ({ calls }) => calls.map(({ id }) => id).toSorted()
const shareAway = ({ calls }) => calls.filter(({ isAway }) => isAway).length / calls.length

describe("with threads", () => {
  it.each([
    ["state", 3, 1000],
    ["timers", 2, 1000],
    ["namedTimers", 2, 300],
    ["fanOut", 2, 200],
    ["lookup", 2, 1000],
    ["layers", 2, 13],
  ])("the pipeline %s gives the same rows on %i threads, and makes no call twice", async (name, count, batchSize) => {
    const alone = await run(pipelines[name], {})
    const shared = await run(pipelines[name], { ...threads(count), batchSize })
    expect(alone.out.length).toBeGreaterThanOrEqual(ROWS.length)
    expect(shared.out).toEqual(alone.out)
    expect(idsOf(shared)).toEqual(idsOf(alone))
    expect(shareAway(shared)).toBeGreaterThan(name === "layers" ? 0 : 0.05)
  })

  it("makes a call again that has seen a watermark which was guessed wrong", async () => {
    const [alone, shared] = [await run(pipelines.watermarks, {}), await run(pipelines.watermarks, threads(2))]
    expect(shared.out).toEqual(alone.out)
    expect(shared.calls.length).toBeGreaterThan(alone.calls.length)
  })

  it("keeps outputs that name their own parents", async () => {
    const [alone, shared] = [await run(pipelines.parents, {}), await run(pipelines.parents, threads(2))]
    expect(alone.out).toHaveLength(2 * ROWS.length)
    expect(shared.out).toEqual(alone.out)
  })

  it("counts each row once in the handlers' metrics, and reads their values in order", async () => {
    const [alone, shared] = [await run(pipelines.metrics, {}), await run(pipelines.metrics, threads(2))]
    expect(alone.metrics).toHaveLength(11)
    expect([shared.out, shared.metrics]).toEqual([alone.out, alone.metrics])
    expect(shareAway(shared)).toBeGreaterThan(0.05)
  })

  it("gives a snapshot of the metrics, and a value whose failure would be caught, as one thread does", async () => {
    const [alone, shared] = [await run(pipelines.metricReads, {}), await run(pipelines.metricReads, threads(2))]
    expect(shared.out).toEqual(alone.out)
    expect(shareAway(shared)).toBeGreaterThan(0.05)
  })

  it("prints logged values as one thread does", async () => {
    const { errors } = await run(pipelines.logging, threads(2))
    const [away, home] = [true, false].map((place) => errors.find(([isAway]) => isAway === place).slice(1))
    expect(away.map((value) => inspect(value))).toEqual(home.map((value) => inspect(value)))
    expect(away.at(-1)).toEqual({ links: ["http://example.test/x"], secret: "<redacted>", code: 7 })
  })

  it("divides plain functions by row, although they have no key", async () => {
    const { out } = await run(pipelines.functions, threads(2))
    expect(out.map(([key, text]) => [key, Number.parseInt(text)])).toEqual(ROWS.map(([key, value]) => [key, value]))
    expect(out.filter(([, text]) => text.endsWith("true")).length).toBeGreaterThan(ROWS.length / 5)
  })

  it("sets the same rows aside", async () => {
    const [alone, shared] = [await run(pipelines.deadLetters, {}), await run(pipelines.deadLetters, threads(2))]
    expect(shared.out).toEqual(alone.out)
    expect(shared.out).toHaveLength(ROWS.filter(([, value]) => value !== 13).length)
    expect(shared.report.deadLetters).toEqual(alone.report.deadLetters)
  })

  it("fails with the handler's own error, for the same row", async () => {
    const [alone, shared] = [await run(pipelines.failure, {}), await run(pipelines.failure, threads(2))]
    expect(shared.error.reason).toBeInstanceOf(pipelines.Refused)
    expect(shared.error.message).toBe(alone.error.message)
  })

  it("goes on without a thread that ends, and says so", async () => {
    const [alone, shared] = [await run(pipelines.crashing, {}), await run(pipelines.crashing, threads(2))]
    expect(shared.out).toEqual(alone.out)
    expect(shared.warnings).toEqual([expect.stringContaining("A handler thread has ended (it exited with code 3)")])
  })

  it.each([
    ["a layer that cannot be opened twice", pipelines.exclusiveLayer, threads(2), /another thread.*the port is taken/],
    ["a pipeline that the module does not export", { ...pipelines.state }, threads(2), /does not export the very/],
    ["a missing module", pipelines.state, { threads: { count: 2, module: `${module}x` } }, /cannot be imported/],
    ["a count of 0", pipelines.state, threads(0), /a count from 1 to 256, not 0/],
  ])("refuses %s before it reads a row", async (_, pipeline, options, message) => {
    const { error, calls } = await run(pipeline, options)
    expect([error.message, calls]).toEqual([expect.stringMatching(message), []])
  })
})
