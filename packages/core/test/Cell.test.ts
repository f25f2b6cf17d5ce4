import { describe, expect, it } from "@effect/vitest"
import { ByteString, Yson } from "@weir/yson"
import fc from "fast-check"
import { Cell, Column, LogicalType } from "../src/index.ts"
import { refusal, typeOf, yson } from "./support.ts"

const cellOf = (type: string, value: unknown): Cell.Cell => Cell.fromValue(typeOf(type))(value)

const wireHex = (type: LogicalType.LogicalType, cell: Cell.Cell): string =>
  Buffer.from(ByteString.toBytes(Cell.toWire(type)(cell) as string)).toString("hex")

describe("integer cells", () => {
  it.each([
    ["int8", -128n, 127n],
    ["int16", -32_768n, 32_767n],
    ["int32", -2_147_483_648n, 2_147_483_647n],
    ["int64", -9_223_372_036_854_775_808n, 9_223_372_036_854_775_807n],
    ["uint8", 0n, 255n],
    ["uint16", 0n, 65_535n],
    ["uint32", 0n, 4_294_967_295n],
    ["uint64", 0n, 18_446_744_073_709_551_615n],
    ["date", 0n, 49_672n],
    ["datetime", 0n, 4_291_747_199n],
    ["timestamp", 0n, 4_291_747_199_999_999n],
    ["interval", -4_291_747_199_999_999n, 4_291_747_199_999_999n],
    ["date32", -53_375_809n, 53_375_807n],
    ["datetime64", -4_611_669_897_600n, 4_611_669_811_199n],
    ["timestamp64", -4_611_669_897_600_000_000n, 4_611_669_811_199_999_999n],
    ["interval64", -9_223_339_708_800_000_000n, 9_223_339_708_800_000_000n],
  ])("of %s go from %s to %s", (name, least, most) => {
    const type = typeOf(name)
    for (const edge of [least, most]) {
      const cell = cellOf(name, edge)
      expect(BigInt(cell!)).toBe(edge)
      expect(Cell.toYson(type)(cell)).toEqual(LogicalType.wireType(type) === "uint64" ? new Yson.Uint64(edge) : edge)
      expect(Cell.fromYson(type)(Cell.toYson(type)(cell))).toBe(cell)
    }
    for (const beyond of [least - 1n, most + 1n]) {
      expect(refusal(() => cellOf(name, beyond))).toBe(`${beyond} is outside the range of ${name}, ${least} to ${most}`)
    }
  })

  it("have one form: a number while that is exact, and then a bigint", () => {
    const given = [5, 5n, new Yson.Uint64(5n), -0, 2n ** 53n - 1n, 2n ** 53n, 1n - 2n ** 53n, -(2n ** 53n)]
    expect(given.map((value) => cellOf("int64", value))).toEqual([
      5,
      5,
      5,
      0,
      2 ** 53 - 1,
      2n ** 53n,
      1 - 2 ** 53,
      -(2n ** 53n),
    ])
  })
})

describe("scalar cells", () => {
  it.each<[string, unknown, Cell.Cell]>([
    ["double", -0, -0],
    ["double", NaN, NaN],
    ["float", 0.1, Math.fround(0.1)],
    ["float", -Infinity, -Infinity],
    ["bool", false, false],
    ["string", Uint8Array.of(0x61, 0xff), "a\udcff"],
    ["string", "\udcd1\udc8f", "я"],
    ["utf8", Buffer.from("я"), "я"],
    ["json", '{"a": [1]}', '{"a": [1]}'],
    ["void", null, null],
    ["{type_name=optional; item=int8}", undefined, null],
    ["{type_name=tagged; tag=t; item={type_name=optional; item=int8}}", 1n, 1],
  ])("of %s take %o", (type, value, cell) => {
    expect(cellOf(type, value)).toBe(cell)
  })

  it.each<[string, unknown, string]>([
    ["int64", 2 ** 53, "the number 9007199254740992 is too large to be exact; give it as a bigint"],
    ["int64", 1.5, "expected an integer (int64), got the number 1.5"],
    ["int64", NaN, "expected an integer (int64), got the number NaN"],
    ["int64", "1", 'expected an integer (int64), got the string "1"'],
    ["int64", null, "a value is required"],
    ["double", 1n, "expected a double, got the number 1"],
    ["float", 1e39, "1e+39 is too large for a float"],
    ["bool", 1, "expected a boolean, got the number 1"],
    ["string", {}, "expected a string, got an object"],
    ["string", "\ud83d", "the string holds half of a surrogate pair, which UTF-8 cannot encode"],
    ["utf8", Uint8Array.of(0xff), "expected valid UTF-8, got bytes"],
    ["json", "{a}", 'expected the text of a JSON value, got the string "{a}"'],
    ["null", 0, "expected null, got the number 0"],
    ["bool", "x".repeat(1000), `expected a boolean, got the string "${"x".repeat(60)}…"`],
  ])("of %s refuse a wrong value (%#)", (type, value, message) => {
    expect(refusal(() => cellOf(type, value))).toBe(message)
  })

  it("of a double take a YSON integer only if it is held exactly", () => {
    const toCell = Cell.fromYson(typeOf("double"))
    expect([toCell(3n), toCell(new Yson.Uint64(2n ** 63n))]).toEqual([3, 2 ** 63])
    expect(refusal(() => toCell(2n ** 53n + 1n))).toBe("a double cannot hold 9007199254740993")
  })

  it("make rows equal only if nothing would change on disk", () => {
    expect(Cell.sameRows([NaN, 2n ** 60n, "a"], [NaN, 2n ** 60n, "a"])).toBe(true)
    expect([Cell.sameRows([0], [-0]), Cell.sameRows([1], [1, null])]).toEqual([false, false])
    expect([[null, null], [null, 0], [""], [false]].map(Cell.isAllNull)).toEqual([true, false, false, false])
  })
})

describe("uuid cells", () => {
  const TEXT = "00112233-4455-6677-8899-aabbccddeeff"
  const BYTES = Buffer.from("33221100554477668899aabbccddeeff", "hex")

  it("are lower-case text, and on the wire have the first three groups reversed", () => {
    expect(cellOf("uuid", TEXT.toUpperCase())).toBe(TEXT)
    expect(wireHex(typeOf("uuid"), TEXT)).toBe(BYTES.toString("hex"))
  })

  it("are read from YTsaurus's bytes", () => {
    expect([cellOf("uuid", BYTES), Cell.fromYson(typeOf("uuid"))(ByteString.fromBytes(BYTES))]).toEqual([TEXT, TEXT])
  })

  it.each(["", TEXT.slice(1), TEXT.replaceAll("-", ""), "not-a-valid-uuid"])("refuse the text %j", (text) => {
    expect(refusal(() => Column.Uuid.encode(text))).toContain("expected a uuid such as")
  })
})

describe("decimal cells", () => {
  it.each([
    [5, 2, "1.5", "1.50", "80000096"],
    [5, 2, "+001.5000", "1.50", "80000096"],
    [5, 2, "-0.01", "-0.01", "7fffffff"],
    [5, 2, "-0", "0.00", "80000000"],
    [9, 0, "999999999", "999999999", "bb9ac9ff"],
    [2, 2, "0.99", "0.99", "80000063"],
    [10, 0, "1", "1", "8000000000000001"],
    [18, 0, "-1", "-1", "7fffffffffffffff"],
    [19, 0, "1", "1", `80${"00".repeat(14)}01`],
    [38, 0, "1", "1", `80${"00".repeat(14)}01`],
    [39, 0, "1", "1", `80${"00".repeat(30)}01`],
    [5, 2, "NaN", "nan", "ffffffff"],
    [5, 2, "inf", "inf", "fffffffe"],
    [5, 2, "-inf", "-inf", "00000002"],
  ])("of decimal(%i, %i) hold %s as %s, which is %s on the wire", (precision, scale, given, cell, hex) => {
    const type = LogicalType.decimal(precision, scale)
    expect([Cell.fromValue(type)(given), wireHex(type, cell)]).toEqual([cell, hex])
    expect(Cell.fromValue(type)(Buffer.from(hex, "hex"))).toBe(cell)
  })

  it("survive the wire at every precision", () => {
    const cases = fc.integer({ min: 1, max: 76 }).chain((precision) => {
      const most = 10n ** BigInt(precision) - 1n
      return fc.tuple(fc.constant(precision), fc.bigInt({ min: -most, max: most }))
    })
    fc.assert(
      fc.property(cases, ([precision, value]) => {
        const type = LogicalType.decimal(precision, 0)
        expect(Cell.fromYson(type)(Cell.toWire(type)(Cell.fromValue(type)(value)))).toBe(String(value))
      }),
    )
  })

  it.each(["0.001", "10000000"])("refuse %s rather than round it", (text) => {
    expect(refusal(() => Column.Decimal(9, 2).encode(text))).toBe(`${text} does not fit decimal(9, 2)`)
  })

  it.each(["", "12,5", "1e", "null", "none"])("refuse the text %j", (text) => {
    expect(refusal(() => Column.Decimal(9, 2).encode(text))).toContain("expected a decimal number such as 12.50")
  })
})

describe("any and composite cells", () => {
  const STRUCT =
    "{type_name=struct; members=[{name=id; type=uint8}; {name=note; type={type_name=optional; item=utf8}}]}"
  const NAMED = "{type_name=variant; members=[{name=left; type=int8}; {name=right; type=string}]}"
  const NUMBERED = "{type_name=variant; elements=[{type=int8}; {type=string}]}"
  const TWICE_OPTIONAL = "{type_name=optional; item={type_name=optional; item=int8}}"

  it.each([
    ["yson", '<a=1>{b=[2u; 0.5; #; "\\xFF"]}', '<"a"=1;>{"b"=[2u;0.5;#;"\\xFF";];}'],
    ["{type_name=list; item=double}", "[1; 2.5]", "[1.;2.5;]"],
    [STRUCT, "{note=x; id=1}", '{"id"=1u;"note"="x";}'],
    [STRUCT, "[1; x]", '{"id"=1u;"note"="x";}'],
    [STRUCT, "{id=1}", '{"id"=1u;"note"=#;}'],
    [STRUCT, "[1]", '{"id"=1u;"note"=#;}'],
    [NAMED, "[1; x]", '["right";"x";]'],
    [NAMED, "[left; 1u]", '["left";1;]'],
    [NUMBERED, "[1u; x]", '[1;"x";]'],
    ["{type_name=dict; key=string; value=int8}", "{a=1}", '[["a";1;];]'],
    [TWICE_OPTIONAL, "[#]", "[#;]"],
    [TWICE_OPTIONAL, "#", null],
  ])("of %s hold %s in one form", (text, value, cell) => {
    const type = typeOf(text)
    expect(Cell.fromYson(type)(yson(value))).toBe(cell)
    expect(Cell.fromYson(type)(Cell.toYson(type)(cell))).toBe(cell)
    expect(Cell.fromYson(type)(Cell.toWire(type)(cell))).toBe(cell)
  })

  it.each([
    ["{type_name=list; item=int8}", "1", "expected a list, got the number 1"],
    ["{type_name=list; item=int8}", "[1; #]", "item 1: expected an integer (int8), got null"],
    [`{type_name=list; item=${STRUCT}}`, "[{id=256}]", 'item 0: member "id": 256 is outside the range of uint8'],
    [STRUCT, "{id=1; nots=x}", 'there is no member "nots". Did you mean "note"?'],
    [STRUCT, "[1; x; y]", "expected a list of 2, got 3"],
    [STRUCT, "x", "expected a struct"],
    [NAMED, "[middle; 1]", "expected one of the alternatives left, right"],
    [NUMBERED, "[2; 1]", "expected one of the alternatives 0, 1"],
    [NUMBERED, "[1; 1]", "alternative 1: expected a string"],
    [TWICE_OPTIONAL, "1", "expected a list of 1"],
  ])("of %s refuse %s", (type, value, message) => {
    expect(refusal(() => Cell.fromYson(typeOf(type))(yson(value)))).toContain(message)
  })
})
