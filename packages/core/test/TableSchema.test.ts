import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import fc from "fast-check"
import { LogicalType, TableSchema } from "../src/index.ts"
import { failureOf, refusal, schemaOf, typeOf, yson } from "./support.ts"

const SIMPLE = Object.entries({
  null: "null void",
  int64: "int8 int16 int32 int64 interval date32 datetime64 timestamp64 interval64",
  uint64: "uint8 uint16 uint32 uint64 date datetime timestamp",
  double: "float double",
  boolean: "boolean",
  string: "string utf8 json uuid tz_date tz_datetime tz_timestamp tz_date32 tz_datetime64 tz_timestamp64",
  any: "any",
}).flatMap(([wire, names]) => names.split(" ").map((name) => [name as LogicalType.SimpleName, wire] as const))

const { type: anyType } = fc.letrec<{ type: LogicalType.LogicalType }>((tie) => {
  const type = tie("type")
  const members = fc.uniqueArray(fc.record({ name: fc.string({ minLength: 1 }), type }), {
    selector: ({ name }) => name,
    maxLength: 3,
  })
  return {
    type: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...SIMPLE.map(([name]) => LogicalType.simple(name)), LogicalType.decimal(76, 5)),
      fc.record({ kind: fc.constantFrom("optional", "list"), item: type }),
      fc.record({ kind: fc.constant("tagged"), tag: fc.string(), item: type }),
      fc.record({ kind: fc.constantFrom("struct", "namedVariant"), members }),
      fc.record({ kind: fc.constantFrom("tuple", "variant"), elements: fc.array(type, { maxLength: 3 }) }),
      fc.record({ kind: fc.constant("dict"), key: type, value: type }),
    ),
  }
})

describe("LogicalType", () => {
  it.each(SIMPLE)("reads %s, which travels as %s and is nullable by default", (name, wire) => {
    const [{ type }] = schemaOf(`{name=a; type="${name}"}`).columns
    expect([LogicalType.base(type), LogicalType.wireType(type), LogicalType.isNullable(type)]).toEqual([
      LogicalType.simple(name),
      wire,
      true,
    ])
  })

  it.each([
    ["bool", "boolean", "boolean"],
    ["{type_name=int8}", "int8", "int64"],
    ["{type_name=optional; item=yson}", "optional<any>", "any"],
    ["{type_name=optional; item={type_name=optional; item=int8}}", "optional<optional<int8>>", "composite"],
    ["{type_name=decimal; precision=10u; scale=2}", "decimal(10, 2)", "string"],
    ["{type_name=tagged; tag=url; item=utf8}", 'tagged<"url", utf8>', "string"],
    ["{type_name=list; item=string}", "list<string>", "composite"],
    ["{type_name=struct; members=[{name=a; type=date}]}", 'struct<"a": date>', "composite"],
    ["{type_name=tuple; elements=[{type=uuid}; {type=json}]}", "tuple<uuid, json>", "composite"],
    ["{type_name=variant; members=[{name=a; type=date}]}", 'variant<"a": date>', "composite"],
    ["{type_name=variant; elements=[{type=float}]}", "variant<float>", "composite"],
    ["{type_name=dict; key=string; value=double}", "dict<string, double>", "composite"],
  ])("reads the type_v3 %s", (text, shown, wire) => {
    expect([LogicalType.format(typeOf(text)), LogicalType.wireType(typeOf(text))]).toEqual([shown, wire])
  })

  it("writes type_v3's own spellings", () => {
    expect([LogicalType.simple("boolean"), LogicalType.simple("any")].map(LogicalType.toYson)).toEqual(["bool", "yson"])
  })

  it.each([
    ["strng", 'there is no type "strng". Did you mean "string"?'],
    ["constructor", 'there is no type "constructor"'],
    ["5", 'expected a map with "type_name", got the number 5'],
    ["{}", '"type_name" is missing'],
    ["{type_name=1}", 'expected a string in "type_name"'],
    ["{type_name=list}", '"item" is missing'],
    ["{type_name=list; item={type_name=dict; key=string; value=in8}}", 'item: value: there is no type "in8"'],
    ["{type_name=tuple; elements=int8}", 'expected a list in "elements"'],
    ["{type_name=struct; members=[{name=a; type=int8}; {name=a; type=int8}]}", '"a" is empty or repeated'],
    ["{type_name=decimal; precision=77; scale=0}", "precision must be from 1 to 76, not 77"],
    ["{type_name=decimal; precision=0; scale=0}", "precision must be from 1 to 76, not 0"],
    ["{type_name=decimal; precision=3; scale=4}", "scale must be from 0 to its precision, not 4"],
    ["{type_name=decimal; precision=3.; scale=1}", 'expected an integer in "precision"'],
  ])("refuses %s", (text, message) => {
    expect(refusal(() => typeOf(text))).toContain(message)
  })
})

describe("TableSchema", () => {
  const KEY =
    '{name=hash; type=uint64; expression="farm_hash(id)"; sort_order=ascending}; {name=id; type=string; sort_order=ascending}'

  it.each([
    ["type=string", "optional<string>"],
    ["type=string; required=%true", "string"],
    ["type=string; required=true", "string"],
    ["type=string; required=0u", "optional<string>"],
    ["type=string; required=#; lock=other", "optional<string>"],
    ["type_v3=string", "string"],
    ["type=boolean; type_v3=bool; required=%true", "boolean"],
    ["type=any; type_v3={type_name=list; item=int8}; required=%true", "list<int8>"],
    ["type=string; type_v3={type_name=decimal; precision=3; scale=1}", "decimal(3, 1)"],
  ])("reads a column with %s as %s", (fields, type) => {
    expect(LogicalType.format(schemaOf(`{name=a; ${fields}}`).columns[0].type)).toBe(type)
  })

  it("reads back every schema that it writes", () => {
    const allowed = anyType.filter((type) => LogicalType.wireType(type) !== "any" || LogicalType.isNullable(type))
    const column = fc.record(
      { name: fc.string({ minLength: 1 }), type: allowed, expression: fc.string({ minLength: 1 }) },
      { requiredKeys: ["name", "type"] },
    )
    const columns = fc.uniqueArray(column, { selector: ({ name }) => name, maxLength: 4 })
    fc.assert(
      fc.property(columns, fc.nat(4), fc.boolean(), fc.boolean(), (all, keys, strict, uniqueKeys) => {
        const schema = { ...TableSchema.sorted(all.slice(0, keys), all.slice(keys)), strict, uniqueKeys }
        expect(Result.getOrThrow(TableSchema.fromYson(yson(Yson.toText(TableSchema.toYson(schema)))))).toEqual(schema)
      }),
    )
  })

  it.each<[string, Array<string | number>, string]>([
    ["{}", [], "A schema is a list of columns, not a map"],
    ["<strict=maybe>[]", [], '"strict": expected %true or %false, got the string "maybe"'],
    ["[a]", [0], 'Column 1 must be a map with a "name" that is not empty'],
    ['[{name=""; type=int8}]', [0], 'Column 1 must be a map with a "name" that is not empty'],
    ["[{name=a}]", [0], 'Column "a": it needs "type" or "type_v3"'],
    ["[{name=a; type=uint46}]", [0, "type"], 'Column "a": "type": there is no type "uint46". Did you mean'],
    ["[{name=a; type={type_name=int8}}]", [0, "type"], "expected a string, got a map"],
    ["[{name=a; type_v3={type_name=list}}]", [0, "type_v3"], '"item" is missing'],
    ["[{name=a; type=int8; required=2}]", [0, "required"], "expected %true or %false, got the number 2"],
    ["[{name=a; type=int8; expression=1}]", [0, "expression"], "expected a string, got the number 1"],
    ["[{name=a; type=int8; sort_order=up}]", [0, "sort_order"], 'expected "ascending" or "descending"'],
    ["[{name=a; type=int8; type_v3=string}]", [0], '"type" is int8, but "type_v3" is string'],
    ["[{name=a; type_v3=int8; required=%false}]", [0], '"required" is false, but the type is int8'],
    [
      "[{name=a; type_v3={type_name=optional; item=int8}; required=%true}]",
      [0],
      '"required" is true, but the type is optional<int8>',
    ],
    ["[{name=a; type=any; required=%true}]", [0], "an any column cannot be required"],
    ["[{name=a; type=int8}; {name=a; type=int8}]", [1, "name"], 'Column "a" occurs twice'],
    [
      "[{name=a; type=int8}; {name=b; type=int8; sort_order=ascending}]",
      [1, "sort_order"],
      'Column "b" is sorted, but follows one that is not',
    ],
  ])("refuses %s", (text, path, message) => {
    expect(failureOf(TableSchema.fromYson(yson(text)))).toEqual([{ path, message: expect.stringContaining(message) }])
  })

  it("reports all problems at once", () => {
    const problems = failureOf(
      TableSchema.fromYson(yson("[{name=a; type=x; required=y}; {name=b; type=int8}; {name=c}]")),
    )
    expect(problems.map(({ path }) => path)).toEqual([[0, "type"], [0, "required"], [2]])
  })

  it("splits a sorted table into its key and its values", () => {
    const schema = schemaOf(`${KEY}; {name=count; type=int64}`)
    expect(TableSchema.format(TableSchema.keyOf(schema))).toBe("(hash uint64 = farm_hash(id), id string)")
    expect(TableSchema.names(TableSchema.valuesOf(schema))).toEqual(["count"])
  })

  it.each([
    [true, '{name=hash; type=uint64; required=%true; expression="farm_hash( id )"}; {name=id; type_v3=string}'],
    [false, '{name=hash; type=uint64; expression="farm_hash(id, 1)"}; {name=id; type=string}'],
    [false, "{name=hash; type=uint64}; {name=id; type=string}"],
    [false, '{name=hash; type=uint64; expression="farm_hash(id)"}; {name=id; type=utf8}'],
    [false, '{name=Hash; type=uint64; expression="farm_hash(id)"}; {name=id; type=string}'],
    [false, '{name=hash; type=uint64; expression="farm_hash(id)"}'],
  ])("finds it %s that a key has the same columns as %s", (same, columns) => {
    expect(TableSchema.sameColumns(schemaOf(KEY), schemaOf(columns))).toBe(same)
  })

  it("does not overlook spacing inside an expression's strings", () => {
    const salted = (salt: string): TableSchema.TableSchema =>
      schemaOf(`{name=h; type=uint64; expression="farm_hash('${salt}')"}`)
    expect(TableSchema.sameColumns(salted("a b"), salted("ab"))).toBe(false)
  })
})
