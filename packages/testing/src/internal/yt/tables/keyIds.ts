import { Yson } from "@weir/yson"
import { asStored, Struct, type Values } from "../values.ts"
import type { Column } from "./Schema.ts"

/** Equal, as a key of a `Map`, exactly when the keys of rows compare as equal. */
export type KeyId = string | bigint | number | boolean | null

const textOf = (value: Yson.Value): string => {
  if (typeof value === "string") return `s${value.length}:${value}`
  if (typeof value === "bigint") return `i${value};`
  if (value instanceof Yson.Uint64) return `u${value.value};`
  if (value instanceof Struct) return textOf(asStored(value))
  if (value instanceof Yson.Attributed) return "#"
  return Yson.isList(value) ? `[${value.map(textOf).join("")}]` : `=${value};`
}

/** Computed columns follow from the others, so they are not read. */
export const keyIdentifier = (columns: ReadonlyArray<Column>): ((key: Values) => KeyId) => {
  const plain = columns.flatMap(({ expression }, index) => (expression === undefined ? [index] : []))
  const [only] = plain
  if (plain.length !== 1 || columns[only].wire === "any" || columns[only].wire === "composite") {
    return (key) => plain.map((index) => textOf(key[index])).join("")
  }
  return (key) => (key[only] instanceof Yson.Uint64 ? key[only].value : (key[only] as KeyId))
}
