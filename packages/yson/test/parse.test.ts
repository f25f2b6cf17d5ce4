import { describe, expect, it } from "@effect/vitest"
import * as Result from "effect/Result"
import fc from "fast-check"
import { Yson, YsonError } from "../src/index.ts"
import { anyDamaged, anyNoise, bytes, errorOf, map, thrownBy, uint } from "./support.ts"

describe("text", () => {
  it.each<[string, Yson.Value]>([
    ["#", null],
    ["%true", true],
    ["%false", false],
    ["true", "true"],
    ["+7", 7n],
    ["-0", 0n],
    ["007", 7n],
    ["9007199254740993", 9007199254740993n],
    ["+9223372036854775807", 2n ** 63n - 1n],
    ["-9223372036854775808", -(2n ** 63n)],
    ["+1u", uint(1n)],
    ["18446744073709551615u", uint(2n ** 64n - 1n)],
    ["1.", 1],
    ["-0.", -0],
    ["-.5", -0.5],
    ["1e3", 1000],
    ["1.5E-3", 0.0015],
    ["1e999", Infinity],
    ["[%nan;%inf;%+inf;%-inf]", [NaN, Infinity, Infinity, -Infinity]],
    ["_a-1.b%c", "_a-1.b%c"],
    ['"é\n"', "é\n"],
    [String.raw`"\a\b\f\n\r\t\v\"\\"`, '\x07\b\f\n\r\t\v"\\'],
    [String.raw`"\x4\x414\xg\xC3\xa9\xff"`, "\x04A4xgé\udcff"],
    [String.raw`"\0\18\1011\377\477"`, "\x00\x018A1\udcff'7"],
    [String.raw`"\u00e9\U0001F600\ud83d\ude00"`, "é😀😀"],
    [String.raw`"\ud800"`, "\udced\udca0\udc80"],
    [String.raw`"\q\/\8\u12\U1234"`, "q/8u12U1234"],
    ["[]", []],
    ["[a;b;]", ["a", "b"]],
    [' \t\r\n\v\f{ k = v ; "" = [ ] } ', map({ k: "v", "": [] })],
    ["{__proto__=1}", new Map([["__proto__", 1n]])],
    ["<>#", new Yson.Attributed(map({}), null)],
    ["<a=<b=1>2;>[]", new Yson.Attributed(map({ a: new Yson.Attributed(map({ b: 1n }), 2n) }), [])],
  ])("reads %j", (text, value) => {
    expect(Yson.parseUnsafe(text)).toStrictEqual(value)
  })

  it("reads raw high bytes between quotes", () => {
    expect(Yson.parseUnsafe(bytes('{"', 0xfe, '"="', 0xff, '"}'))).toEqual(map({ "\udcfe": "\udcff" }))
  })

  it("keeps apart keys that share a hash", () => {
    expect([...(Yson.parseUnsafe("{Aa=1;BB=2}") as Yson.Dictionary).keys()]).toEqual(["Aa", "BB"])
  })
})

describe("binary", () => {
  it.each<[Yson.Value, Uint8Array]>([
    ["abc", bytes(1, 6, "abc")],
    ["x".repeat(64), bytes(1, 0x80, 1, "x".repeat(64))],
    [-1n, bytes(2, 1)],
    [150n, bytes(2, 0xac, 2)],
    [-(2n ** 63n), bytes(2, ...Array<number>(9).fill(0xff), 1)],
    [1.5, bytes(3, 0, 0, 0, 0, 0, 0, 0xf8, 0x3f)],
    [false, bytes(4)],
    [true, bytes(5)],
    [uint(300n), bytes(6, 0xac, 2)],
    [map({ a: [null] }), bytes("{", 1, 2, "a=[#;];}")],
  ])("reads and writes %o", (value, encoded) => {
    expect(Yson.parseUnsafe(encoded)).toStrictEqual(value)
    expect(Yson.toBinary(value)).toEqual(encoded)
  })

  it("mixes with text", () => {
    expect(Yson.parseUnsafe(bytes("{ a = ", 2, 2, "; ", 1, 2, "b=2}"))).toEqual(map({ a: 1n, b: 2n }))
  })

  it.each<[string, Uint8Array]>([
    ["ends inside a binary value", bytes(2, 0x80)],
    ["ends inside a binary value", bytes(3, 0, 0)],
    ["ends inside a binary string of 3 bytes", bytes(1, 6, "ab")],
    ["negative or too large", bytes(1, 1)],
    ["negative or too large", bytes(1, 0x80, 0x80, 0x80, 0x80, 0x10)],
    ["more than 64 bits", bytes(6, ...Array<number>(9).fill(0xff), 2)],
  ])("refuses a scalar: %s", (reason, input) => {
    expect(errorOf(input)).toMatchObject({ reason: expect.stringContaining(reason), position: { offset: 0 } })
  })
})

describe("fragments", () => {
  it("may be empty, and may end with a separator", () => {
    const lists = [" ", "a;b", "a;b;\n"].map((text) => Result.getOrThrow(Yson.parseListFragment(text)))
    expect(lists).toEqual([[], ["a", "b"], ["a", "b"]])
    const maps = ["", "k=v", "k=v;"].map((text) => Result.getOrThrow(Yson.parseMapFragment(text)))
    expect(maps).toEqual([map({}), map({ k: "v" }), map({ k: "v" })])
  })

  it.each([";", "a;;", "a b", "a]", "k=v"])("refuses the list fragment %j", (text) => {
    expect(Result.isFailure(Yson.parseListFragment(text))).toBe(true)
  })

  it.each([";", "k", "k=", "k=v}", "k=1;k=2"])("refuses the map fragment %j", (text) => {
    expect(Result.isFailure(Yson.parseMapFragment(text))).toBe(true)
  })
})

describe("errors", () => {
  it.each<[string, number, number, string]>([
    ["", 1, 1, "Expected a value but found the end of the input"],
    ["[1,2]", 1, 3, "not by commas"],
    ["{\n  path=//home/x}", 2, 8, "put the path in double quotes"],
    ["{path=<cluster=a>//home}", 1, 18, "put the path in double quotes"],
    ["{host=localhost:80}", 1, 16, "put the string in double quotes"],
    ["{a=é}", 1, 4, "put the string in double quotes"],
    ["{\n// note\na=1}", 2, 1, "no comments"],
    ["{a=1 /* note */}", 1, 6, "no comments"],
    ["{a=1; # note\n}", 1, 7, "no comments"],
    ["# note\n{}", 1, 3, "no comments"],
    ["{a='b'}", 1, 4, "double quotes, not single"],
    ['{"a":1}', 1, 5, 'write "="'],
    ["{a=1\n b=2}", 2, 2, 'is a ";" missing'],
    ["[;1]", 1, 2, 'extra ";"'],
    ["{a=1;;}", 1, 6, 'extra ";"'],
    ["{a=;}", 1, 4, 'write "#"'],
    ["1;", 1, 2, "a single value"],
    ['{a="b}', 1, 4, "The string opened here is never closed"],
    ['"a\\', 1, 1, "never closed"],
    ['{a="b;\nc="d"}', 2, 4, "string opened at line 1, column 4 may lack its closing quote"],
    ["{a=\n [{};\n", 3, 1, '"[" opened at line 2, column 2 is not closed'],
    ["{a=[1}", 1, 6, '"[" opened at line 1, column 4 is not closed'],
    ["[<a=1>]", 1, 7, "Expected a value"],
    ["<a=1><b=2>3", 1, 6, "at most one block"],
    ["{<a=1>k=2}", 1, 2, "a key cannot have attributes"],
    ["{1=2}", 1, 2, "keys are strings"],
    ["9223372036854775808", 1, 1, "write 9223372036854775808u"],
    ["-9223372036854775809", 1, 1, "out of range for int64"],
    ["18446744073709551616u", 1, 1, "out of range for uint64"],
    ["-1u", 1, 1, "cannot be negative"],
    [".5", 1, 1, "a digit before its point"],
    ["0x10", 1, 1, "0x10 is not a number"],
    ["{wait=10s}", 1, 7, "10s is not a number"],
    ["-Infinity", 1, 1, "not a number"],
    ["1.2.3", 1, 1, "not a number"],
    ["1e", 1, 1, "not a number"],
    ["-", 1, 1, "not a number"],
    ["%True", 1, 1, "Unknown literal %True"],
    [String.raw`"a\U00110000"`, 1, 3, "no Unicode character"],
    [String.raw`"\ud800\u0041"`, 1, 2, "no Unicode character"],
    ["\ufeff{}", 1, 1, "byte order mark"],
    ['[\n"a\ud800"]', 2, 3, "lone surrogate U+D800"],
    ["{a=1;\r\n a=2}", 2, 2, 'The key "a" is repeated'],
  ])("%j fails at %i:%i with %j", (text, line, column, reason) => {
    expect(errorOf(text)).toMatchObject({ reason: expect.stringContaining(reason), position: { line, column } })
  })

  it("counts columns in characters and offsets in bytes, and has both cause and place in the message", () => {
    const error = thrownBy(() => Yson.parseUnsafe('["é😀" 1]'))
    expect(error.position).toEqual({ line: 1, column: 7, offset: 10 })
    expect(error.message).toBe(`${error.reason} (line 1, column 7)`)
  })

  it("suggests no suffix for an integer that fits no type, and quotes only its start", () => {
    expect(errorOf("9".repeat(100_000)).reason).toBe(`${"9".repeat(60)}... is out of range for int64`)
  })

  it("nests to 256 levels and no further", () => {
    expect(Result.isSuccess(Yson.parse("[".repeat(256) + "]".repeat(256)))).toBe(true)
    for (const opener of ["[", "{a=", "<a="]) {
      expect(errorOf(opener.repeat(100_000))).toMatchObject({
        reason: expect.stringContaining("256 levels"),
        position: { offset: 256 * opener.length },
      })
    }
  })

  it("gives a value or a YsonError for any bytes", () => {
    fc.assert(
      fc.property(fc.oneof(fc.uint8Array(), anyNoise, anyDamaged), (input) => {
        for (const parse of [Yson.parse, Yson.parseListFragment, Yson.parseMapFragment]) {
          const result: Result.Result<Yson.Value, YsonError> = parse(input)
          if (Result.isSuccess(result)) {
            expect(Yson.parseUnsafe(Yson.toText(result.success))).toStrictEqual(result.success)
          } else {
            expect(result.failure).toBeInstanceOf(YsonError)
            expect(result.failure.position?.offset).toBeLessThanOrEqual(input.length)
          }
        }
      }),
      { numRuns: 2000 },
    )
  })
})

describe("options", () => {
  it("reports a repeated key and keeps the last value", () => {
    const repeats: Array<unknown> = []
    const value = Yson.parseUnsafe('{a=1;\n"a"=2}', { onDuplicateKey: (...repeat) => repeats.push(repeat) })
    expect(value).toEqual(map({ a: 2n }))
    expect(repeats).toEqual([["a", { line: 2, column: 1, offset: 6 }]])
  })

  it("records where keys and values are", () => {
    const positions = new Yson.Positions()
    const root = Yson.parseUnsafe('\n {"é" = [1;\n  <k=v>2]}', { positions }) as Yson.Dictionary
    const list = root.get("é") as Yson.List
    const { attributes } = list[1] as Yson.Attributed
    expect(positions.root).toEqual({ line: 2, column: 2, offset: 2 })
    expect(positions.ofKey(root, "é")).toEqual({ line: 2, column: 3, offset: 3 })
    expect(positions.ofValue(root, "é")).toEqual({ line: 2, column: 9, offset: 10 })
    expect(positions.ofValue(list, 1)).toMatchObject({ line: 3, column: 3 })
    expect(positions.ofKey(attributes, "k")).toMatchObject({ line: 3, column: 4 })
    expect(positions.ofValue(attributes, "k")).toMatchObject({ line: 3, column: 6 })
    expect(positions.ofValue(list, 2)).toBeUndefined()
    expect(positions.ofKey(new Map(root), "é")).toBeUndefined()
  })

  it("records positions in fragments", () => {
    const positions = new Yson.Positions()
    const list = Result.getOrThrow(Yson.parseListFragment("a;\nb", { positions }))
    const entries = Result.getOrThrow(Yson.parseMapFragment("a=1; b=2", { positions }))
    expect(positions.ofValue(list, 1)).toMatchObject({ line: 2, column: 1 })
    expect(positions.ofKey(entries, "b")).toMatchObject({ line: 1, column: 6 })
  })
})
