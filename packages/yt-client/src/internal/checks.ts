// Checks of arguments and of replies. They throw, and `checked` or `fromReply` makes that a `YtError`.
import { IllegalArgument } from "@weir/core"
import { Yson, YsonError } from "@weir/yson"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { YtError, YtErrorReason } from "../YtError.ts"
import type { Label } from "./driver.ts"
import { localError } from "./errors.ts"

export const refuse = (message: string): never => {
  throw new IllegalArgument({ message })
}

export const isRefusal = (error: unknown): error is IllegalArgument | YsonError =>
  error instanceof IllegalArgument || error instanceof YsonError

/** Rethrows an error about bad input with its place as a prefix. Any other error is a defect. */
export const rethrowAt = (place: string, error: unknown): never => {
  if (isRefusal(error)) refuse(`${place}: ${error.message}`)
  throw error
}

const guarded =
  (reason: YtErrorReason, prefix: string) =>
  <A>(label: Label, run: () => A): Effect.Effect<A, YtError> =>
    Effect.suspend(() => {
      try {
        return Effect.succeed(run())
      } catch (error) {
        return isRefusal(error) ? Effect.fail(localError(label, reason, prefix + error.message)) : Effect.die(error)
      }
    })

export const checked = guarded("Invalid", "")

export const fromReply = guarded("Failed", "the reply is not understood: ")

export const wholeNumber = (name: string, value: number, least = 0): number =>
  Number.isSafeInteger(value) && value >= least
    ? value
    : refuse(`"${name}" must be a whole number from ${least} up, not ${value}`)

/** An integer parameter, which may be absent. */
export const int64 = (name: string, value: number | undefined, least = 0): bigint | undefined =>
  value === undefined ? undefined : BigInt(wholeNumber(name, value, least))

export const uint64 = (value: bigint | undefined): Yson.Uint64 | undefined =>
  value === undefined ? undefined : new Yson.Uint64(value)

/** The longest delay that Node's timers support. */
const MAX_WAIT_MILLIS = 2 ** 31 - 1

export const millis = (name: string, value: Duration.Input | undefined, fallback: number, least = 1): number => {
  if (value === undefined) return fallback
  const length = Option.match(Duration.fromInput(value), { onNone: () => Number.NaN, onSome: Duration.toMillis })
  return length >= least && length <= MAX_WAIT_MILLIS
    ? Math.ceil(length)
    : refuse(`"${name}" must be a duration from ${least} ms to 24 days, not ${String(value)}`)
}

export const field = (value: Yson.Value, name: string): Yson.Value => {
  const map = Yson.withoutAttributes(value)
  const found = Yson.isMap(map) ? map.get(name) : undefined
  return found === undefined ? refuse(`it has no "${name}"`) : found
}

export const asText = (value: Yson.Value): string => {
  const bare = Yson.withoutAttributes(value)
  return typeof bare === "string" ? bare : refuse("expected a string")
}

export const asList = (value: Yson.Value): Yson.List => {
  const bare = Yson.withoutAttributes(value)
  return Yson.isList(bare) ? bare : refuse("expected a list")
}

export const asInteger = (value: Yson.Value): bigint => {
  const bare = Yson.withoutAttributes(value)
  if (bare instanceof Yson.Uint64) return bare.value
  return typeof bare === "bigint" ? bare : refuse("expected an integer")
}

export const asCount = (value: Yson.Value): number => {
  const count = Number(asInteger(value))
  return Number.isSafeInteger(count) ? count : refuse("a count is past 2^53")
}
