import { describe, expect, it } from "@effect/vitest"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import fc from "fast-check"
import { example, lines, noSharedData, sharedData, stores, workspace } from "../test/support.ts"
import pipeline, { Words, WordState } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

const rows = (...words: Array<string | null>) => words.map((word) => ({ word }))

describe.each(stores)("word-count on $name", ({ store }) => {
  it.effect.each([
    { title: "one word", batches: [rows("hello")], counts: { hello: 1 } },
    { title: "a word three times in a batch", batches: [rows("hello", "hello", "hello")], counts: { hello: 3 } },
    { title: "a word in two batches", batches: [rows("hello"), rows("hello")], counts: { hello: 2 } },
    { title: "each word apart", batches: [rows("hello", "world", "hello")], counts: { hello: 2, world: 1 } },
  ])("counts $title", ({ batches, counts }) =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      for (const batch of batches) yield* test.send(Words, batch)
      expect((yield* test.states(WordState)).map(({ value }) => value)).toEqual(
        Object.entries(counts).map(([word, count]) => ({ word, count })),
      )
    }).pipe(Effect.provide(store)),
  )

  it.effect("counts null as a word of its own", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Words, rows(null, "", null))
      expect(yield* test.state(WordState, { word: null })).toEqual(Option.some({ word: null, count: 2 }))
    }).pipe(Effect.provide(store)),
  )

  it.effect("counts 1500 random words exactly, across a restart", () =>
    Effect.gen(function* () {
      const words = fc.sample(fc.stringMatching(/^[a-z]{1,4}$/), 1500)
      const test = yield* TestPipeline.make(pipeline, config, { batchSize: 100 })
      yield* test.send(Words, rows(...words.slice(0, 700)))
      yield* test.restart()
      yield* test.send(Words, rows(...words.slice(700)))
      expect((yield* test.states(WordState)).map(({ value }) => value)).toEqual(
        [...new Set(words)].sort().map((word) => ({ word, count: words.filter((each) => each === word).length })),
      )
    }).pipe(Effect.provide(store)),
  )
})

describe.skipIf(noSharedData)("word-count under upstream's config", () => {
  it("counts the words of a file", async () => {
    const { ok } = workspace({ "words.csv": "word\nhello\nworld\nhello\n" })
    const spec = sharedData("specs", "java-word_count.yson")
    await ok("run", example("word-count"), "--spec", spec, "--store", "s.db", "--input", "words=words.csv")
    const stored = lines(await ok("table", "scan", "//weir/internal/word-count/mapper/word-state", "--store", "s.db"))
    expect(stored.map((row) => JSON.parse(row).state)).toEqual([
      { word: "hello", count: 2 },
      { word: "world", count: 1 },
    ])
  })
})
