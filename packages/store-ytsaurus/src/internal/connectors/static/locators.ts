// Reads a table's event time and system time from its attributes.
import { IllegalArgument, Parameters, UnixTime } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { mismatch, type Mismatch } from "../faults.ts"
import { refuse, type Settings } from "../Settings.ts"

export interface Locator {
  readonly parameter: string
  readonly attribute: string
  readonly format: "iso8601" | "seconds" | "milli_seconds"
}

const Written = Schema.Struct({
  attribute: Schema.optionalKey(Schema.String),
  format: Schema.optionalKey(Schema.Literals(["iso8601", "seconds", "milli_seconds"])),
  timezone: Schema.optionalKey(Schema.NullOr(Schema.String)),
})

export const readLocator = (settings: Settings, parameter: string, defaultAttribute: string): Locator => {
  const { attribute = defaultAttribute, format = "iso8601", timezone } = settings.get(parameter, Written) ?? {}
  if ((timezone ?? "UTC") !== "UTC") {
    refuse(parameter, `Weir reads a time that names no zone as UTC, so it cannot honour "timezone".`)
  }
  return { parameter, attribute, format }
}

const DATE_ALONE = /^\d{4}-\d\d-\d\d$/

const toTime = (value: unknown, format: Locator["format"]): number => {
  if (format === "iso8601" && typeof value === "string") {
    return UnixTime.parse(DATE_ALONE.test(value) ? `${value}T00:00:00Z` : value)
  }
  if (format === "iso8601" || !Number.isInteger(value)) return 0
  return (format === "seconds" ? UnixTime.make : UnixTime.fromMillis)(value as number)
}

export const locate = (
  locator: Locator,
  attributes: Yson.Dictionary,
  label: string,
): Effect.Effect<number, Mismatch> => {
  const { parameter, attribute, format } = locator
  const value = attributes.get(attribute)
  try {
    const time = toTime(Parameters.toPlain(value ?? null), format)
    if (time > 0) return Effect.succeed(time)
  } catch (error) {
    if (!(error instanceof IllegalArgument)) throw error
  }
  const what = attribute === "key" ? "its name" : `its attribute ${JSON.stringify(attribute)}`
  const problem =
    value === undefined ? `${what} is missing` : `${what}, ${Yson.toText(value)}, is not a time in the format ${format}`
  return mismatch(
    `The table ${label}: ${problem}. Say where the time is with ${parameter}, as in {attribute = creation_time}.`,
  )
}
