import { describe, expect, it } from "vitest"
import { lines, workspace } from "./weir.ts"

const START = 1_700_002_800

/** Counts by the hour. `source` is the source's code. */
const code = (source: string): string => `
import { Column, FlowStreams, Pipeline, Windows } from "@weir/core"
const key = { k: Column.String.required }
const View = FlowStreams.typed("view", { ...key, t: Column.UnixTime.required })
const Out = FlowStreams.typed("out", { n: Column.Int32 })
const hourly = Windows.tumbling("hourly", {
  input: View, output: Out, key, size: "1 hour", state: "/open", columns: { n: Column.Int32.withDefault(0) },
  add: ({ n }) => ({ n: n + 1 }), emit: ({ n }) => ({ n }),
})
export default Pipeline.make("p", { sources: [${source}], computations: [hourly] })`

const within = (lateness: string): string => code(`Pipeline.source(View, { time: "t", lateness: "${lateness}" })`)
const byFunction = (lateness: string): string =>
  code(`{ ...View, timing: { time: () => (row) => row[1] * 1000, lateness: "${lateness}" } }`)

/** The third and the fourth row are too late. The last is behind the watermark, but its window is open. */
const VIEWS = [0, 9000, 10, 3700, 8000].map((time) => `{"k":"a","t":${START + time}}\n`).join("")

const flags = (store: string) => [
  "--store",
  `${store}.db`,
  "--input",
  "view=in.jsonl",
  "--output",
  `out=${store}.jsonl`,
]
const run = (store: string) => ["run", "app", "--create-tables", ...flags(store)]
const LIST = ["dead-letters", "list", "app", "--store", "s.db"]

const parsed = (text: string) => lines(text).map((line) => JSON.parse(line))

describe("late rows", () => {
  it("cannot be listed after a run in memory, which says how to keep them", async () => {
    const { weir } = workspace({ "app/pipeline.js": within("1 minute"), "in.jsonl": VIEWS })
    const { stderr } = await weir("run", "app", "--store", "memory:", ...flags("s").slice(2))
    expect(stderr).toContain("Set aside 2 dead letters; to keep dead letters, give --store a file.")
  })

  it("become dead letters, end the run with 3, and are all kept by the least lateness that it names", async () => {
    const { weir, ok, read, write } = workspace({ "app/pipeline.js": within("1 minute"), "in.jsonl": VIEWS })
    const { code: exitCode, stderr } = await weir(...run("s"))
    expect(exitCode, stderr).toBe(3)
    expect(stderr).toContain('warning: Set aside 2 rows as dead letters. The first: in.jsonl, line 3, in "hourly": ')
    expect(stderr).toContain('Too late for "hourly", and missing from its results: 2 rows.')
    expect(stderr).toContain(` ${LIST.join(" ")}\n`)
    expect(stderr).toContain('the lateness of the source "view" from "1 minute" to "5401 seconds"')
    expect(parsed(await ok(...LIST))).toMatchObject([
      { computation_id: "hourly", kind: "message", position: "in.jsonl, line 3", original: lines(VIEWS)[2] },
      { position: "in.jsonl, line 4", error: expect.stringMatching(/late/) },
    ])
    const { computations } = JSON.parse(await ok("status", "app", "--store", "s.db", "--json"))
    expect(computations.at(-1)).toMatchObject({ lateMessages: 3, lateRows: 2 })

    const replayed = await weir("dead-letters", "replay", "app", ...flags("s"))
    expect(replayed).toMatchObject({ code: 3, stderr: expect.not.stringContaining("To keep them") })
    expect(parsed(await ok(...LIST)).map(({ id }) => id)).toEqual([3, 4])

    write("app/pipeline.js", within("5400 seconds"))
    expect(await weir(...run("short"))).toMatchObject({ code: 3 })
    write("app/pipeline.js", within("5401 seconds"))
    await ok(...run("enough"))
    expect(parsed(read("enough.jsonl"))).toEqual([{ n: 2 }, { n: 1 }, { n: 2 }])
  })
})

describe("a source that states no lateness", () => {
  it("has no late rows, and is refused if it never ends", async () => {
    const { weir, ok, read } = workspace({ "app/pipeline.js": byFunction("unbounded"), "in.jsonl": VIEWS })
    const followed = await weir(...run("s"), "--follow")
    expect(followed).toMatchObject({ code: 1, stderr: expect.stringMatching(/"view" states no `lateness`/) })
    expect(await ok("table", "list", "--store", "s.db")).toBe("")
    await ok(...run("s"), "--leave-open")
    expect(read("s.jsonl")).toBe("")
    await ok(...run("s"))
    expect(parsed(read("s.jsonl"))).toEqual([{ n: 2 }, { n: 1 }, { n: 2 }])
  })
})

describe("a function for the event time", () => {
  it("makes a bad row of an implausible time, and has a graph but no config", async () => {
    const input = `${VIEWS}{"k":"a","t":1700003}\n`
    const { weir, ok } = workspace({ "app/pipeline.js": byFunction("1 day"), "in.jsonl": input })
    expect((await weir(...run("s"))).stderr).toMatch(/in.jsonl, line 6.*`time` function.*looks like seconds/)
    expect((await weir("spec", "show", "app")).stderr).toMatch(/"view" takes its event time from a function/)
    expect(await ok("spec", "graph", "app")).toContain("hourly")
  })
})
