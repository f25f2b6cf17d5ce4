/**
 * A YSON value, as plain JavaScript: entity is `null`, int64 a `bigint`, double a `number`, a list an array and a map
 * a `Map`. A string holds any bytes, as `ByteString` describes.
 */
export type Value = Bare | Attributed

/** A value without attributes. */
export type Bare = null | boolean | bigint | Uint64 | number | string | List | Dictionary

export type List = ReadonlyArray<Value>

export type Dictionary = ReadonlyMap<string, Value>

/** An unsigned integer, which YSON keeps apart from a signed one of the same size. */
export class Uint64 {
  readonly _tag = "Uint64"
  readonly value: bigint
  constructor(value: bigint) {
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

export const isList = (value: unknown): value is List => Array.isArray(value)

export const isMap = (value: unknown): value is Dictionary => value instanceof Map

export const withoutAttributes = (value: Value): Bare => (value instanceof Attributed ? value.value : value)
