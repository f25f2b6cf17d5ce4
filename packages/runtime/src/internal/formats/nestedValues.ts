// Reads the parts of a nested value by the rules for the columns of a row, and writes records as JSON objects.
import { Cell, Column, LogicalType } from "@weir/core"
import { TaggedTypes } from "@weir/core/unstable"
import type { Yson } from "@weir/yson"
import { bindMembers } from "./columns.ts"

type Type = LogicalType.LogicalType

/** Both JSON and YSON are parsed into maps and arrays. */
type Reader<A> = (value: A) => Cell.Cell

/** Inside a composite value, null is a value of `any` even where that is not optional. */
const partType = (type: Type): Type =>
  LogicalType.wireType(type) === "any" && !LogicalType.isNullable(type) ? LogicalType.optional(type) : type

/** A column that only writes. The composite columns join what their parts write into one cell. */
const writing = (type: Type, encode: Reader<any>): Column.Column<unknown> => ({ ...Column.of(type), encode })

/**
 * Makes the reader for a column of any type. A struct ignores the fields that it does not name, and finds its own in
 * other spellings. `whole` makes the reader for scalars, for null, and for whatever has an unexpected form.
 */
export const nestedReader = <A>(type: Type, whole: (type: Type) => Reader<A>): Reader<A> => {
  const base = LogicalType.base(type)
  const otherwise = whole(type)
  const part = (each: Type): Column.Column<unknown> => writing(each, nestedReader(partType(each), whole))
  switch (base.kind) {
    case "struct": {
      const bind = bindMembers(
        base.members.map(({ name, type }) => ({ name, type: partType(type) })),
        (each) => nestedReader(each, whole),
      )
      const members = base.members.map(({ name, type }) => [name, writing(type, (cell) => cell)] as const)
      const { encode } = Column.Struct(Object.fromEntries(members))
      // Filling a copy of this is several times quicker than `Object.fromEntries` for each value.
      const empty = Object.fromEntries(members.map(([name]) => [name, null]))
      return (value) => {
        if (!(value instanceof Map)) return otherwise(value)
        const cells = bind(value)
        const struct: Record<string, Cell.Cell> = { ...empty }
        for (let index = 0; index < members.length; index++) struct[members[index][0]] = cells[index]
        return encode(struct)
      }
    }
    case "list": {
      const { encode } = Column.List(part(base.item))
      return (value) => (Array.isArray(value) ? encode(value) : otherwise(value))
    }
    case "tuple": {
      const { encode } = Column.Tuple(...base.elements.map(part))
      return (value) =>
        Array.isArray(value) && value.length === base.elements.length ? encode(value) : otherwise(value)
    }
    case "dict": {
      const pairs = nestedReader({ kind: "list", item: { kind: "tuple", elements: [base.key, base.value] } }, whole)
      return (value) =>
        value instanceof Map ? pairs([...value] as A) : Array.isArray(value) ? pairs(value) : otherwise(value)
    }
    default:
      return otherwise
  }
}

export const columnFromYson = (type: Type): Reader<Yson.Value> => nestedReader(type, Cell.fromYson)

type Convert = (value: Yson.Value) => Yson.Value

const same: Convert = (value) => value

const convertInside = (type: Type): Convert | undefined => {
  const base = LogicalType.base(type)
  if (base.kind === "list") {
    const item = recordsAsMaps(base.item)
    return item && ((value) => (value as Yson.List).map(item))
  }
  if (base.kind === "dict") {
    const item = recordsAsMaps(base.value)
    const pairs = (value: Yson.Value): Array<[string, Yson.Value]> =>
      (value as Array<[string, Yson.Value]>).map(([key, each]) => [key, (item ?? same)(each)])
    return TaggedTypes.tagOf(type) === "weir.record" ? (value) => new Map(pairs(value)) : item && pairs
  }
  const types =
    base.kind === "struct" ? base.members.map((each) => each.type) : base.kind === "tuple" ? base.elements : []
  const parts = types.map((each) => recordsAsMaps(each) ?? same)
  if (parts.every((each) => each === same)) return undefined
  return base.kind === "tuple"
    ? (value) => (value as Yson.List).map((each, index) => parts[index](each))
    : (value) => new Map([...(value as Yson.Dictionary)].map(([name, each], index) => [name, parts[index](each)]))
}

/** A record is stored as a list of pairs. This turns those in a value into maps, and is `undefined` if it has none. */
export const recordsAsMaps = (type: Type): Convert | undefined => {
  const convert = convertInside(type)
  return convert && ((value) => (value === null ? null : convert(value)))
}
