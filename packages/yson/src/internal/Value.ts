import { YsonError } from "../YsonError.ts"

/**
 * A YSON value, as plain JavaScript: entity is `null`, int64 a `bigint`, double a `number`, a list an array and a map
 * a `Map`. A string holds any bytes, as `ByteString` describes.
 */
export type Value = Bare | Attributed

/** A value without attributes. */
export type Bare = null | boolean | bigint | Uint64 | number | string | List | Dictionary

/** A plain array. */
export type List = ReadonlyArray<Value>

/** A YSON map, in the order in which its keys were written. */
export type Dictionary = ReadonlyMap<string, Value>

/** An unsigned integer, which YSON keeps apart from a signed one of the same size. */
export class Uint64 {
  readonly _tag = "Uint64"
  readonly value: bigint
  /** Throws a `YsonError` unless `value` is from 0 to 2^64 - 1. */
  constructor(value: bigint) {
    if (!isUint64(value)) {
      const found = typeof value === "bigint" ? value : `a value of type ${typeof value}`
      throw new YsonError({ reason: `A uint64 is a bigint from 0 to 18446744073709551615, but got ${found}` })
    }
    this.value = value
  }
}

/** A value with its `<attributes>`. */
export class Attributed {
  readonly _tag = "Attributed"
  readonly attributes: Dictionary
  readonly value: Bare
  constructor(attributes: Dictionary, value: Bare) {
    this.attributes = attributes
    this.value = value
  }
}

/** True of any array. The items are not looked at, and a list with attributes is an `Attributed`. */
export const isList = (value: unknown): value is List => Array.isArray(value)

/** True of any `Map`. The entries are not looked at, and a map with attributes is an `Attributed`. */
export const isMap = (value: unknown): value is Dictionary => value instanceof Map

/** Drops the value's own attributes, and keeps those of the values inside it. */
export const withoutAttributes = (value: Value): Bare => (value instanceof Attributed ? value.value : value)

export const isUint64 = (value: unknown): boolean => typeof value === "bigint" && BigInt.asUintN(64, value) === value

export const isInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value
