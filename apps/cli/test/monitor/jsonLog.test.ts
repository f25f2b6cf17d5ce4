import { describe, expect, it } from "@effect/vitest"
import { RUN, totalsCode, totalsFiles } from "../totals.ts"
import { lines, workspace } from "../weir.ts"

const records = (stderr: string): Array<unknown> => lines(stderr).map((line) => JSON.parse(line))

const record = (level: string, message: string) =>
  expect.objectContaining({ level, message: expect.stringContaining(message), timestamp: expect.any(String) })

describe("--log-format json", () => {
  it("makes JSON of Effect's logs, the console, Node's warnings and the summary", async () => {
    const inHandler = `
      yield* Effect.logWarning("paid").pipe(Effect.annotateLogs({ user, big: 2n ** 64n - 1n }))
      console.error("two\\nlines \\u009b")
      process.emitWarning("from Node")`
    const { code, stderr } = await workspace(totalsFiles(totalsCode({ inHandler }))).weir(
      ...RUN,
      "--log-format",
      "json",
    )
    expect(code).toBe(0)
    expect(stderr).not.toContain("\u009b")
    expect(stderr).toContain('"big":18446744073709551615')
    expect(records(stderr)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          level: "WARN",
          message: "paid",
          annotations: expect.objectContaining({ user: "bob" }),
        }),
        record("WARN", "two\nlines \u009b"),
        record("WARN", "from Node"),
        record("INFO", "Read 3 rows"),
      ]),
    )
  })

  it("makes JSON of a crash", async () => {
    const inHandler = `setTimeout(() => { throw new Error("out of the blue") }); yield* Effect.never`
    const { code, stderr } = await workspace(totalsFiles(totalsCode({ inHandler }))).weir(...RUN, "--log-format=json")
    expect(code).toBe(1)
    expect(records(stderr).at(-1)).toEqual(record("ERROR", "out of the blue"))
  })

  it("makes JSON of a wrong command line, without the password in it", async () => {
    const { code, stderr } = await workspace().weir("run", "app", "postgres://u:secret@h/d", "--log-format", "json")
    expect([code, records(stderr)]).toEqual([2, [record("ERROR", "postgres://u@h/d")]])
  })
})
