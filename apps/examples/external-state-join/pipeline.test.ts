import { describe, expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import { example, lines, noSharedData, sharedData, stores, workspace } from "../test/support.ts"
import pipeline, { Enriched, Event, Reference } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

describe.each(stores)("external-state-join on $name", ({ store }) => {
  it.effect("joins a known key, and drops an unknown key, a null key and a row with no name", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.seed(Reference, { key: 1n }, { name: "alice" })
      yield* test.seed(Reference, { key: 2n }, { name: null })
      yield* test.send(Event, [{ key: 7n }, { key: 1n }, { key: 2n }, { key: null }])
      expect(yield* test.output(Enriched)).toEqual([{ key: 1n, name: "alice" }])
    }).pipe(Effect.provide(store)),
  )

  it.effect("sees a rewritten row with no restart", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      for (const name of ["alice-v1", "alice-v2"]) {
        yield* test.seed(Reference, { key: 1n }, { name })
        yield* test.send(Event, { key: 1n })
      }
      expect(yield* test.output(Enriched)).toEqual([
        { key: 1n, name: "alice-v1" },
        { key: 1n, name: "alice-v2" },
      ])
    }).pipe(Effect.provide(store)),
  )
})

describe.skipIf(noSharedData)("external-state-join under upstream's config", () => {
  it("enriches a file from an imported table, keys above 2^63 included", async () => {
    const names = [
      '{"key":1,"name":"alice"}',
      '{"key":9223372036854775809,"name":"bob"}',
      '{"key":18446744073709551615,"name":"carol"}',
    ]
    const keys = ["1", "2", "7", "null", "9223372036854775808", "9223372036854775809", "18446744073709551615"]
    const { ok, read } = workspace({
      "names.jsonl": [...names, '{"key":2,"name":null}'].join("\n"),
      "events.jsonl": keys.map((key) => `{"key":${key}}\n`).join(""),
    })
    const spec = sharedData("specs", "java-external_state_join.yson")
    const job = [example("external-state-join"), "--spec", spec, "--store", "s.db"]
    await ok("table", "create", ...job)
    await ok("table", "import", "//path/to/current", "names.jsonl", "--store", "s.db")
    await ok("run", ...job, "--input", "event=events.jsonl", "--output", "enriched=enriched.jsonl")
    expect(lines(read("enriched.jsonl"))).toEqual(names)
  })
})
