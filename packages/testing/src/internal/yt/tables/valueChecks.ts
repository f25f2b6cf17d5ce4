// Stricter than `Cell.fromYson`, as a cluster is: no integer for a double, and no text for a uuid or a decimal.
import { Cell, LogicalType } from "@weir/core"
import { Yson } from "@weir/yson"
import { fail, quote } from "../errors.ts"
import { integerOf, show, Struct } from "../values.ts"

/** Gives the value as a read returns it, or throws. */
export type Check = (value: Yson.Value) => Yson.Value

const mismatch = (type: LogicalType.LogicalType, value: Yson.Value): never =>
  fail(`expected ${LogicalType.format(type)}, got ${show(value)}`)

const hasWireType = (wire: LogicalType.WireType, value: Yson.Value): boolean => {
  if (wire === "int64") return typeof value === "bigint"
  if (wire === "uint64") return value instanceof Yson.Uint64
  if (wire === "null") return value === null
  return typeof value === (wire === "double" ? "number" : wire)
}

const UNRESTRICTED = new Set(["int64", "uint64", "double", "boolean", "string"])

const scalar = (type: LogicalType.LogicalType): Check => {
  const wire = LogicalType.wireType(type)
  if (wire === "any") return (value) => value
  if (type.kind === "simple" && UNRESTRICTED.has(type.name)) {
    return (value) => (hasWireType(wire, value) ? value : mismatch(type, value))
  }
  const toCell = Cell.fromYson(type)
  const toWire = Cell.toWire(type)
  return (value) => {
    if (!hasWireType(wire, value)) mismatch(type, value)
    const stored = toWire(toCell(value))
    return wire === "string" && stored !== value ? fail(`a ${LogicalType.format(type)} is written as bytes`) : stored
  }
}

const tuple = (type: LogicalType.LogicalType, elements: ReadonlyArray<LogicalType.LogicalType>): Check => {
  const checks = elements.map(nested)
  return (value) =>
    Yson.isList(value) && value.length === checks.length
      ? value.map((item, index) => checks[index](item))
      : mismatch(type, value)
}

const struct = (type: LogicalType.LogicalType, members: ReadonlyArray<LogicalType.Member>): Check => {
  const checks = new Map(members.map((member) => [member.name, nested(member.type)]))
  return (value) => {
    if (!Yson.isMap(value)) return mismatch(type, value)
    for (const name of value.keys()) if (!checks.has(name)) fail(`the struct has no member ${quote(name)}`)
    return new Struct([...checks].map(([name, check]) => [name, check(value.get(name) ?? null)]))
  }
}

const variant = (
  type: LogicalType.LogicalType,
  alternatives: ReadonlyArray<readonly [Yson.Value, LogicalType.LogicalType]>,
): Check => {
  const checks = new Map(alternatives.map(([tag, item]) => [tag, nested(item)]))
  return (value) => {
    if (!Yson.isList(value) || value.length !== 2) return mismatch(type, value)
    const check = checks.get(value[0]) ?? mismatch(type, value)
    return [value[0], check(value[1])]
  }
}

const nested = (type: LogicalType.LogicalType): Check => {
  switch (type.kind) {
    case "simple":
    case "decimal":
      return scalar(type)
    case "tagged":
      return nested(type.item)
    case "optional": {
      const item = LogicalType.isNullable(type.item) ? tuple(type, [type.item]) : nested(type.item)
      return (value) => (value === null ? null : item(value))
    }
    case "list": {
      const item = nested(type.item)
      return (value) => (Yson.isList(value) ? value.map(item) : mismatch(type, value))
    }
    case "dict":
      return nested({ kind: "list", item: { kind: "tuple", elements: [type.key, type.value] } })
    case "struct":
      return struct(type, type.members)
    case "tuple":
      return tuple(type, type.elements)
    case "variant":
      return variant(
        type,
        type.elements.map((item, index) => [BigInt(index), item]),
      )
    case "namedVariant":
      return variant(
        type,
        type.members.map((member) => [member.name, member.type]),
      )
  }
}

/** Turns an int64 into a uint64, or the reverse, if `wire` asks for that and it is in range. */
export const convertInteger = (wire: LogicalType.WireType, value: Yson.Value): Yson.Value => {
  if (wire === "uint64") return typeof value === "bigint" && value >= 0n ? new Yson.Uint64(value) : value
  const integer = integerOf(value)
  return wire === "int64" && integer !== undefined && integer < 1n << 63n ? integer : value
}

/** For a column's values other than null. Integers convert only here, outside composite values. */
export const columnCheck = (type: LogicalType.LogicalType): Check => {
  const check = nested(LogicalType.base(type))
  const wire = LogicalType.wireType(type)
  return wire === "int64" || wire === "uint64" ? (value) => check(convertInteger(wire, value)) : check
}

/** The reverse of `Cell.toWire`'s numbering: members and alternatives get their names back. */
export const withNames = (type: LogicalType.LogicalType, value: Yson.Value): Yson.Value => {
  if (!Yson.isList(value)) return value
  switch (type.kind) {
    case "simple":
    case "decimal":
      return value
    case "tagged":
      return withNames(type.item, value)
    case "optional":
      return LogicalType.isNullable(type.item) ? [withNames(type.item, value[0])] : withNames(type.item, value)
    case "list":
      return value.map((item) => withNames(type.item, item))
    case "dict":
      return value.map((pair) => withNames({ kind: "tuple", elements: [type.key, type.value] }, pair))
    case "struct":
      return new Struct(type.members.map((member, index) => [member.name, withNames(member.type, value[index])]))
    case "tuple":
      return type.elements.map((item, index) => withNames(item, value[index]))
    case "variant":
      return [value[0], withNames(type.elements[Number(value[0])], value[1])]
    case "namedVariant": {
      const member = type.members[Number(value[0])]
      return [member.name, withNames(member.type, value[1])]
    }
  }
}
