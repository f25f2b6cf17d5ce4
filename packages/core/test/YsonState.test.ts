import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import fc from "fast-check"
import { StateDescriptors } from "../src/index.ts"
import { StateCodec } from "../src/unstable.ts"
import { refusal } from "./support.ts"

type AnySchema = Schema.Codec<any, unknown>

const codecOf = (schema: AnySchema): StateCodec.StateCodec<unknown> =>
  StateCodec.make(StateDescriptors.yson("kept", schema), StateDescriptors.internalSchema)

/** Stores the value, and reads it as a later run would. */
const roundTrip = (schema: AnySchema, value: unknown, readAs = schema): unknown =>
  codecOf(readAs).decode(codecOf(schema).encode(value, null)!)

class Visit extends Schema.Class<Visit>("Visit")({ page: Schema.String, id: Schema.BigInt, share: Schema.Number }) {}

const Tree: AnySchema = Schema.Struct({
  id: Schema.BigInt,
  weight: Schema.Number,
  children: Schema.Array(Schema.suspend(() => Tree)),
})

const Formula: AnySchema = Schema.Union([
  Schema.TaggedStruct("negate", { of: Schema.suspend(() => Formula) }),
  Schema.TaggedStruct("square", { of: Schema.suspend(() => Formula) }),
  Schema.TaggedStruct("value", { of: Schema.BigInt }),
])

const nested = (depth: number): unknown =>
  depth === 0 ? { _tag: "value", of: 1n } : { _tag: "negate", of: nested(depth - 1) }

const { Array: List, BigInt: Big, Number: Num, String: Text, Struct, Union } = Schema

describe("R17: StateDescriptors.yson", () => {
  it.each<[string, AnySchema, unknown]>([
    ["primitives that are false", List(Union([Text, Num, Schema.Boolean])), ["", 0, false]],
    ["every kind of number", List(Num), [1, -0, 0.5, 2 ** 53, -(2 ** 63), 1e300, Number.NaN, Infinity]],
    ["64-bit integers", List(Big), [0n, 2n ** 53n + 1n, -(2n ** 63n), 2n ** 63n, 2n ** 64n - 1n]],
    ["integers beyond 64 bits", List(Big), [2n ** 64n, -(2n ** 63n) - 1n, 10n ** 40n]],
    ["a bigint beside a number", Struct({ big: Big, small: Num }), { big: 1n, small: 1 }],
    ["a bigint or a number in one place", List(Union([Big, Num])), [1n, 1, 0, 0n]],
    ["literals", List(Schema.Literals([1, 1n, "1"])), [1, 1n, "1"]],
    ["a tuple with a rest", Schema.TupleWithRest(Schema.Tuple([Num, Big]), [Num, Big]), [1, 1n, 2, 3, 4n]],
    ["optional fields", List(Struct({ a: Schema.optional(Num) })), [{}, { a: undefined }, { a: 1 }]],
    ["optional keys", List(Struct({ a: Schema.optionalKey(Schema.NullOr(Big)) })), [{}, { a: null }, { a: 1n }]],
    ["null beside undefined in a field", List(Struct({ a: Schema.NullishOr(Num) })), [{ a: null }, { a: undefined }]],
    ["null beside undefined in a list", List(Schema.NullishOr(Num)), [null, undefined, 1]],
    [
      "union members that share a field's name",
      List(
        Union([
          Schema.TaggedStruct("a", { value: Schema.NullOr(Big) }),
          Schema.TaggedStruct("b", { value: Schema.UndefinedOr(Num) }),
        ]),
      ),
      [
        { _tag: "a", value: 1n },
        { _tag: "a", value: null },
        { _tag: "b", value: 1 },
        { _tag: "b", value: undefined },
      ],
    ],
    ["a record with any key", Schema.Record(Text, Big), { ["__proto__"]: 1n, toString: 2n, "": 3n, я: 4n }],
    ["a record with numbers for keys", Schema.Record(Schema.Literals([1, 2]), Big), { 1: 1n, 2: 2n }],
    ["a recursive schema", Tree, { id: 1n, weight: 1, children: [{ id: 2n, weight: 2, children: [] }] }],
    ["a recursive union, deeply nested", Formula, nested(40)],
    ["a class", List(Visit), [new Visit({ page: "/", id: 1n, share: 1 })]],
    ["transformations", Struct({ count: Schema.FiniteFromString }), { count: 1 }],
    ["unknown data", Schema.Unknown, { a: [1, 1n, null, undefined, { b: "c" }] }],
    ["any object", Struct({ a: Schema.ObjectKeyword, b: Struct({}) }), { a: [1, 1n, null], b: { c: 1n, d: 1 } }],
    ["JSON", Struct({ a: Schema.Json }), { a: { b: [1, 0.5, null, "c"] } }],
    [
      "fields in Schema.toCodecJson",
      Struct({
        byDay: Schema.toCodecJson(Schema.ReadonlyMap(Schema.Date, Big)),
        last: Schema.toCodecJson(Schema.Option(Num)),
        bytes: Schema.toCodecJson(Schema.Uint8Array),
        anything: Schema.toCodecJson(Schema.Unknown),
        count: Big,
      }),
      {
        byDay: new Map([[new Date(0), 1n]]),
        last: Option.some(1),
        bytes: Uint8Array.of(0, 255),
        anything: { a: [1, null] },
        count: 1n,
      },
    ],
  ])("gives back %s", (_, schema, value) => {
    expect(roundTrip(schema, value)).toStrictEqual(value)
  })

  it("gives back any value of any schema", () => {
    type Case = readonly [AnySchema, fc.Arbitrary<unknown>]
    const leaves: Array<Case> = [
      [Num, fc.oneof(fc.integer(), fc.double())],
      [Big, fc.oneof(fc.bigInt(-5n, 5n), fc.bigInt(-(2n ** 65n), 2n ** 65n))],
      [Text, fc.string({ unit: "binary" })],
      [Schema.Null, fc.constant(null)],
      [Schema.Undefined, fc.constant(undefined)],
    ]
    const record = (fields: Record<string, fc.Arbitrary<unknown>>, requiredKeys = Object.keys(fields)) =>
      fc.record(fields, { requiredKeys, noNullPrototype: true })
    const cases = (depth: number): fc.Arbitrary<Case> =>
      depth === 0
        ? fc.constantFrom(...leaves)
        : fc
            .tuple(cases(depth - 1), cases(depth - 1))
            .chain(([[left, lefts], [right, rights]]) =>
              fc.constantFrom<Case>(
                [left, lefts],
                [List(left), fc.array(lefts, { maxLength: 3 })],
                [Schema.Tuple([left, right]), fc.tuple(lefts, rights)],
                [Struct({ a: left, b: Schema.optionalKey(right) }), record({ a: lefts, b: rights }, ["a"])],
                [Schema.Record(Text, left), fc.dictionary(fc.string(), lefts, { maxKeys: 3, noNullPrototype: true })],
                [
                  Union([Schema.TaggedStruct("l", { a: left }), Schema.TaggedStruct("r", { a: right })]),
                  fc.oneof(record({ _tag: fc.constant("l"), a: lefts }), record({ _tag: fc.constant("r"), a: rights })),
                ],
              ),
            )
    const samples = cases(3).chain(([schema, values]) => fc.tuple(fc.constant(List(schema)), fc.array(values)))
    fc.assert(fc.property(samples, ([schema, value]) => void expect(roundTrip(schema, value)).toStrictEqual(value)))
  })

  it("writes plain binary YSON, with whole numbers as integers", () => {
    const { codec } = StateDescriptors.yson("kept", Struct({ word: Text, count: Num, share: Num, id: Big }))
    const bytes = codec!.encode({ word: "a", count: 2, share: 0.5, id: 2n ** 63n })
    expect(bytes).toEqual(Yson.toBinary(Yson.parseUnsafe("{word=a; count=2; share=0.5; id=9223372036854775808u}")))
  })

  it("reads what an earlier schema wrote, if the new one allows it", () => {
    const next = Struct({ count: Big, note: Schema.optionalKey(Text) })
    expect(roundTrip(Struct({ count: Num, dropped: Text }), { count: 1, dropped: "" }, next)).toEqual({ count: 1n })
  })

  it.each<[string, AnySchema]>([
    ["a Date", Struct({ at: Schema.Date })],
    ["a Map in a list", List(Schema.ReadonlyMap(Text, Text))],
    ["a symbol", Struct({ a: Schema.Symbol })],
    ["a symbol for a key", Struct({ [Symbol.for("a")]: Text })],
  ])("refuses a schema with %s when the descriptor is made", (_, schema) => {
    expect(refusal(() => codecOf(schema))).toMatch(/^State "kept": its schema must encode to .*Schema\.toCodecJson/)
  })

  it.each<[string, AnySchema, unknown, RegExp]>([
    ["does not fit the schema", Struct({ count: Num }), { count: "1" }, /number[^]*count/],
    ["is not plain data", Schema.Unknown, { at: new Date(0) }, /expected plain data/],
    ["could not be read again for its depth", Formula, nested(300), /deep|nest/],
  ])("refuses to store a value that %s", (_, schema, value, message) => {
    expect(refusal(() => codecOf(schema).encode(value, null))).toMatch(message)
  })
})
