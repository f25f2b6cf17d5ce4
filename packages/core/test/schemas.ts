// Random Schemas, each with a generator of its values.
import { BigDecimal, DateTime, Duration, Option, Schema } from "effect"
import fc from "fast-check"

export interface Sample {
  readonly schema: any
  readonly values: fc.Arbitrary<any>
}

const sample = (schema: unknown, values: fc.Arbitrary<unknown>): Sample => ({ schema, values })

const text = fc.string({ unit: "grapheme", maxLength: 6 })
const dates = fc.date({ min: new Date("0000-01-01"), max: new Date("9999-12-31"), noInvalidDate: true })
const instants = dates.map((date) => DateTime.fromDateUnsafe(date))
const integers = fc.maxSafeInteger()
const decimals = fc
  .tuple(fc.bigInt(), fc.integer({ min: -40, max: 40 }))
  .map(([digits, scale]) => BigDecimal.make(digits, scale))

interface Tree {
  readonly children: ReadonlyArray<Tree>
}
const Tree = Schema.Struct({ children: Schema.Array(Schema.suspend((): Schema.Codec<Tree> => Tree)) })

const LEAVES = [
  sample(Schema.String, text),
  sample(Schema.String.check(Schema.isMaxLength(1000)).pipe(Schema.brand("Id")), text),
  sample(Schema.Number, fc.double()),
  sample(Schema.Int, integers),
  sample(Schema.Boolean, fc.boolean()),
  sample(Schema.BigInt, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
  sample(Schema.BigInt.check(Schema.isGreaterThanOrEqualToBigInt(0n)), fc.bigInt(0n, 2n ** 64n - 1n)),
  sample(Schema.BigIntFromString, fc.bigInt()),
  sample(Schema.Literals(["a", "b"]), fc.constantFrom("a", "b")),
  sample(Schema.Literals([1, 2.5]), fc.constantFrom(1, 2.5)),
  sample(Schema.Union([Schema.String, Schema.Int, Schema.Boolean]), fc.oneof(text, integers, fc.boolean())),
  sample(Schema.DateTimeUtc, instants),
  sample(Schema.DateTimeUtcFromString, instants),
  sample(Schema.DateTimeUtcFromMillis, instants),
  sample(Schema.Date, dates),
  sample(Schema.DateFromString, dates),
  sample(Schema.BigDecimal, decimals),
  sample(Schema.BigDecimalFromString, decimals),
  sample(Schema.Uint8Array, fc.uint8Array({ maxLength: 6 })),
  sample(Schema.Duration, fc.nat().map(Duration.millis)),
  sample(Tree, fc.constantFrom({ children: [] }, { children: [{ children: [{ children: [] }] }] })),
]

/** A field is the only place for an optional key, and only one kind of emptiness may wrap a value. */
const FIELDS: ReadonlyArray<(inner: Sample) => Sample & { readonly isOptional?: true }> = [
  (inner) => inner,
  (inner) => inner,
  ({ schema, values }) => sample(Schema.NullOr(schema), fc.option(values)),
  ({ schema, values }) => sample(Schema.UndefinedOr(schema), fc.option(values, { nil: undefined })),
  ({ schema, values }) => sample(Schema.Option(schema), fc.option(values).map(Option.fromNullOr)),
  ({ schema, values }) => sample(Schema.OptionFromNullOr(schema), fc.option(values).map(Option.fromNullOr)),
  ({ schema, values }) => sample(Schema.OptionFromOptionalKey(schema), fc.option(values).map(Option.fromNullOr)),
  ({ schema, values }) => ({ ...sample(Schema.optionalKey(schema), values), isOptional: true }),
  ({ schema, values }) => ({ ...sample(Schema.optional(schema), values), isOptional: true }),
]

const structOf = (fields: Record<string, ReturnType<(typeof FIELDS)[number]>>): Sample => {
  const entries = Object.entries(fields)
  const requiredKeys = entries.flatMap(([name, { isOptional }]) => (isOptional ? [] : name))
  return sample(
    Schema.Struct(Object.fromEntries(entries.map(([name, { schema }]) => [name, schema]))),
    fc.record(Object.fromEntries(entries.map(([name, { values }]) => [name, values])), {
      requiredKeys,
      noNullPrototype: true,
    }),
  )
}

const classOf = ({ schema, values }: Sample): Sample => {
  const Row = Schema.Class<any>("Row")(schema.fields) as any
  return sample(
    Row,
    values.map((fields) => new Row(fields)),
  )
}

const tagged = (tag: string, { schema, values }: Sample): Sample =>
  sample(
    Schema.TaggedStruct(tag, schema.fields),
    values.map((fields) => ({ _tag: tag, ...fields })),
  )

const unionOf = ([left, right]: [Sample, Sample]): Sample => {
  const members = [tagged("left", left), tagged("right", right)]
  return sample(Schema.Union(members.map(({ schema }) => schema)), fc.oneof(...members.map(({ values }) => values)))
}

const structs = (depth: number, names: ReadonlyArray<string>): fc.Arbitrary<Sample> =>
  fc
    .dictionary(
      fc.constantFrom(...names),
      fc.tuple(fc.constantFrom(...FIELDS), anything(depth)).map(([wrap, inner]) => wrap(inner)),
      { minKeys: 1, maxKeys: 3 },
    )
    .map(structOf)

/** The Schemas that can describe a row. */
export const rowSamples = (depth: number): fc.Arbitrary<Sample> => {
  const struct = structs(depth, ["a", "b c", '"', "toString"])
  return fc.oneof(struct, struct, struct.map(classOf), fc.tuple(struct, structs(depth, ["x", "y"])).map(unionOf))
}

const anything = (depth: number): fc.Arbitrary<Sample> => {
  const leaves = fc.constantFrom(...LEAVES)
  if (depth === 0) return leaves
  const inner = anything(depth - 1)
  const few = { maxLength: 3, maxKeys: 3, noNullPrototype: true }
  return fc.oneof(
    leaves,
    rowSamples(depth - 1),
    inner.map(({ schema, values }) => sample(Schema.Array(schema), fc.array(values, few))),
    inner.map(({ schema, values }) => sample(Schema.Array(Schema.NullOr(schema)), fc.array(fc.option(values), few))),
    inner.map(({ schema, values }) => sample(Schema.Record(Schema.String, schema), fc.dictionary(text, values, few))),
    fc.tuple(inner, leaves).map(([a, b]) => sample(Schema.Tuple([a.schema, b.schema]), fc.tuple(a.values, b.values))),
  )
}
