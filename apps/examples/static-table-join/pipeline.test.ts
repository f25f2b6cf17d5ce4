import { describe, expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { example, noSharedData, range, sharedData, stores, workspace } from "../test/support.ts"
import pipeline, { Enriched, Event, Reference, ReferenceState } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

describe.each(stores)("static-table-join on $name", ({ store }) => {
  it.effect("joins the name that the loader has normalized", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Reference, { key: 1n, name: "  Alice " })
      expect(yield* test.state(ReferenceState, { key: 1n })).toEqual(Option.some({ normalized_name: "alice" }))
      yield* test.send(Event, { key: 1n })
      expect(yield* test.output(Enriched)).toEqual([{ key: 1n, name: "alice" }])
    }).pipe(Effect.provide(store)),
  )

  it.effect("drops an event whose key is unknown, or has lost its name", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Reference, { key: 1n, name: "Alice" })
      yield* test.send(Reference, { key: 1n, name: null })
      yield* test.send(Event, [{ key: 1n }, { key: 7n }, { key: null }])
      expect(yield* test.output(Enriched)).toEqual([])
    }).pipe(Effect.provide(store)),
  )
})

describe.skipIf(noSharedData)("static-table-join under upstream's config", () => {
  it("loads a file of several batches, and joins another file with it in the same run", async () => {
    const keys = range(2500).map((index) => 2n ** 64n - 2500n + BigInt(index))
    const { ok, read } = workspace({
      "reference.jsonl": keys.map((key) => `{"key":${key},"name":" User ${key} "}\n`).join(""),
      "events.jsonl": [7n, ...keys.toReversed()].map((key) => `{"key":${key}}\n`).join(""),
    })
    const spec = sharedData("specs", "python-static_table_join.yson")
    const job = [example("static-table-join"), "--spec", spec, "--store", "s.db", "--create-tables"]
    const inputs = ["--input", "event=events.jsonl", "--input", "reference=reference.jsonl"]
    await ok("run", ...job, ...inputs, "--output", "enriched=enriched.jsonl")
    const expected = keys.toReversed().map((key) => `{"key":${key},"name":"user ${key}"}\n`)
    expect(read("enriched.jsonl")).toBe(expected.join(""))
  })
})
