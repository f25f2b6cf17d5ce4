import { describe, expect, it } from "@effect/vitest"
import { runFlags } from "../src/grammar/run.ts"
import { OPTIONS_WITH_FLAGS, withFlags } from "../src/messages/flags.ts"

describe("a library's message", () => {
  it.each([
    ["Give the `leaveOpen` option to every run.", "Give --leave-open to every run."],
    ['To go on, give the `badRows: "deadLetter"` option.', "To go on, give --bad-rows dead-letter."],
    ['" a" is kept. The `trim` option drops "it"', '" a" is kept. --trim drops "it"'],
    ["give the `headerLine: 2` option, or the `share: true` option", "give --header-line 2, or --share"],
    ['the `encoding: "windows-1252"` option', "--encoding windows-1252"],
    [
      'Use `Source.layer("read/pay", …)` or `Sink.layer("alert", …)`',
      "Use --input read/pay=FILE or --output alert=FILE",
    ],
    ["Add it with `Engine.migrateTables`.", 'Add it with "weir table migrate".'],
  ])("names flags: %s", (message, shown) => {
    expect(withFlags(message)).toBe(shown)
  })

  it.each(["the `order` option", "the `share: false` option", "`Effect.map`", "a `trim` here"])(
    "keeps what has no flag: %s",
    (message) => expect(withFlags(message)).toBe(message),
  )

  it.each(["the `trim` option", 'a " and `Sink.layer("a", …)`', "\\"])("keeps the quoted value %s", (value) => {
    const start = `expected an integer, got ${JSON.stringify(value)}. Give`
    expect(withFlags(`${start} the \`timeUnit: "s"\` option`)).toBe(`${start} --time-unit s`)
  })

  it("names only flags that exist", () => {
    expect(Object.keys(runFlags)).toEqual(expect.arrayContaining([...OPTIONS_WITH_FLAGS]))
  })
})
