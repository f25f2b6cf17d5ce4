// The shapes of single values. Each takes its default as an argument.
import { Parameters, TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Duration from "effect/Duration"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as RichPath from "../../unstable/RichPath.ts"
import { childOf } from "../paths.ts"
import { capitalize, nameOf, quote } from "../wording.ts"
import { AnyYson, completed, list, makeNotes, mismatch, type Shape } from "./shape.ts"

// Local names, since the compiler cannot name another package's namespaced types when it infers a declaration.
export interface Dictionary extends Yson.Dictionary {}
export interface Columns extends TableSchema.TableSchema {}

const scalar = <A>(
  type: Schema.Codec<A>,
  wanted: string,
  fallback: A,
  decode: (value: Yson.Bare) => A | undefined,
  write: (value: A) => Yson.Value,
): Shape<A> => ({
  type,
  fallback,
  write,
  read: (value, path, notes) => {
    const result = decode(Yson.withoutAttributes(value))
    if (result === undefined) mismatch(notes, path, wanted, value)
    return result ?? fallback
  },
})

const decoder = <A>(schema: Schema.Codec<A, unknown>): ((value: Yson.Value) => A | undefined) => {
  const decode = Schema.decodeUnknownResult(schema)
  return (value) => Result.getOrUndefined(decode(Parameters.toPlain(value)))
}

const decodeFlag = decoder(Parameters.Boolean)
const decodeDuration = decoder(Parameters.Duration)
const decodeSize = decoder(Parameters.Size)
const decodeInt64 = decoder(Parameters.Int64)

/** Narrows what a shape accepts. */
export const where = <A>(shape: Shape<A>, wanted: string, holds: (value: A) => boolean): Shape<A> => ({
  ...shape,
  read: (value, path, notes) => {
    const before = notes.findings.length
    const result = shape.read(value, path, notes)
    if (notes.findings.length > before || holds(result)) return result
    mismatch(notes, path, wanted, value)
    return shape.fallback
  },
})

export const atLeast = (least: number, shape: Shape<number>): Shape<number> =>
  where(shape, `at least ${least}`, (value) => value >= least)

export const between = (least: number, most: number, shape: Shape<number>): Shape<number> =>
  where(shape, `a number from ${least} to ${most}`, (value) => value >= least && value <= most)

export const text = (fallback = ""): Shape<string> =>
  scalar(Schema.String, "a string", fallback, (value) => (typeof value === "string" ? value : undefined), String)

export const flag = (fallback = false): Shape<boolean> => {
  const shape = scalar(Schema.Boolean, "%true or %false", fallback, decodeFlag, Boolean)
  return {
    ...shape,
    read: (value, path, notes) => {
      const result = decodeFlag(value)
      if (result !== undefined) notes.flags.push({ path, value: result })
      return result ?? shape.read(value, path, notes)
    },
  }
}

const decodeInteger = (value: Yson.Bare): number | undefined =>
  typeof value === "number" || decodeInt64(value) === undefined ? undefined : Number(decodeInt64(value))

export const integer = (fallback = 0): Shape<number> =>
  scalar(Schema.Number, "an integer", fallback, decodeInteger, BigInt)

export const double = (fallback = 0): Shape<number> =>
  scalar(
    Schema.Number,
    "a number",
    fallback,
    (value) => (typeof value === "number" ? value : decodeInteger(value)),
    Number,
  )

export const size = (fallback = 0): Shape<number> =>
  scalar(Schema.Number, 'a size such as 1000, "250K" or "10Mi"', fallback, decodeSize, (value) =>
    value < 2 ** 63 ? BigInt(value) : BigInt(value).toString(),
  )

const UNITS = Object.entries({ h: 3_600_000, m: 60_000, s: 1000 })

const writeDuration = (value: Duration.Duration): string => {
  const millis = Duration.toMillis(value)
  const [unit, length] = UNITS.find(([, each]) => millis >= each && millis % each === 0) ?? ["ms", 1]
  return `${millis / length}${unit}`
}

export const duration = (fallback: Duration.Input = 0): Shape<Duration.Duration> =>
  scalar(
    Schema.Duration,
    'a duration such as "10s" or "1.5h" (us, ms, s, m, h, d, w), or a number of milliseconds',
    Duration.fromInputUnsafe(fallback),
    decodeDuration,
    writeDuration,
  )

/** The first name is the default. */
export const oneOf = <const Name extends string>(...names: readonly [Name, ...Array<Name>]): Shape<Name> => ({
  type: Schema.Literals(names),
  fallback: names[0],
  write: String,
  read: (value, path, notes) => {
    const bare = Yson.withoutAttributes(value)
    const name = names.find((each) => each === bare)
    if (name !== undefined) return name
    const likely = typeof bare === "string" ? Names.closest(bare, names) : undefined
    const advice = likely === undefined ? "" : `Did you mean ${quote(likely)}?`
    mismatch(notes, path, `one of ${names.map(quote).join(", ")}`, bare, advice)
    return names[0]
  },
})

/** A set of ids or names, in the order written. */
export const names: Shape<ReadonlyArray<string>> = completed(list(text()), (items) =>
  items.length === 0 ? items : [...new Set(items)],
)

/** A free-form map, kept as it was written. */
export const dictionary: Shape<Dictionary> = scalar<Yson.Dictionary>(
  Schema.declare(Yson.isMap, { expected: "a map" }),
  "a map",
  new Map(),
  (value) => (value === null ? new Map() : Yson.isMap(value) ? value : undefined),
  (value) => value,
)

/** A field that is known by name only. */
export const anything: Shape<Yson.Value | undefined> = {
  type: Schema.UndefinedOr(AnyYson),
  fallback: undefined,
  read: (value) => value,
  write: (value) => value ?? null,
}

export const richPath: Shape<RichPath.RichPath | undefined> = {
  type: Schema.UndefinedOr(
    Schema.Struct({
      path: Schema.String,
      cluster: Schema.optionalKey(Schema.String),
      clusters: Schema.optionalKey(Schema.Array(Schema.String)),
    }),
  ),
  fallback: undefined,
  write: (value) => value?.path ?? null,
  read: (value, path, notes) => {
    const result = RichPath.parse(value)
    if (Result.isSuccess(result)) return result.success
    notes.findings.push({ kind: "invalid", path, message: `${capitalize(nameOf(path))}: ${result.failure.message}` })
    return undefined
  },
}

const isTableSchema = (value: unknown): value is TableSchema.TableSchema =>
  typeof value === "object" && value !== null && "columns" in value && Array.isArray(value.columns)

const NO_COLUMNS = TableSchema.make([])

export const tableSchema: Shape<Columns> = {
  type: Schema.declare(isTableSchema, { expected: "a table schema" }),
  fallback: NO_COLUMNS,
  write: (schema) => {
    const node = TableSchema.toYson(schema)
    return schema.strict && !schema.uniqueKeys ? Yson.withoutAttributes(node) : node
  },
  read: (value, path, notes) => {
    const columns = Yson.withoutAttributes(value)
    if (Yson.isList(columns)) {
      // Only for the flags: the schema's own reader reports the faults.
      const quiet = { ...makeNotes(), flags: notes.flags }
      columns.forEach((column, index) =>
        flag().read(childOf(column, "required") ?? null, [...path, index, "required"], quiet),
      )
    }
    const result = TableSchema.fromYson(value)
    if (Result.isSuccess(result)) return result.success
    for (const problem of result.failure) {
      notes.findings.push({ kind: "invalid", path: [...path, ...problem.path], message: problem.message })
    }
    return NO_COLUMNS
  },
}
