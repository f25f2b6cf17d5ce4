/** Reads a row's event time from the field that a plan names, or with its function. */
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import type * as Cell from "../Cell.ts"
import * as LogicalType from "../LogicalType.ts"
import * as TableSchema from "../TableSchema.ts"
import { expected, refuse, rethrowAt } from "../internal/failures.ts"
import { MAX_SECONDS, parseMillis } from "../internal/isoTime.ts"
import { EARLIEST_LIKELY, likelyUnit, PER_SECOND } from "../internal/timeUnits.ts"
import * as Names from "./Names.ts"
import type * as Plan from "./Plan.ts"

type Path = Plan.TimeField["path"]
type Format = Plan.TimeField["format"]
type Unit = Exclude<Format, "iso8601">

const IMPLIED_FORMATS: Partial<Record<LogicalType.SimpleName, Format>> = {
  string: "iso8601",
  utf8: "iso8601",
  datetime: "seconds",
  datetime64: "seconds",
  timestamp: "microseconds",
  timestamp64: "microseconds",
}

const labelOf = (path: Path): string => {
  const column = JSON.stringify(path[0])
  return path.length === 1 ? `Column ${column}` : `Field ${JSON.stringify(path.slice(1).join("."))} of column ${column}`
}

const simpleName = (type: LogicalType.LogicalType): LogicalType.SimpleName | undefined =>
  type.kind === "simple" ? type.name : undefined

/** The field's type without `optional`, or why there is no such field. Whatever lies inside an `any` is `any`. */
const typeAt = (path: Path, schema: TableSchema.TableSchema): Result.Result<LogicalType.LogicalType, string> => {
  if (path.length === 0) return Result.fail("The event time needs the name of a column.")
  let type: LogicalType.LogicalType = { kind: "struct", members: schema.columns }
  for (const [depth, name] of path.entries()) {
    if (simpleName(type) === "any") break
    const parent = path.slice(0, depth)
    const wanted = `${JSON.stringify(name)} to take the event time from.`
    if (type.kind !== "struct") {
      return Result.fail(`${labelOf(parent)} is ${LogicalType.format(type)}, so it has no field ${wanted}`)
    }
    const member: LogicalType.Member | undefined = type.members.find((each) => each.name === name)
    if (member === undefined) {
      const known = type.members.map((each) => each.name)
      const missing = depth === 0 ? "There is no column" : `${labelOf(parent)} has no field`
      return Result.fail(`${missing} ${wanted} ${Names.hint(name, known)}`)
    }
    type = LogicalType.base(member.type)
  }
  return Result.succeed(type)
}

const impliedBy = (type: LogicalType.LogicalType): Format | undefined =>
  type.kind === "simple" ? IMPLIED_FORMATS[type.name] : undefined

/** The format that the field's type implies: text is ISO 8601, a datetime seconds, and a timestamp microseconds. */
export const formatOf = (path: Path, schema: TableSchema.TableSchema): Format | undefined => {
  const type = typeAt(path, schema)
  return Result.isSuccess(type) ? impliedBy(type.success) : undefined
}

const isPlainNumber = (type: LogicalType.LogicalType): boolean =>
  type.kind === "decimal" || /^(u?int\d+|float|double)$/.test(simpleName(type) ?? "")

/** Why rows of this schema cannot give an event time by this rule, in whole sentences, or `undefined` if they can. */
export const problemOf = ({ path, format }: Plan.TimeField, schema: TableSchema.TableSchema): string | undefined => {
  const found = typeAt(path, schema)
  if (Result.isFailure(found)) return found.failure
  const type = found.success
  const implied = impliedBy(type)
  if (simpleName(type) === "any" || implied === format || (isPlainNumber(type) && format !== "iso8601"))
    return undefined
  const advice =
    implied !== undefined
      ? `Its format is ${implied}.`
      : isPlainNumber(type)
        ? "A number is in seconds, milliseconds or microseconds."
        : "An event time is a number, a datetime, a timestamp, or text in ISO 8601."
  return `${labelOf(path)} is ${LogicalType.format(type)}, which does not fit the format ${format}. ${advice}`
}

const refuseMissing = (value: null | 0): never => refuse(value === null ? "it has no value" : "0 stands for no time")

/** Passes a number that is unlikely in `unit` only if it is an early time, such as a test makes up. */
const checkUnlikely = (value: number, unit: Unit, shown: unknown): void => {
  if (value === 0) refuseMissing(0)
  if (!(value > 0)) refuse(`${shown} is not a time: it must be a positive number of ${unit} since 1970`)
  const likely = likelyUnit(value)
  if (likely !== undefined) refuse(`${shown} looks like ${likely}, but the format is ${unit}`)
  if (value >= EARLIEST_LIKELY * PER_SECOND[unit]) refuse(`${shown} ${unit} is after the year 2099`)
}

const TO_MILLIS: Record<Unit, (value: number) => number> = {
  seconds: (value) => {
    // The product may fall just short of the whole number that the decimal digits meant, so flooring it would be wrong.
    const nearest = Math.round(value * 1000)
    return nearest / 1000 > value ? nearest - 1 : nearest
  },
  milliseconds: Math.floor,
  microseconds: (value) => Math.floor(Math.floor(value) / 1000),
}

const fromNumber = (unit: Unit): ((value: unknown) => number) => {
  const earliest = EARLIEST_LIKELY * PER_SECOND[unit]
  const end = (MAX_SECONDS + 1) * PER_SECOND[unit]
  const toMillis = TO_MILLIS[unit]
  return (value) => {
    if (typeof value === "number" && value >= earliest && value < end) return toMillis(value)
    const given = value instanceof Yson.Uint64 ? value.value : value
    if (typeof given !== "number" && typeof given !== "bigint") return expected(`a number of ${unit}`, given)
    const number = Number(given)
    if (!(number >= earliest && number < end)) checkUnlikely(number, unit, given)
    return Math.max(1, toMillis(number))
  }
}

/** Digits below a microsecond are dropped first, since the nearest double could lie in the next millisecond. */
const fromDecimal = (unit: Unit): ((value: unknown) => number) => {
  const read = fromNumber(unit)
  const finer = new RegExp(`(\\.\\d{${6 - Math.log10(PER_SECOND[unit])}})\\d+$`)
  return (value) => read(Number((value as string).replace(finer, "$1")))
}

const fromText = (value: unknown): number =>
  typeof value === "string" ? parseMillis(value) || refuseMissing(0) : expected("a time in ISO 8601", value)

/** The value at `members` inside a cell that holds YSON, or null if it is not there. */
const valueInside = (cell: string, members: Path): Yson.Bare => {
  let value = Yson.withoutAttributes(Yson.parseUnsafe(cell))
  for (const name of members) {
    if (value === null) break
    if (!Yson.isMap(value)) return expected(`a map with ${JSON.stringify(name)}`, value)
    value = Yson.withoutAttributes(value.get(name) ?? null)
  }
  return value
}

const fromFunction = ({ read }: Plan.TimeFunction): ((row: Cell.Row) => number) => {
  const check = fromNumber("milliseconds")
  return (row) => {
    let value: unknown
    try {
      value = read(row)
    } catch (error) {
      return refuse(`The \`time\` function has thrown: ${error instanceof Error ? error.message : String(error)}`)
    }
    try {
      return check(value)
    } catch (error) {
      return rethrowAt("The result of the `time` function", error)
    }
  }
}

/**
 * Makes the function that gives a row's event time in whole Unix milliseconds, rounded down, and at least 1. It throws
 * `IllegalArgument`, naming the column, for null, for 0, and for a number that is plainly in another unit. `reader`
 * itself throws if the rule has a `problemOf`.
 */
export const reader = (rule: Plan.EventTime, schema: TableSchema.TableSchema): ((row: Cell.Row) => number) => {
  if ("read" in rule) return fromFunction(rule)
  const problem = problemOf(rule, schema)
  if (problem !== undefined) refuse(problem)
  const { path, format } = rule
  const [column, ...members] = path
  const position = TableSchema.indexOf(schema, column)
  const holdsYson = members.length > 0 || LogicalType.wireType(schema.columns[position].type) === "any"
  const isDecimal = Result.getOrThrow(typeAt(path, schema)).kind === "decimal"
  const read = format === "iso8601" ? fromText : isDecimal ? fromDecimal(format) : fromNumber(format)
  const place = `${labelOf(path)}, the event time`
  return (row) => {
    try {
      const cell = row[position]
      const value = holdsYson && cell !== null ? valueInside(cell as string, members) : cell
      // Using the wall clock for a missing time would move the watermark there, and make all other rows late.
      return value === null ? refuseMissing(null) : read(value)
    } catch (error) {
      return rethrowAt(place, error)
    }
  }
}
