import { describe, expect, it } from "@effect/vitest"
import * as Duration from "effect/Duration"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { Parameters } from "../src/index.ts"
import { Names } from "../src/unstable.ts"
import { failureOf, yson } from "./support.ts"

const decode = <A>(schema: Schema.Decoder<A>, text: string): Result.Result<A, Schema.SchemaError> =>
  Schema.decodeUnknownResult(schema)(Parameters.toPlain(yson(text)))

const SCHEMAS = {
  Boolean: Parameters.Boolean,
  Duration: Parameters.Duration,
  Int64: Parameters.Int64,
  Size: Parameters.Size,
}

describe("Parameters", () => {
  it("sees YSON as plain values, with exact integers and without attributes", () => {
    const plain = Parameters.toPlain(yson("<x=1>{a=[1; 2u; <y=1>0.5; #]; big=9007199254740993u; __proto__={b=c}}"))
    expect(Object.entries(plain as object)).toEqual([
      ["a", [1, 2, 0.5, null]],
      ["big", 9007199254740993n],
      ["__proto__", { b: "c" }],
    ])
  })

  it.each([
    ["25", 25],
    ["2.5", 2.5],
    ['"25"', 25_000],
    ['"20us"', 0.02],
    ['"15ms"', 15],
    ['"15.05s"', 15_050],
    ['"5m"', 300_000],
    ['"1.5h"', 5_400_000],
    ['"1d"', 86_400_000],
    ['"1w"', 604_800_000],
  ])("reads the duration %s as %d ms", (text, millis) => {
    expect(Duration.toMillis(Result.getOrThrow(decode(Parameters.Duration, text)))).toBe(millis)
  })

  it.each<[keyof typeof SCHEMAS, string, unknown]>([
    ["Boolean", "%true", true],
    ["Boolean", "false", false],
    ["Boolean", "1u", true],
    ["Boolean", "0", false],
    ["Int64", "5u", 5n],
    ["Int64", "18446744073709551615u", 2n ** 64n - 1n],
    ["Size", "0", 0],
    ["Size", '"12"', 12],
    ["Size", '"250K"', 250_000],
    ["Size", '"10Mi"', 10_485_760],
    ["Size", '"2G"', 2_000_000_000],
  ])("reads the %s %s", (name, text, value) => {
    expect(Result.getOrThrow(decode<unknown>(SCHEMAS[name], text))).toBe(value)
  })

  it.each([
    ["Duration", '"10 seconds"', 'Expected a duration such as "10s"'],
    ["Duration", "-1", "got the number -1"],
    ["Duration", "%nan", "got the number NaN"],
    ["Boolean", "yes", 'Expected %true or %false, got the string "yes"'],
    ["Int64", "1.5", "Expected an integer, got the number 1.5"],
    ["Int64", '"1"', 'Expected an integer, got the string "1"'],
    ["Size", '"10MB"', 'Expected a size such as 1000, "250K" or "10Mi"'],
    ["Size", "-1", "got the number -1"],
  ] as const)("refuses the %s %s", (name, text, message) => {
    expect(failureOf(decode<unknown>(SCHEMAS[name], text)).message).toContain(message)
  })
})

describe("Names.hint", () => {
  it.each([
    ["hit_tme", ["hit_id", "hit_time"], 'Did you mean "hit_time"?'],
    ["HIT_ID", ["hit_id"], 'Did you mean "hit_id"?'],
    ["x", ["a", "b"], 'Known: "a", "b".'],
    ["x", [], "There are none."],
    ["other", [..."abcdefghijklm"], 'Known: "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", ….'],
  ])("helps with %s among %j", (name, known, hint) => {
    expect(Names.hint(name, known)).toBe(hint)
  })
})
