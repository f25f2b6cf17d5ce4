import { describe, expect, it } from "@effect/vitest"
import { FILE_FLAGS, totalsCode, totalsFiles } from "./totals.ts"
import { lines, workspace } from "./weir.ts"

const top = 'import { isMainThread } from "node:worker_threads"'

const inHandler = `
  for (const end = performance.now() + 0.1; performance.now() < end; );
  if (!isMainThread) yield* Effect.logInfo("from another thread")`

const payments = Array.from({ length: 3000 }, (_, row) => `user-${row % 97},${row}\n`)

const files = (handler: string) => ({
  ...totalsFiles(totalsCode({ top, inHandler: handler })),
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
})
