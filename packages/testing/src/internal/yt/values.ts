import { ByteString, Yson } from "@weir/yson"
import { fail } from "./errors.ts"

/** One value for each column. */
export type Values = ReadonlyArray<Yson.Value>

/** A `#` written to an `any` column, which is not null, though it is read back alike. */
export const ENTITY: Yson.Value = new Yson.Attributed(new Map(), null)

/** A struct is read back as a map, but a cluster stores and compares it as the list of its members. */
export class Struct extends Map<string, Yson.Value> {}

export const asStored = (value: Yson.Value): Yson.Value => (value instanceof Struct ? [...value.values()] : value)

export const dictionary = (entries: Readonly<Record<string, Yson.Value>>): Map<string, Yson.Value> =>
  new Map(Object.entries(entries))

export const unsigned = (value: number | bigint): Yson.Uint64 => new Yson.Uint64(BigInt(value))

export const integerOf = (value: Yson.Value | undefined): bigint | undefined =>
  value instanceof Yson.Uint64 ? value.value : typeof value === "bigint" ? value : undefined

export const show = (value: Yson.Value): string => {
  const text = Yson.toText(value)
  return text.length > 200 ? `${text.slice(0, 200)}...` : text
}

const rank = (value: Yson.Value): number => {
  if (value === null) return 0
  if (typeof value === "bigint") return 1
  if (value instanceof Yson.Uint64) return 2
  if (typeof value === "number") return 3
  if (typeof value === "boolean") return 4
  if (typeof value === "string") return 5
  if (value === ENTITY) return 6
  return Yson.isList(value) ? 7 : fail(`A map or a value with attributes cannot be compared: ${show(value)}`)
}

export const checkComparable = (given: Yson.Value): void => {
  const value = asStored(given)
  if (rank(value) === 7) (value as Yson.List).forEach(checkComparable)
}

/** By type first, with null lowest. */
export const compare = (left: Yson.Value, right: Yson.Value): number => {
  if (typeof left === "string" && typeof right === "string") return ByteString.compare(left, right)
  if (left instanceof Yson.Uint64 && right instanceof Yson.Uint64) {
    return left.value < right.value ? -1 : left.value > right.value ? 1 : 0
  }
  if (left instanceof Struct || right instanceof Struct) return compare(asStored(left), asStored(right))
  const byType = rank(left) - rank(right)
  if (byType !== 0 || left === null || left === ENTITY) return byType
  if (Yson.isList(left)) {
    const other = right as Yson.List
    return comparePrefix(left, other, Math.min(left.length, other.length)) || left.length - other.length
  }
  return left < right! ? -1 : left > right! ? 1 : Number(Number.isNaN(left)) - Number(Number.isNaN(right))
}

export const comparePrefix = (left: Values, right: Values, length: number): number => {
  for (let index = 0; index < length; index++) {
    const order = compare(left[index], right[index])
    if (order !== 0) return order
  }
  return 0
}

/** The place just before, or just after, all the keys that start with `prefix`. */
export interface Bound {
  readonly prefix: Values
  readonly after: boolean
}

export interface Range {
  readonly lower: Bound
  readonly upper: Bound
}

export const EVERYTHING: Range = { lower: { prefix: [], after: false }, upper: { prefix: [], after: true } }

export const isBefore = (key: Values, { prefix, after }: Bound): boolean => {
  const order = comparePrefix(key, prefix, prefix.length)
  return order === 0 ? after : order < 0
}

export const compareBounds = (left: Bound, right: Bound): number => {
  const order = comparePrefix(left.prefix, right.prefix, Math.min(left.prefix.length, right.prefix.length))
  if (order !== 0) return order
  if (left.prefix.length === right.prefix.length) return Number(left.after) - Number(right.after)
  return (left.prefix.length < right.prefix.length ? left.after : !right.after) ? 1 : -1
}

/** The size of a value, as limits and `$cumulative_data_weight` count it. */
export const weightOf = (value: Yson.Value): number => {
  if (value === null) return 0
  if (typeof value === "string") {
    return value.isWellFormed() ? Buffer.byteLength(value) : ByteString.toBytes(value).length
  }
  if (typeof value === "boolean") return 1
  return typeof value !== "object" || value instanceof Yson.Uint64 ? 8 : Yson.toBinary(value).length
}

export const rowWeight = (row: Values): number => row.reduce<number>((sum, value) => sum + weightOf(value), 1)
