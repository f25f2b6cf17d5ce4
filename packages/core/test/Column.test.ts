import { describe, expect, it } from "@effect/vitest"
import { Cell, Column, LogicalType, TableSchema } from "../src/index.ts"
import { RowCodec } from "../src/unstable.ts"
import { refusal, typeOf, yson } from "./support.ts"

const Point = Column.Struct({ x: Column.Int64.required, label: Column.String })

describe("Column", () => {
  it.each<[string, unknown, Column.Column<unknown>]>([
    ["int8", -128, Column.Int8],
    ["int16", 32_767, Column.Int16],
    ["int32", -(2 ** 31), Column.Int32],
    ["int64", 1n, Column.Int64],
    ["int64", -(2n ** 63n), Column.Int64],
    ["int64", Number.MIN_SAFE_INTEGER, Column.Int64Number],
    ["uint8", 255, Column.Uint8],
    ["uint16", 65_535, Column.Uint16],
    ["uint32", 2 ** 32 - 1, Column.Uint32],
    ["uint64", 2n ** 64n - 1n, Column.Uint64],
    ["uint64", Number.MAX_SAFE_INTEGER, Column.Uint64Number],
    ["uint64", 4_102_434_000, Column.UnixTime],
    ["float", 0.5, Column.Float],
    ["double", -0, Column.Double],
    ["boolean", false, Column.Boolean],
    ["string", "", Column.String],
    ["string", Uint8Array.of(0, 0xff, 0xd1, 0x8f), Column.Bytes],
    ["utf8", "я😀", Column.Utf8],
    ["json", "[1, 2]", Column.Json],
    ["uuid", "123e4567-e89b-12d3-a456-426614174000", Column.Uuid],
    ["decimal(4, 2)", "-12.50", Column.Decimal(4, 2)],
    ["date", 49_672, Column.Date],
    ["datetime", 4_291_747_199, Column.Datetime],
    ["timestamp", 4_291_747_199_999_999, Column.Timestamp],
    ["interval", -4_291_747_199_999_999, Column.Interval],
    ["any", yson("<a=1>{b=[18446744073709551615u; 1.]}"), Column.Yson],
    ["list<optional<uint64>>", [2n ** 64n - 1n, null], Column.List(Column.Uint64)],
    ["list<list<string>>", [[], [Uint8Array.of(0xff)]], Column.List(Column.List(Column.Bytes.required).required)],
    ["list<optional<any>>", [null, 1n, [0.5]], Column.List(Column.Yson)],
    ["tuple<double, optional<boolean>>", [1, null], Column.Tuple(Column.Double.required, Column.Boolean)],
    [
      "dict<int64, optional<utf8>>",
      new Map([
        [1n, "a"],
        [2n, null],
      ]),
      Column.Dict(Column.Int64.required, Column.Utf8),
    ],
    ['struct<"x": int64, "label": optional<string>>', { x: 1n, label: null }, Point],
    ['struct<"__proto__": optional<int8>>', { ["__proto__"]: 1 }, Column.Struct({ ["__proto__"]: Column.Int8 })],
  ])("of %s gives back %o, also by way of YSON", (type, value, column) => {
    const cell = column.encode(value)
    expect(LogicalType.format(column.type)).toBe(`optional<${type}>`)
    expect(column.decode(cell)).toStrictEqual(value)
    expect(Cell.fromYson(column.type)(Cell.toYson(column.type)(cell))).toBe(cell)
    expect([column.encode(null), column.encode(undefined), column.decode(null)]).toEqual([null, null, null])
  })

  it.each<[string, unknown, Column.Column<unknown>]>([
    ["-1 is outside the range of uint64", -1n, Column.Uint64],
    ["9007199254740992 is too large for a number; use a bigint column", 2n ** 53n, Column.Int64Number],
    ["looks like milliseconds", 1_714_215_000_000, Column.UnixTime],
    ["a value is required", null, Column.String.required],
    ["expected an array, got a map", new Map(), Column.List(Column.Int8)],
    ["item 1: a value is required", [1, null], Column.List(Column.Int8.required)],
    ["expected an array of 2, got 1", [1], Column.Tuple(Column.Int8, Column.Int8)],
    ["expected a Map, got an object", { a: 1 }, Column.Dict(Column.String.required, Column.Int8)],
    ["expected an object, got a list", [1n, "a"], Point],
    ['member "x": a value is required', { label: "a" }, Point],
    ['there is no member "lable". Did you mean "label"?', { x: 1n, lable: "a" }, Point],
    ['item 0: member "label": expected a string', [{ x: 1n, label: 1 }], Column.List(Point)],
    ["YSON", { plain: "object" }, Column.Yson],
  ])("refuses a value: %s", (message, value, column) => {
    expect(refusal(() => column.encode(value))).toContain(message)
  })

  it("refuses to read a cell that its type cannot hold", () => {
    expect(refusal(() => Column.Uint64Number.decode(2n ** 53n))).toContain("use a bigint column")
    expect(refusal(() => Column.UnixTime.decode(1_714_215_000_000_000_000n))).toContain("looks like nanoseconds")
    expect(refusal(() => Column.Int8.required.decode(null))).toBe("a value is required")
  })

  it("reads only null as the default, and can still store null", () => {
    const column = Column.Int64.withDefault(7n)
    expect([column.decode(null), column.decode(0), column.encode(null)]).toEqual([7n, 0n, null])
  })

  it("gives each reader a default of its own", () => {
    const given = [1]
    const column = Column.List(Column.Int8.required).withDefault(given)
    given.push(2)
    ;(column.decode(null) as Array<number>).push(3)
    expect(column.decode(null)).toEqual([1])
  })

  it("checks a default at once", () => {
    expect(refusal(() => Column.Uint8.withDefault(256))).toContain("The default: 256 is outside the range")
  })

  it.each<[string, unknown]>([
    ["int32", 1],
    ["timestamp", 1],
    ["int64", 1n],
    ["timestamp64", 1n],
    ["{type_name=list; item=int8}", [1n]],
    ["{type_name=optional; item={type_name=optional; item=int8}}", [null]],
    ["void", null],
  ])("of the run-time type %s has values such as %o", (text, value) => {
    const column = Column.of(typeOf(text))
    expect([column.type, column.decode(column.encode(value))]).toEqual([typeOf(text), value])
  })

  it("makes a schema in the order of the fields, and refuses what is no column", () => {
    expect(TableSchema.format(Column.toSchema({ b: Column.Bytes, a: Column.UnixTime }))).toBe("(b string, a uint64)")
    expect(refusal(() => Column.toSchema({ a: "string" as never }))).toBe(
      '"a" needs a name and a Column, such as Column.String',
    )
    expect(refusal(() => Column.toSchema({ "": Column.String }))).toContain("needs a name")
  })
})

it("a row's codec takes and refuses what its columns do, also where it does not call them", () => {
  const { Int64Number, Uint64Number, UnixTime, Double, String: Text, Utf8 } = Column
  const values = [
    null,
    undefined,
    0,
    -0,
    -1,
    1.5,
    2 ** 53 - 1,
    2 ** 53,
    4_102_434_001,
    NaN,
    7n,
    true,
    "",
    "é",
    "\udcff",
    "\ud800",
    "x".repeat(2 ** 24 + 1),
  ]
  const outcome = (work) => {
    try {
      return work()
    } catch {
      return "refused"
    }
  }
  for (const nullable of [Int64Number, Uint64Number, UnixTime, Double, Column.Boolean, Text, Utf8]) {
    for (const column of [nullable, nullable.required]) {
      const codec = RowCodec.typed({ a: column }, Column.toSchema({ a: column }))
      for (const value of values) {
        const cell = outcome(() => column.encode(value))
        expect(
          Object.is(
            outcome(() => codec.encode({ a: value })[0]),
            cell,
          ),
        ).toBe(true)
        if (cell !== "refused") expect(codec.decode([cell]).a).toBe(column.decode(cell))
      }
    }
  }
})
