import { appendFileSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { Engine, FileSink, FileSource, Store } from "@weir/runtime"
import { Config } from "@weir/spec"
import { SqliteStore } from "@weir/store-sqlite"
import * as Effect from "effect/Effect"
import * as References from "effect/References"
import { noSharedData, scratchFolder, sharedData } from "../../../test-support/files.ts"
import pipeline from "./pipeline.ts"

const lines = (file: string): Array<string> => readFileSync(file, "utf8").split(/(?<=\n)/)

const parse = (file: string) =>
  lines(file)
    .filter((row) => row !== "")
    .map((row) => JSON.parse(row))
    .sort((left, right) => (left.hit_id < right.hit_id ? -1 : 1))

/** Runs on one store and one output file. */
const job = (config: string) => {
  const folder = scratchFolder()
  const write = (name: string, rows: ReadonlyArray<string>): string => {
    writeFileSync(join(folder, name), rows.join(""))
    return join(folder, name)
  }
  const output = join(folder, "joined.jsonl")
  const run = (hits: string, actions: string, options?: Engine.Options) =>
    Effect.gen(function* () {
      const loaded = yield* Config.load(write("pipeline.yson", [config]))
      const { epochs } = yield* Engine.run(pipeline, loaded, { createTables: true, ...options })
      const store = yield* Store.Store
      const [table] = yield* store.listTables
      return { epochs, joined: parse(output), openWindows: (yield* store.scan(table, { limit: 10_000 })).length }
    }).pipe(
      Effect.provide([
        SqliteStore.layer({ file: join(folder, "s.db") }),
        FileSource.layer("hit", hits),
        FileSource.layer("action", actions),
        FileSink.layer("joined_action", output),
      ]),
      Effect.provideService(References.MinimumLogLevel, "Error"),
      Effect.runPromise,
    )
  return { write, run }
}

describe("the wait-click join", () => {
  const config = readFileSync(new URL("pipeline.yson", import.meta.url), "utf8")
  const hit_time = 1000
  const hit = (hit_id: string): string => `${JSON.stringify({ hit_id, hit_time, hit_payload: "p" })}\n`
  const action = (is_click: boolean) => (hit_id: string, action_time: number) =>
    `${JSON.stringify({ hit_id, hit_time, action_time, is_click })}\n`
  const [show, click] = [action(false), action(true)]

  it("emits each hit that was shown, with its click if that came within the window", async () => {
    const { run, write } = job(config)
    const hits = write("hits.jsonl", ["clicked", "missed", "never shown"].map(hit))
    const actions = write("actions.jsonl", [
      ...["clicked", "missed", "no hit"].map((id) => show(id, 1001)),
      click("never shown", 1002),
      click("clicked", 1009),
      click("missed", 1010),
    ])
    const { joined, openWindows } = await run(hits, actions)
    expect(joined).toEqual([
      { hit_id: "clicked", hit_time, is_click: true, show_time: 1001, click_time: 1009, hit_payload: "p" },
      { hit_id: "missed", hit_time, is_click: false, show_time: 1001, click_time: 0, hit_payload: "p" },
    ])
    expect(openWindows).toBe(0)
  })

  it("joins a click that comes in a later run", async () => {
    const { run, write } = job(config)
    const [hits, actions] = [write("hits.jsonl", [hit("a")]), write("actions.jsonl", [show("a", 1001)])]
    expect(await run(hits, actions, { leaveOpen: true })).toMatchObject({ joined: [], openWindows: 1 })
    appendFileSync(actions, click("a", 1005))
    expect(await run(hits, actions)).toMatchObject({ joined: [{ show_time: 1001, click_time: 1005 }], openWindows: 0 })
  })
})

describe.skipIf(noSharedData)("the join of the Open Bandit hits and actions, under upstream's config", () => {
  const [hits, actions] = ["hits.jsonl", "actions.jsonl"].map((name) => sharedData("open-bandit", name))
  const config = (): string => readFileSync(sharedData("specs", "java-wait_click_join.yson"), "utf8")
  const expected = () => ({ joined: parse(sharedData("open-bandit", "expected-joined.jsonl")), openWindows: 0 })

  it.each([1, 7, 500, 100_000])("gives the expected rows at batch size %i", async (batchSize) => {
    const { epochs, ...result } = await job(config()).run(hits, actions, { batchSize })
    expect(result).toEqual(expected())
    expect(epochs).toBeGreaterThanOrEqual(10_000 / batchSize)
  })

  it.each(["next files", "appended rows"])("gives the same when the second halves come as %s", async (way) => {
    const { run, write } = job(config())
    const halves = [hits, actions].map((file, index) => {
      const rows = lines(file)
      const rest = rows.splice(rows.length / 2)
      return { first: write(`first-${index}.jsonl`, rows), rest }
    })
    expect((await run(halves[0].first, halves[1].first, { leaveOpen: true })).openWindows).toBeGreaterThan(0)
    const [nextHits, nextActions] = halves.map(({ first, rest }, index) => {
      if (way === "next files") return write(`next-${index}.jsonl`, rest)
      appendFileSync(first, rest.join(""))
      return first
    })
    const { epochs: _, ...result } = await run(nextHits, nextActions)
    expect(result).toEqual(expected())
  })
})
