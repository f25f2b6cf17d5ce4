// The column for values whose structure is not fixed: an `any` column that handlers see as plain JSON data.
import { Yson } from "@weir/yson"
import * as Column from "../../Column.ts"
import { expected, refuse } from "../failures.ts"

const MAX_DEPTH = 256

const isPlainObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value))

const toYson = (value: unknown, depth: number): Yson.Value => {
  if (value === null || value === undefined) return null
  if (typeof value === "string" || typeof value === "boolean") return value
  if (typeof value === "number") return Number.isSafeInteger(value) && !Object.is(value, -0) ? BigInt(value) : value
  // A small bigint is refused below, since it would come back as a number.
  if (typeof value === "bigint" && !Number.isSafeInteger(Number(value))) {
    if (BigInt.asIntN(64, value) === value) return value
    if (BigInt.asUintN(64, value) === value) return new Yson.Uint64(value)
  }
  if (depth > MAX_DEPTH) refuse(`the value is nested more than ${MAX_DEPTH} levels deep`)
  if (Array.isArray(value)) return Array.from(value, (item) => toYson(item, depth + 1))
  if (!isPlainObject(value)) return expected("JSON data, with no bigint, Date, Map or class instance", value)
  const entries = Object.entries(value).filter(([, item]) => item !== undefined)
  return new Map(entries.map(([name, item]) => [name, toYson(item, depth + 1)]))
}

const fromYson = (node: Yson.Value): unknown => {
  const bare = Yson.withoutAttributes(node)
  const value = bare instanceof Yson.Uint64 ? bare.value : bare
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value
  if (Yson.isList(value)) return value.map(fromYson)
  return Yson.isMap(value) ? Object.fromEntries([...value].map(([name, item]) => [name, fromYson(item)])) : value
}

/** An integer that a `number` would round is read as a `bigint`. */
export const jsonColumn: Column.Column<unknown> = {
  type: Column.Yson.type,
  isRequired: false,
  decode: (cell) => fromYson(Column.Yson.decode(cell)),
  encode: (value) => Column.Yson.encode(toYson(value, 0)),
}
