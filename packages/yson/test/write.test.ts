import { describe, expect, it } from "@effect/vitest"
import * as Result from "effect/Result"
import fc from "fast-check"
import { Yson } from "../src/index.ts"
import { anyValue, describeValue, map, mapOf, thrownBy, uint } from "./support.ts"

describe("toText", () => {
  it.each<[string, Yson.Value]>([
    ['[1;"value";]', [1n, "value"]],
    ['<"a"=#;>{"b"=%true;"c"=2u;}', new Yson.Attributed(map({ a: null }), map({ b: true, c: uint(2n) }))],
    ["<>[]", new Yson.Attributed(map({}), [])],
    ["[1.;-0.;0.1;%nan;%inf;%-inf;]", [1, -0, 0.1, NaN, Infinity, -Infinity]],
    ["[100000000000000000000.;1e+21;-0.00000000015;1e-11;]", [1e20, 1e21, -1.5e-10, 1e-11]],
    [String.raw`"\"\\\r\n\t'"`, "\"\\\r\n\t'"],
    [String.raw`"\1 \18\0017\x08 \010a\x7F"`, "\x01 \x018\x017\b \ba\x7f"],
    [String.raw`"\xC3\xA9\377f"`, "é\udcfff"],
  ])("writes %s", (text, value) => {
    expect(Yson.toText(value)).toBe(text)
  })

  it("indents when pretty", () => {
    const lines = ["<", '    "a" = 1;', "> {", '    "b" = [', "        {};", "    ];", "}"]
    expect(Yson.toText(Yson.parseUnsafe("<a=1>{b=[{}]}"), { pretty: true })).toBe(lines.join("\n"))
  })

  it("ends each item of a fragment with a newline", () => {
    expect(Yson.toTextListFragment([1n, [2n]])).toBe("1;\n[2;];\n")
    expect(Yson.toTextMapFragment(map({ a: 1n }))).toBe('"a"=1;\n')
  })
})

describe("round trips", () => {
  const pretty = { pretty: true }

  it("keep a node", () => {
    fc.assert(
      fc.property(anyValue, (value) => {
        expect(Yson.toText(value)).toMatch(/^[ -~]+$/)
        for (const written of [Yson.toText(value), Yson.toText(value, pretty), Yson.toBinary(value)]) {
          const read = Yson.parseUnsafe(written)
          expect(describeValue(read)).toEqual(describeValue(value))
          expect(Yson.equals(read, value)).toBe(true)
        }
      }),
      { numRuns: 500 },
    )
  })

  it("keep a list fragment", () => {
    fc.assert(
      fc.property(fc.array(anyValue), (items) => {
        const text = [Yson.toTextListFragment(items), Yson.toTextListFragment(items, pretty)]
        for (const written of [...text, Yson.toBinaryListFragment(items)]) {
          expect(describeValue(Result.getOrThrow(Yson.parseListFragment(written)))).toEqual(describeValue(items))
        }
      }),
    )
  })

  it("keep a map fragment", () => {
    fc.assert(
      fc.property(mapOf(anyValue), (entries) => {
        const text = [Yson.toTextMapFragment(entries), Yson.toTextMapFragment(entries, pretty)]
        for (const written of [...text, Yson.toBinaryMapFragment(entries)]) {
          expect(describeValue(Result.getOrThrow(Yson.parseMapFragment(written)))).toEqual(describeValue(entries))
        }
      }),
    )
  })

  it("keep long strings and the deepest nesting", () => {
    const deepest = Yson.parseUnsafe("[".repeat(255) + "]".repeat(255))
    const value = ["é".repeat(100_000), "\udcffa".repeat(100_000), deepest]
    expect(Yson.parseUnsafe(Yson.toBinary(value))).toEqual(value)
    expect(Yson.parseUnsafe(Yson.toText(value))).toEqual(value)
  })
})

describe.each([Yson.toText, Yson.toBinary, Yson.toJson])("$name", (write) => {
  const cycle: Array<unknown> = []
  cycle.push(cycle, cycle)
  const attributed = new Yson.Attributed(map({}), 1n)

  it.each<[string, unknown]>([
    ["found undefined: use null (at /a/1)", new Map([["a", [1n, undefined]]])],
    ["found a plain object: use a Map (at the top level)", { a: 1n }],
    ["found an instance of Uint8Array (at /0)", [new Uint8Array(1)]],
    ["out of range for int64: wrap it in a Uint64 (at /0/@id)", [new Yson.Attributed(map({ id: 2n ** 63n }), null)]],
    ["out of range for int64 (at", -(2n ** 63n) - 1n],
    ["lone surrogate U+D800", "\ud800"],
    [String.raw`(at /\ud800)`, map({ "\ud800": null })],
    ["Expected a string as a key but found a number", new Map([[1, null]])],
    ["Two keys stand for the same bytes", map({ é: 1n, "\udcc3\udca9": 2n })],
    ["at most one block of attributes", new Yson.Attributed(map({}), attributed as never)],
    ["Expected a Map of attributes", new Yson.Attributed({} as never, null)],
    ["or contains itself (at /0/0/", cycle],
  ])("refuses with %s", (message, value) => {
    expect(thrownBy(() => write(value as Yson.Value)).message).toContain(message)
  })
})

it("refuses a fragment of the wrong kind", () => {
  expect(thrownBy(() => Yson.toTextListFragment("ab" as never)).message).toContain("Expected an array")
  expect(thrownBy(() => Yson.toBinaryMapFragment([] as never)).message).toContain("Expected a Map")
})

it.each([-1n, 2n ** 64n, 1])("makes no Uint64 of %o", (value) => {
  expect(thrownBy(() => uint(value as bigint)).message).toContain("from 0 to 18446744073709551615")
})

describe("toJson", () => {
  it("keeps integers exact and doubles apart from them", () => {
    const value = Yson.parseUnsafe("[-9223372036854775808;18446744073709551615u;1.;-0.;0.5;1e21;%nan;%inf;%-inf;#]")
    expect(Yson.toJson(value)).toBe(
      '[-9223372036854775808,18446744073709551615,1.0,-0.0,0.5,1e+21,"nan","inf","-inf",null]',
    )
  })

  it("writes attributes and raw bytes", () => {
    expect(Yson.toJson(new Yson.Attributed(map({ a: true }), "é\udcff"))).toBe(
      String.raw`{"$attributes":{"a":true},"$value":"é\udcff"}`,
    )
  })

  it("indents as JSON.stringify does", () => {
    const json = Yson.toJson(Yson.parseUnsafe("{a=<b=[1;2]>{c={}};d=<>[]}"), { pretty: true })
    const expected = { a: { $attributes: { b: [1, 2] }, $value: { c: {} } }, d: { $attributes: {}, $value: [] } }
    expect(json).toBe(JSON.stringify(expected, null, 2))
  })

  it("is JSON for any value, and the same JSON when pretty", () => {
    fc.assert(
      fc.property(anyValue, (value) => {
        expect(JSON.parse(Yson.toJson(value, { pretty: true }))).toEqual(JSON.parse(Yson.toJson(value)))
      }),
    )
  })
})

describe("equals", () => {
  it("tells apart types, signs of zero and attributes", () => {
    const texts = '# 0 0u 1u 0. -0. %nan %false "" "0" [] [0] [0;0] {} {a=#} {b=#} {a=0} <>0 <a=#>0 <a=#>1'.split(" ")
    for (const a of texts) {
      expect(texts.filter((b) => Yson.equals(Yson.parseUnsafe(a), Yson.parseUnsafe(b)))).toEqual([a])
    }
  })

  it("ignores the order of keys and the spelling of bytes", () => {
    expect(Yson.equals(map({ a: 1n, é: "é" }), map({ "\udcc3\udca9": "\udcc3\udca9", a: 1n }))).toBe(true)
  })
})
