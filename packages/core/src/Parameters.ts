/**
 * Schemas for the values in a config, which read them as YTsaurus does. Use them in the `Schema.Struct` that describes
 * a computation's parameters.
 */
import { Yson } from "@weir/yson"
import * as EffectDuration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import { describe } from "./internal/failures.ts"
import { narrowInteger } from "./internal/scalars.ts"

/**
 * What these schemas decode: a YSON value with objects for maps and without attributes. An integer is a `number` when
 * that is exact, and otherwise a `bigint`.
 */
export const toPlain = (value: Yson.Value): unknown => {
  const bare = Yson.withoutAttributes(value)
  if (typeof bare === "bigint") return narrowInteger(bare)
  if (bare instanceof Yson.Uint64) return narrowInteger(bare.value)
  if (Yson.isList(bare)) return bare.map(toPlain)
  return Yson.isMap(bare) ? Object.fromEntries([...bare].map(([key, item]) => [key, toPlain(item)])) : bare
}

const lenient = <A>(
  type: Schema.Codec<A>,
  wanted: string,
  read: (value: unknown) => A | undefined,
  write: (value: A) => unknown = (value) => value,
): Schema.Codec<A, unknown> =>
  Schema.Unknown.pipe(
    Schema.decodeTo(type, {
      decode: SchemaGetter.transformEffect((value: unknown) => {
        const result = read(value)
        return result === undefined
          ? Effect.fail(new SchemaIssue.InvalidValue({ message: `Expected ${wanted}, got ${describe(value)}` }))
          : Effect.succeed(result)
      }),
      encode: SchemaGetter.transform(write),
    }),
  )

const FLAGS = new Map<unknown, boolean>([
  [true, true],
  ["true", true],
  [1, true],
  [false, false],
  ["false", false],
  [0, false],
])

/** `%true` or `%false`, the same as bare words, or 1 or 0. */
export const Boolean: Schema.Codec<boolean, unknown> = lenient(Schema.Boolean, "%true or %false", (value) =>
  FLAGS.get(value),
)

/** Any 64-bit integer, signed or not. */
export const Int64: Schema.Codec<bigint, unknown> = lenient(Schema.BigInt, "an integer", (value) =>
  typeof value === "bigint" || Number.isSafeInteger(value) ? BigInt(value as number | bigint) : undefined,
)

const MILLIS_PER_UNIT = { ns: 1e-6, us: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7, w: 6.048e8 }

const readMillis = (value: unknown): number | undefined => {
  if (typeof value === "number" || typeof value === "bigint") return value >= 0 ? Number(value) : undefined
  const match = typeof value === "string" ? /^(\d+(?:\.\d+)?)(ns|us|ms|[smhdw])?$/.exec(value) : null
  if (match === null) return undefined
  const millis = Number(match[1]) * MILLIS_PER_UNIT[(match[2] ?? "s") as keyof typeof MILLIS_PER_UNIT]
  // YTsaurus counts microseconds; rounding to them also undoes the error in 15.05 * 1000.
  return Math.round(millis * 1000) / 1000
}

/** A string with a unit (`"15ms"`, `"1.5h"`), a string of seconds (`"25"`), or a number of milliseconds (`25`). */
export const Duration: Schema.Codec<EffectDuration.Duration, unknown> = lenient(
  Schema.Duration,
  'a duration such as "10s" or "1.5h" (us, ms, s, m, h, d, w), or a number of milliseconds',
  (value) => {
    const millis = readMillis(value)
    return millis === undefined ? undefined : EffectDuration.millis(millis)
  },
  EffectDuration.toMillis,
)

/** A count of bytes or rows: an integer, or a string such as `"250K"` (powers of 1000) or `"10Mi"` (of 1024). */
export const Size: Schema.Codec<number, unknown> = lenient(
  Schema.Number,
  'a size such as 1000, "250K" or "10Mi"',
  (value) => {
    if (typeof value === "bigint" || Number.isInteger(value)) return Number(value) >= 0 ? Number(value) : undefined
    const match = typeof value === "string" ? /^(\d+)(?:([KMGTPE])(i)?)?$/.exec(value) : null
    if (match === null) return undefined
    return Number(match[1]) * (match[3] ? 1024 : 1000) ** (match[2] ? "KMGTPE".indexOf(match[2]) + 1 : 0)
  },
)

/** Lets a parameter be left out. `written` is what the config would say, such as `"5s"`. */
export const withDefault = <A>(
  schema: Schema.Codec<A, unknown>,
  written: unknown,
): Schema.withDecodingDefaultKey<Schema.Codec<A, unknown>> =>
  schema.pipe(Schema.withDecodingDefaultKey(Effect.succeed(written)))
