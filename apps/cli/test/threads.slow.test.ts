import { existsSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { FILE_FLAGS, totalsCode, totalsFiles } from "./totals.ts"
import { lines, workspace } from "./weir.ts"

const top = 'import { isMainThread } from "node:worker_threads"'

const inHandler = `
  for (const end = performance.now() + 0.1; performance.now() < end; );
  if (!isMainThread) yield* Effect.logInfo("from another thread")`

const payments = Array.from({ length: 3000 }, (_, row) => `user-${row % 97},${row}\n`)

const files = (handler: string, more = {}) => ({
  ...totalsFiles(totalsCode({ top, inHandler: handler, ...more })),
  "in.csv": `user,amount\n${payments.join("")}`,
})

const run = (threads: number): Array<string> =>
  ["run", "app", "--store", "memory:", "--threads", `${threads}`].concat(FILE_FLAGS)

describe("weir run --threads", () => {
  it("runs a TypeScript pipeline in other threads, and writes the same bytes", async () => {
    const outputs = []
    for (const threads of [1, 3]) {
      const { start, read } = workspace(files(inHandler))
      const { code, stdout, stderr } = await start(...run(threads)).ended
      expect([code, (stdout + stderr).includes("from another thread")], stderr).toEqual([0, threads > 1])
      outputs.push(read("out.jsonl"))
    }
    expect(lines(outputs[0])).toHaveLength(payments.length)
    expect(outputs[1]).toBe(outputs[0])
  })

  it("names the row for which a handler throws", async () => {
    const failing = `${inHandler}\nif (amount === 2500n) throw new Error("too much")`
    const { start } = workspace(files(failing))
    const { code, stderr } = await start(...run(2)).ended
    expect([code, stderr]).toEqual([1, expect.stringMatching(/in\.csv.*2502[^]*too much/)])
  })

  it("logs values of the same shape from every thread", async () => {
    const logging = `${inHandler}
      yield* Effect.log("row", { isMainThread }).pipe(Effect.annotateLogs({ list: [1] }), Effect.withLogSpan("span"))`
    const { stdout, stderr } = await workspace(files(logging)).start(...run(2), "--log-format", "json").ended
    const entries = lines(stdout + stderr)
      .filter((line) => line.includes('"row"'))
      .map((line) => JSON.parse(line))
    for (const isMainThread of [true, false]) {
      const shape = {
        message: ["row", { isMainThread }],
        annotations: { list: [1] },
        spans: { span: expect.any(Number) },
      }
      expect(entries.find(({ message }) => message[1].isMainThread === isMainThread)).toMatchObject(shape)
    }
  })

  it.each([
    ["as the module loads", "", `${top}\nif (!isMainThread) throw new Error("not here")`],
    ["outside a call", `${inHandler}\nif (!isMainThread) void Promise.reject(new Error("not here"))`, top],
    [
      "one of Effect's errors",
      `${inHandler}\nif (!isMainThread) void Promise.reject(new Refused({ message: "not here" }))`,
      `${top}\nimport { Data } from "effect"\nclass Refused extends Data.TaggedError("Refused") {}`,
    ],
  ])("fails with the reason when another thread throws %s", async (_, handler, top) => {
    const { code, stderr } = await workspace(files(handler, { top })).start(...run(2)).ended
    expect([code, stderr]).toEqual([1, expect.stringContaining("not here")])
  })

  it("lets each thread end its call and close its layers on SIGTERM", async () => {
    const { start, path, read } = workspace(
      files('note("began"); for (const end = performance.now() + 50; performance.now() < end; ); note("ended")', {
        top: `${top}
          import { appendFileSync } from "node:fs"
          const note = (what) => isMainThread || appendFileSync("notes", what + "\\n")
          const closing = Layer.effectDiscard(Effect.addFinalizer(() => Effect.sync(() => note("closed"))))`,
        ending: "export default pipeline.pipe(Pipeline.provide(closing))",
      }),
    )
    const { child, ended, until } = start(...run(2))
    await until(() => existsSync(path("notes")))
    child.kill("SIGTERM")
    await ended
    expect(lines(read("notes")).slice(-2)).toEqual(["ended", "closed"])
  })
})
