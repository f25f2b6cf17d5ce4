import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import { Column, Payload } from "../src/index.ts"
import { refusal, schemaOf } from "./support.ts"

const schema = schemaOf(`{name=name; type=string; required=%true}; {name=count; type=uint64}; {name=small; type=int32};
  {name=price; type=double}; {name=flag; type=boolean}; {name=extra; type=any}`)

const NULLS = { name: null, count: null, small: null, price: null, flag: null, extra: null }
const VALUES = { name: "я", count: 2n ** 64n - 1n, small: -5, price: 0.5, flag: true, extra: [1n, 2n] }

const payload = Payload.make(schema, VALUES)

describe("Payload", () => {
  it("is read by name or by position", () => {
    expect([payload.get("count"), payload.get(1), payload.schema]).toEqual([VALUES.count, VALUES.count, schema])
    expect(payload.toRecord()).toEqual(VALUES)
  })

  it("is all null when empty, even in required columns", () => {
    expect(Payload.empty(schema).toRecord()).toEqual(NULLS)
    expect(Payload.empty(schema).get("small", Column.Int64)).toBe(null)
    expect(Payload.empty(schema).get("small", Column.Int64.withDefault(3n))).toBe(3n)
  })

  it.each<[string, unknown, Column.Column<unknown>]>([
    ["name", "я", Column.String],
    ["name", "я", Column.Utf8.required],
    ["name", Uint8Array.of(0xd1, 0x8f), Column.Bytes],
    ["count", VALUES.count, Column.Uint64],
    ["small", -5n, Column.Int64],
    ["small", -5, Column.Int8],
    ["extra", [1, 2], Column.List(Column.Int8)],
  ])("reads %s as %o where that type is expected", (name, value, column) => {
    expect(payload.get(name, column)).toEqual(value)
  })

  it.each<[string, string, Column.Column<unknown>]>([
    ["count", "18446744073709551615 is outside the range of int32", Column.Int32],
    ["count", "18446744073709551615 is too large for a number", Column.Uint64Number],
    ["small", "-5 is outside the range of uint64", Column.Uint64],
    ["small", "it is int32, and cannot be read as string", Column.String],
    ["small", "it is int32, and cannot be read as double", Column.Double],
    ["name", "it is string, and cannot be read as boolean", Column.Boolean],
    ["extra", "item 0: expected a string", Column.List(Column.String)],
  ])("refuses to read %s: %s", (name, message, column) => {
    expect(refusal(() => payload.get(name, column))).toContain(`Column "${name}": ${message}`)
  })

  it.each<[string | number, string]>([
    ["cont", 'There is no column "cont". Did you mean "count"?'],
    ["__proto__", 'There is no column "__proto__". Known: "name", "count", "small", "price", "flag", "extra".'],
    [6, "There is no column 6 in a row of 6"],
    [-1, "There is no column -1 in a row of 6"],
    [0.5, "There is no column 0.5 in a row of 6"],
  ])("refuses the column %j in get and in set", (column, message) => {
    expect(refusal(() => payload.get(column))).toBe(message)
    expect(refusal(() => payload.toBuilder().set(column, null))).toBe(message)
  })

  it("is equal to another with the same columns and values", () => {
    const ofA = (type: string): Payload.Payload => Payload.empty(schemaOf(`{name=a; type=${type}}`))
    expect(Payload.equals(payload, Payload.make({ ...schema }, VALUES))).toBe(true)
    expect(Payload.equals(payload, payload.toBuilder().set("flag", false).finish())).toBe(false)
    expect(Payload.equals(ofA("int8"), ofA("string"))).toBe(false)
  })

  it("shares nothing with the values that went in or came out", () => {
    const list = [1n]
    const row = Payload.make(schema, { extra: list })
    list.push(2n)
    ;(row.get("extra") as Array<bigint>).push(3n)
    expect(row.get("extra")).toEqual([1n])
  })
})

describe("a Payload's builder", () => {
  it("starts from the row, and leaves it as it was", () => {
    const changed = payload.toBuilder().set("small", 1).set(4, false).finish()
    expect([changed.toRecord(), payload.toRecord()]).toEqual([{ ...VALUES, small: 1, flag: false }, VALUES])
  })

  it("is reset to nulls by finish, and then no longer reaches the finished row", () => {
    const builder = payload.toBuilder()
    const first = builder.finish()
    const second = builder.set("small", 1).finish()
    expect([first, second, builder.finish()].map((row) => row.toRecord())).toEqual([
      VALUES,
      { ...NULLS, small: 1 },
      NULLS,
    ])
  })

  it.each<[string, unknown, unknown]>([
    ["name", null, null],
    ["name", Buffer.from("я"), "я"],
    ["count", 5, 5n],
    ["count", new Yson.Uint64(5n), 5n],
    ["small", 5n, 5],
    ["extra", "text", "text"],
  ])("sets %s to %o", (name, given, stored) => {
    expect(payload.toBuilder().set(name, given).finish().get(name)).toBe(stored)
  })

  it.each<[string, unknown, string]>([
    ["count", "5", "expected an integer (uint64)"],
    ["count", -1, "-1 is outside the range of uint64"],
    ["price", 1n, "expected a double"],
    ["flag", "true", "expected a boolean"],
    ["name", 5, "expected a string"],
  ])("refuses to set %s to %o, and keeps what it had", (name, given, message) => {
    const builder = payload.toBuilder()
    expect(refusal(() => builder.set(name, given))).toContain(`Column "${name}": ${message}`)
    expect(builder.finish().toRecord()).toEqual(VALUES)
  })
})
