import { describe, expect, it } from "@effect/vitest"
import { ByteString, Yson } from "@weir/yson"
import * as Result from "effect/Result"
import fc from "fast-check"
import { Cell, FarmHash, Key } from "../src/index.ts"
import { failureOf, refusal, schemaOf, yson } from "./support.ts"

const layoutOf = (columns: string): Key.Layout => Result.getOrThrow(Key.layout(schemaOf(columns)))

const computed = (expression: string, type = "uint64", name = "h"): string =>
  `{name=${name}; type=${type}; expression=${Yson.toText(expression)}}`

const hashOf = (...values: Array<Yson.Value>): Cell.Cell => Cell.integer(FarmHash.hash(values))

describe("key expressions", () => {
  const PLAIN = `{name=s; type=string}; {name=i; type=int64}; {name=u; type=uint64}; {name=y; type=any};
    {name=d; type=double}; {name="odd name"; type=string}; {name=nothing; type=int64}`
  const ROW = ["Abc", -7, 456, '[1;"value";]', 0.5, "x", null]
  const HASH_OF_456 = 2044001940267648219n

  it.each<[string, string, Cell.Cell]>([
    ["farm_hash(u)", "uint64", HASH_OF_456],
    [" FARM_HASH ( u ) ", "uint64", HASH_OF_456],
    ["farm_hash(u) * 1009", "uint64", (HASH_OF_456 * 1009n) % 2n ** 64n],
    ["farm_hash(u) % 100", "uint64", 19],
    ["farm_hash(-1) % 64", "uint64", 24],
    ["farm_hash(s, 123)", "uint64", hashOf("Abc", 123n)],
    [
      `farm_hash("a,b", 'say "x"', 5u, true, %false, null, #)`,
      "uint64",
      hashOf("a,b", 'say "x"', 5n, true, false, null, null),
    ],
    ["farm_hash([odd name], `odd name`)", "uint64", hashOf("x", "x")],
    ["farm_hash(nothing)", "uint64", 3315701238936582721n],
    ["farm_hash(any_to_yson_string(y))", "uint64", 5074273704489249393n],
    ["7", "uint64", 7],
    ["1 + 2 * 3 - (4 - 1)", "int64", 4],
    ["10 - 3 - 2", "int64", 5],
    ["1 << 2 + 1 | 6 & 3", "int64", 10],
    ["i / 2", "int64", -3],
    ["i % 4", "int64", -3],
    ["i >> 1", "int64", -4],
    ["~i + -i", "int64", 13],
    ["u - 457", "uint64", 2n ** 64n - 1n],
    ["9223372036854775807 + 1", "int64", -(2n ** 63n)],
    ["uint64(i)", "uint64", 2n ** 64n - 7n],
    ["int64(u) + i", "int64", 449],
    ["nothing + 1", "int64", null],
    ["concat(lower(s), numeric_to_string(i))", "string", "abc-7"],
    ["timestamp_floor_hour(7300)", "int64", 7200],
    ["timestamp_floor_day(90000)", "int64", 86_400],
  ])("computes %s", (expression, type, expected) => {
    expect(layoutOf(`${computed(expression, type)}; ${PLAIN}`).fromPlain(ROW).cells[0]).toBe(expected)
  })

  it.each([
    ["farm_hash(ss)", 'the key has no plain column "ss". Did you mean "s"?'],
    ["farm_hash(h)", 'the key has no plain column "h"'],
    ["farmhash(s)", 'Weir cannot compute the function "farmhash". Did you mean "farm_hash"?'],
    ["constructor(s)", 'Weir cannot compute the function "constructor"'],
    ["farm_hash(d)", "farm_hash takes int64, uint64, boolean, string, but not double"],
    ["farm_hash(y)", "but not any; wrap it in any_to_yson_string(…)"],
    ["uint64(i, i)", "uint64 takes 1 argument, not 2"],
    ["u + i", '"+" needs integers of one type, not uint64 and int64'],
    ["s * 2", '"*" needs integers of one type, not string and int64'],
    ["i", "it gives int64, but the column is uint64"],
    ["farm_hash(s", 'expected "," or ")", found its end'],
    ["farm_hash(s,)", 'expected a column, a literal or a function, found ")"'],
    ["(u", 'expected ")", found its end'],
    ["u u", 'expected an operator, found "u"'],
    ['farm_hash("open)', "expected a column, a literal or a function"],
    ["99999999999999999999", "99999999999999999999 is not a valid literal"],
  ])("refuses %s", (expression, message) => {
    const problems = failureOf(Key.layout(schemaOf(`${computed(expression)}; ${PLAIN}`)))
    expect(problems).toEqual([{ path: [0, "expression"], message: expect.stringContaining(message) }])
    expect(problems[0].message).toContain(`The expression ${JSON.stringify(expression)} of column "h": `)
  })

  it("computes two columns of one key, wherever they stand", () => {
    const layout = layoutOf(
      `${computed("farm_hash(a)")}; {name=a; type=string}; ${computed("farm_hash(b, a)", "uint64", "g")}; {name=b; type=int64}`,
    )
    expect(layout.fromPlain(["x", 1]).cells).toEqual([hashOf("x"), "x", hashOf(1n, "x"), 1])
  })

  it("refuses one that is nested without end", () => {
    const [{ message }] = failureOf(Key.layout(schemaOf(computed("(".repeat(100_000)))))
    expect(message).toMatch(/it has more than 500 tokens$/)
  })

  it("reports every bad expression", () => {
    const problems = failureOf(Key.layout(schemaOf(`${computed("a")}; ${computed("b", "uint64", "g")}`)))
    expect(problems.map(({ path }) => path[0])).toEqual([0, 1])
  })

  it("names the key for which an expression divides by zero", () => {
    const key = layoutOf(`${computed("10 / u")}; {name=u; type=uint64}`).fromPlain([0])
    expect(refusal(() => key.cells)).toBe('The expression "10 / u" of column "h", for (u=0): division by zero')
  })

  it.each([
    ["{type_name=optional; item=yson}", '["я"; {a=1u}]', '["\\xD1\\x8F";{"a"=1u;};]'],
    ["{type_name=struct; members=[{name=a; type=int64}; {name=b; type=string}]}", "{b=x; a=1}", '[1;"x";]'],
    ["{type_name=variant; members=[{name=a; type=int64}; {name=b; type=string}]}", "[b; x]", '[1;"x";]'],
  ])("gives any_to_yson_string a %s as YTsaurus stores it", (type, value, text) => {
    const layout = layoutOf(`${computed("any_to_yson_string(v)", "string")}; {name=v; type_v3=${type}}`)
    const cell = Cell.fromYson(layout.plainSchema.columns[0].type)(yson(value))
    expect(layout.fromPlain([cell]).cells[0]).toBe(text)
  })

  it("hashes a decimal by its bytes", () => {
    const layout = layoutOf(`${computed("farm_hash(v)")}; {name=v; type_v3={type_name=decimal; precision=3; scale=2}}`)
    expect(layout.fromPlain(["0.01"]).cells[0]).toBe(hashOf(ByteString.fromBytes(Uint8Array.of(0x80, 0, 0, 1))))
  })
})

describe("keys", () => {
  const layout = layoutOf(`${computed("farm_hash(id)")}; {name=id; type=string}; {name=time; type=uint64}`)

  it("take computed cells as given", () => {
    const key = layout.fromCells([5, "a", 1])
    expect(key.cells).toEqual([5, "a", 1])
    expect(key.plain).toEqual(["a", 1])
  })

  it("are taken out of rows by column name", () => {
    const extract = Key.extractor(
      layout,
      schemaOf("{name=time; type=uint64; required=%true}; {name=x; type=double}; {name=id; type=string}"),
    )
    expect(extract([9, 0.5, "a"]).cells).toEqual([hashOf("a"), "a", 9])
  })

  it.each(["{name=id; type=string}", "{name=id; type=string}; {name=time; type=int64}"])(
    "cannot be taken out of rows of %s",
    (columns) => {
      expect(refusal(() => Key.extractor(layout, schemaOf(columns)))).toContain('needs a column "time" of type uint64')
    },
  )

  it("are shown without their computed columns", () => {
    expect(Key.format(layout.fromPlain(['a"b', null]))).toBe('(id="a\\"b", time=null)')
    expect(Key.format(Key.none)).toBe("()")
  })

  it("F9: 2^53, 2^53 + 1 and 2^64 - 1 are three exact keys, in order", () => {
    const wide = layoutOf("{name=id; type=uint64}")
    const values = [2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n]
    const keys = values.map((value) => wide.fromPlain([Cell.fromValue(wide.schema.columns[0].type)(value)]))
    expect(
      keys
        .map(({ cells }) => cells)
        .toReversed()
        .toSorted(Key.order(wide.schema))
        .flat(),
    ).toEqual(values)
    expect(keys.map(Key.format)).toEqual([
      "(id=9007199254740992)",
      "(id=9007199254740993)",
      "(id=18446744073709551615)",
    ])
  })
})

describe("key order", () => {
  const DECIMAL = "{type_name=decimal; precision=5; scale=2}"

  it.each([
    ["int64", "#; -9223372036854775808; -1; 0; 9007199254740991; 9007199254740992"],
    ["uint64", "#; 0u; 9223372036854775808u; 18446744073709551615u"],
    ["double", "#; %-inf; -1.5; 0.; %inf; %nan"],
    ["bool", "#; %false; %true"],
    ["string", '#; ""; B; a; ab; "\\uFFFF"; "😀"; "\\xFF"'],
    ["uuid", '"01000000-0000-0000-0000-000000000000"; "00000001-0000-0000-0000-000000000000"'],
    [DECIMAL, '#; "-inf"; "-10"; "-9"; "0"; "9"; "10"; inf; nan'],
    ["yson", '#; -1; 100; 1u; 0.5; %false; %true; ""; a; []; [#]; [1]; [1; 1]; [2]; [a]'],
    ["{type_name=list; item=int64}", "#; []; [2]; [2; 0]; [10]"],
    [`{type_name=list; item=${DECIMAL}}`, '["-10"]; ["-9"]; ["9"]; ["10"]'],
    [`{type_name=dict; key=string; value=${DECIMAL}}`, '[]; [[a; "9"]]; [[a; "10"]]; [[b; "1"]]'],
    [
      `{type_name=tuple; elements=[{type={type_name=optional; item={type_name=optional; item=${DECIMAL}}}}]}`,
      '[#]; [[#]]; [["9"]]; [["10"]]',
    ],
    ["{type_name=struct; members=[{name=z; type=int64}; {name=a; type=int64}]}", "{z=1; a=2}; {a=1; z=2}"],
    ["{type_name=variant; members=[{name=z; type=int64}; {name=a; type=int64}]}", "[z; 1]; [z; 2]; [a; 0]"],
    [`{type_name=variant; elements=[{type=string}; {type=${DECIMAL}}]}`, '[0; z]; [1; "9"]; [1; "10"]'],
  ])("sorts %s as YTsaurus does", (type, ascending) => {
    const schema = schemaOf(`{name=v; type_v3={type_name=optional; item=${type}}}`)
    const rows = (yson(`[${ascending}]`) as Yson.List).map((value) => [Cell.fromYson(schema.columns[0].type)(value)])
    const compare = Key.order(schema)
    expect(rows.map((left) => rows.map((right) => compare(left, right)))).toEqual(
      rows.map((_, left) => rows.map((_, right) => Math.sign(left - right))),
    )
  })

  it("sorts strings by their bytes", () => {
    const compare = Key.order(schemaOf("{name=v; type=string}"))
    const bytes = fc.oneof(
      fc.uint8Array(),
      fc.string({ unit: "binary" }).map((text) => Buffer.from(text)),
    )
    fc.assert(
      fc.property(bytes, bytes, (left, right) => {
        expect(compare([ByteString.fromBytes(left)], [ByteString.fromBytes(right)])).toBe(Buffer.compare(left, right))
      }),
    )
  })

  it("goes column by column, honours descending, and puts a prefix first", () => {
    const compare = Key.order(
      schemaOf("{name=a; type=int64; sort_order=ascending}; {name=b; type=int64; sort_order=descending}"),
    )
    expect([[2, 9], [1, 1], [1], [1, 2], []].toSorted(compare)).toEqual([[], [1], [1, 2], [1, 1], [2, 9]])
  })

  it("takes the two zeros for equal", () => {
    expect(Key.order(schemaOf("{name=v; type=double}"))([-0], [0])).toBe(0)
  })

  it("refuses maps", () => {
    expect(refusal(() => Key.order(schemaOf("{name=v; type=any}"))(["{}"], ["1"]))).toContain("have no order")
  })
})
