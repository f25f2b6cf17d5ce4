// The structure of a schema's encoded values, whichever library the schema is from. It decides how they are stored.
import * as Column from "../../Column.ts"

/** A value that one column converts whole. */
export interface Leaf {
  readonly kind: "leaf"
  /** It is required, unless a null cell stands for one of its values, as for `Option.none()`. */
  readonly column: Column.Column<unknown>
  /** What JSON calls the value, if it is a JSON value. */
  readonly json?: "string" | "number" | "boolean" | undefined
  /** Set if this is the only value allowed. */
  readonly literal?: unknown
  /** Set for an `Option`: what it holds, and the way to make the leaf for an `Option` of something else. */
  readonly option?: { readonly item: Shape; readonly of: (item: Shape) => Leaf } | undefined
}

export interface Field {
  readonly shape: Shape
  /** Whether the key may be left out. */
  readonly isOptional: boolean
}

export interface Struct {
  readonly kind: "struct"
  readonly fields: ReadonlyMap<string, Field>
}

export type Shape =
  | Leaf
  | Struct
  | { readonly kind: "null" | "undefined" | "json" }
  | { readonly kind: "list" | "record"; readonly item: Shape }
  | { readonly kind: "tuple" | "union"; readonly members: ReadonlyArray<Shape> }

export const NULL: Shape = { kind: "null" }
export const UNDEFINED: Shape = { kind: "undefined" }
/** Any JSON value. */
export const ANY_JSON: Shape = { kind: "json" }
export const STRING: Leaf = { kind: "leaf", column: Column.String.required, json: "string" }
export const INTEGER: Leaf = { kind: "leaf", column: Column.Int64Number.required, json: "number" }
export const DOUBLE: Leaf = { kind: "leaf", column: Column.Double.required, json: "number" }
export const BOOLEAN: Leaf = { kind: "leaf", column: Column.Boolean.required, json: "boolean" }
export const BIGINT: Leaf = { kind: "leaf", column: Column.Int64.required }

export const literal = (value: unknown): Shape => {
  if (value === null) return NULL
  if (typeof value === "number") return { ...(Number.isSafeInteger(value) ? INTEGER : DOUBLE), literal: value }
  if (typeof value === "object") return ANY_JSON
  return { ...(typeof value === "string" ? STRING : typeof value === "boolean" ? BOOLEAN : BIGINT), literal: value }
}

/** The members of a union, or else the shape itself. */
export const alternatives = (shape: Shape): ReadonlyArray<Shape> => (shape.kind === "union" ? shape.members : [shape])

export const union = (shapes: ReadonlyArray<Shape>): Shape => {
  const members = [...new Set(shapes.flatMap(alternatives))]
  return members.length === 1 ? members[0] : { kind: "union", members }
}

/** The alternatives other than null and `undefined`. */
export const present = (shape: Shape): ReadonlyArray<Shape> =>
  alternatives(shape).filter(({ kind }) => kind !== "null" && kind !== "undefined")

export const allows = (shape: Shape, kind: Shape["kind"]): boolean =>
  alternatives(shape).some((each) => each.kind === kind)

export const isStruct = (shape: Shape): shape is Struct => shape.kind === "struct"

/** Whether JSON can hold every value of the shape. */
export const isJson = (shape: Shape): boolean => {
  switch (shape.kind) {
    case "leaf":
      return shape.json !== undefined
    case "struct":
      return [...shape.fields.values()].every((field) => isJson(field.shape))
    case "list":
    case "record":
      return isJson(shape.item)
    case "tuple":
    case "union":
      return shape.members.every(isJson)
    default:
      return true
  }
}

/** One struct with the fields of all. A field that some of them lack is optional. */
export const merge = (structs: ReadonlyArray<Struct>): Struct => {
  const names = new Set(structs.flatMap(({ fields }) => [...fields.keys()]))
  const merged = (name: string): Field => {
    const found = structs.flatMap(({ fields }) => fields.get(name) ?? [])
    const isOptional = found.length < structs.length || found.some((field) => field.isOptional)
    return { shape: union(found.map((field) => field.shape)), isOptional }
  }
  return { kind: "struct", fields: new Map([...names].map((name) => [name, merged(name)])) }
}
