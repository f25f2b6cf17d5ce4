import { Yson } from "@weir/yson"
import * as Names from "./unstable/Names.ts"
import { at, expected, refuse } from "./internal/failures.ts"

/** How a value travels and compares in YTsaurus. Many logical types share one. */
export type WireType = "null" | "int64" | "uint64" | "double" | "boolean" | "string" | "any" | "composite"

const WIRE_TYPES = {
  null: "null",
  void: "null",
  int8: "int64",
  int16: "int64",
  int32: "int64",
  int64: "int64",
  uint8: "uint64",
  uint16: "uint64",
  uint32: "uint64",
  uint64: "uint64",
  float: "double",
  double: "double",
  boolean: "boolean",
  string: "string",
  utf8: "string",
  json: "string",
  uuid: "string",
  date: "uint64",
  datetime: "uint64",
  timestamp: "uint64",
  interval: "int64",
  date32: "int64",
  datetime64: "int64",
  timestamp64: "int64",
  interval64: "int64",
  tz_date: "string",
  tz_datetime: "string",
  tz_timestamp: "string",
  tz_date32: "string",
  tz_datetime64: "string",
  tz_timestamp64: "string",
  any: "any",
} as const satisfies Record<string, WireType>

/** A type that takes no parameters, as `type` spells it: `boolean` and `any`, not `bool` and `yson`. */
export type SimpleName = keyof typeof WIRE_TYPES

/** A field of a struct, or an alternative of a named variant. */
export interface Member {
  readonly name: string
  readonly type: LogicalType
}

/** A column's type, as `type_v3` describes it. It excludes null unless it is `optional`. */
export type LogicalType =
  | { readonly kind: "simple"; readonly name: SimpleName }
  | { readonly kind: "decimal"; readonly precision: number; readonly scale: number }
  | { readonly kind: "optional" | "list"; readonly item: LogicalType }
  | { readonly kind: "tagged"; readonly tag: string; readonly item: LogicalType }
  | { readonly kind: "struct" | "namedVariant"; readonly members: ReadonlyArray<Member> }
  | { readonly kind: "tuple" | "variant"; readonly elements: ReadonlyArray<LogicalType> }
  | { readonly kind: "dict"; readonly key: LogicalType; readonly value: LogicalType }

/** It excludes null, but for `null` and `void`. Wrap it in `optional` to allow it. */
export const simple = (name: SimpleName): LogicalType => ({ kind: "simple", name })

/** Allows null. It does not collapse: an optional of an optional is a composite type. */
export const optional = (item: LogicalType): LogicalType => ({ kind: "optional", item })

const MAX_DECIMAL_DIGITS = 76

/** `precision` digits in all, up to 76, and `scale` of them after the point. Throws `IllegalArgument`. */
export const decimal = (precision: number, scale: number): LogicalType => {
  if (!Number.isInteger(precision) || precision < 1 || precision > MAX_DECIMAL_DIGITS) {
    refuse(`a decimal's precision must be from 1 to ${MAX_DECIMAL_DIGITS}, not ${precision}`)
  }
  if (!Number.isInteger(scale) || scale < 0 || scale > precision) {
    refuse(`a decimal's scale must be from 0 to its precision, not ${scale}`)
  }
  return { kind: "decimal", precision, scale }
}

const untagged = (type: LogicalType): LogicalType => (type.kind === "tagged" ? untagged(type.item) : type)

/** True of `optional`, `null` and `void`, under any tags. */
export const isNullable = (type: LogicalType): boolean => {
  const bare = untagged(type)
  return bare.kind === "optional" || (bare.kind === "simple" && WIRE_TYPES[bare.name] === "null")
}

/** The type without its tags and its outer `optional`. An optional of something nullable stays as it is. */
export const base = (type: LogicalType): LogicalType => {
  const bare = untagged(type)
  return bare.kind === "optional" && !isNullable(bare.item) ? untagged(bare.item) : bare
}

/** That of the type's `base`, so tags and an outer `optional` make no difference. */
export const wireType = (type: LogicalType): WireType => {
  const bare = base(type)
  if (bare.kind === "simple") return WIRE_TYPES[bare.name]
  return bare.kind === "decimal" ? "string" : "composite"
}

/** A form for people, such as `optional<list<string>>`. Equal types have equal text. */
export const format = (type: LogicalType): string => {
  switch (type.kind) {
    case "simple":
      return type.name
    case "decimal":
      return `decimal(${type.precision}, ${type.scale})`
    case "optional":
    case "list":
      return `${type.kind}<${format(type.item)}>`
    case "tagged":
      return `tagged<${JSON.stringify(type.tag)}, ${format(type.item)}>`
    case "struct":
    case "namedVariant": {
      const members = type.members.map((member) => `${JSON.stringify(member.name)}: ${format(member.type)}`)
      return `${type.kind === "struct" ? "struct" : "variant"}<${members.join(", ")}>`
    }
    case "tuple":
    case "variant":
      return `${type.kind}<${type.elements.map(format).join(", ")}>`
    case "dict":
      return `dict<${format(type.key)}, ${format(type.value)}>`
  }
}

/** Whether the types differ in nullability at most. */
export const sameBase = (left: LogicalType, right: LogicalType): boolean => format(base(left)) === format(base(right))

// `type` and `type_v3` spell two types differently.
const V3_SPELLINGS = new Map<string, SimpleName>([
  ["bool", "boolean"],
  ["yson", "any"],
])

/** Reads a simple type's name, in the spelling of `type` or of `type_v3`. */
const fromName = (name: string): LogicalType => {
  const known = V3_SPELLINGS.get(name) ?? name
  if (Object.hasOwn(WIRE_TYPES, known)) return simple(known as SimpleName)
  return refuse(`there is no type ${JSON.stringify(name)}. ${Names.hint(name, Object.keys(WIRE_TYPES))}`)
}

const field = (map: Yson.Value, name: string): Yson.Bare => {
  if (!Yson.isMap(map)) return expected(`a map with "${name}"`, map)
  const value = map.get(name)
  return value === undefined ? refuse(`"${name}" is missing`) : Yson.withoutAttributes(value)
}

const textField = (map: Yson.Value, name: string): string => {
  const value = field(map, name)
  return typeof value === "string" ? value : expected(`a string in "${name}"`, value)
}

const integerField = (map: Yson.Value, name: string): number => {
  const value = field(map, name)
  if (value instanceof Yson.Uint64) return Number(value.value)
  return typeof value === "bigint" ? Number(value) : expected(`an integer in "${name}"`, value)
}

const listField = (map: Yson.Value, name: string): Yson.List => {
  const value = field(map, name)
  return Yson.isList(value) ? value : expected(`a list in "${name}"`, value)
}

const typeField = (map: Yson.Value, name: string): LogicalType => {
  const value = field(map, name)
  return at(name, () => fromYson(value))
}

const membersOf = (map: Yson.Value): ReadonlyArray<Member> => {
  const names = new Set<string>()
  return listField(map, "members").map((member) => {
    const name = textField(member, "name")
    if (name === "" || names.has(name)) refuse(`the member name ${JSON.stringify(name)} is empty or repeated`)
    names.add(name)
    return { name, type: typeField(member, "type") }
  })
}

const elementsOf = (map: Yson.Value): ReadonlyArray<LogicalType> =>
  listField(map, "elements").map((element) => typeField(element, "type"))

/** Reads a `type_v3`, or a simple type's name as `type` spells it. Throws `IllegalArgument`. */
export const fromYson = (value: Yson.Value): LogicalType => {
  const node = Yson.withoutAttributes(value)
  if (typeof node === "string") return fromName(node)
  const name = textField(node, "type_name")
  switch (name) {
    case "optional":
    case "list":
      return { kind: name, item: typeField(node, "item") }
    case "tagged":
      return { kind: name, tag: textField(node, "tag"), item: typeField(node, "item") }
    case "struct":
      return { kind: name, members: membersOf(node) }
    case "tuple":
      return { kind: name, elements: elementsOf(node) }
    case "variant":
      return Yson.isMap(node) && node.has("members")
        ? { kind: "namedVariant", members: membersOf(node) }
        : { kind: "variant", elements: elementsOf(node) }
    case "dict":
      return { kind: name, key: typeField(node, "key"), value: typeField(node, "value") }
    case "decimal":
      return decimal(integerField(node, "precision"), integerField(node, "scale"))
    default:
      return fromName(name)
  }
}

const map = (entries: Record<string, Yson.Value>): Yson.Dictionary => new Map(Object.entries(entries))

/** Writes a `type_v3`. */
export const toYson = (type: LogicalType): Yson.Value => {
  switch (type.kind) {
    case "simple":
      return [...V3_SPELLINGS].find(([, name]) => name === type.name)?.[0] ?? type.name
    case "decimal":
      return map({ type_name: "decimal", precision: BigInt(type.precision), scale: BigInt(type.scale) })
    case "optional":
    case "list":
      return map({ type_name: type.kind, item: toYson(type.item) })
    case "tagged":
      return map({ type_name: "tagged", tag: type.tag, item: toYson(type.item) })
    case "struct":
    case "namedVariant":
      return map({
        type_name: type.kind === "struct" ? "struct" : "variant",
        members: type.members.map((member) => map({ name: member.name, type: toYson(member.type) })),
      })
    case "tuple":
    case "variant":
      return map({ type_name: type.kind, elements: type.elements.map((each) => map({ type: toYson(each) })) })
    case "dict":
      return map({ type_name: "dict", key: toYson(type.key), value: toYson(type.value) })
  }
}
