// In YSON rows, members go by name as in a cell, but a uuid or a decimal is bytes, at any depth.
import { Cell, LogicalType } from "@weir/core"
import type { Yson } from "@weir/yson"

type Convert = (value: Yson.Value) => Yson.Value

const list =
  (convert: Convert): Convert =>
  (value) =>
    (value as Yson.List).map(convert)

const tuple = (types: ReadonlyArray<LogicalType.LogicalType>): Convert => {
  const converts = types.map(namedForm)
  return (value) => (value as Yson.List).map((item, index) => converts[index](item))
}

const variant =
  (alternatives: ReadonlyMap<Yson.Value, Convert>): Convert =>
  (value) => {
    const [tag, item] = value as Yson.List
    return [tag, alternatives.get(tag)!(item)]
  }

const byName = (members: ReadonlyArray<LogicalType.Member>): Map<string, Convert> =>
  new Map(members.map(({ name, type }) => [name, namedForm(type)]))

const present = (type: LogicalType.LogicalType): Convert => {
  switch (type.kind) {
    case "simple":
      return type.name === "uuid" ? (Cell.toWire(type) as Convert) : (value) => value
    case "decimal":
      return Cell.toWire(type) as Convert
    case "tagged":
      return present(type.item)
    case "optional":
      return LogicalType.isNullable(type.item) ? tuple([type.item]) : present(type.item)
    case "list":
      return list(namedForm(type.item))
    case "dict":
      return list(tuple([type.key, type.value]))
    case "tuple":
      return tuple(type.elements)
    case "struct": {
      const members = byName(type.members)
      return (value) => new Map([...(value as Yson.Dictionary)].map(([name, item]) => [name, members.get(name)!(item)]))
    }
    case "variant":
      return variant(new Map(type.elements.map((element, index) => [BigInt(index), namedForm(element)])))
    case "namedVariant":
      return variant(byName(type.members))
  }
}

/** Takes what `Cell.toYson` gives. */
export const namedForm = (type: LogicalType.LogicalType): Convert => {
  const convert = present(type)
  return (value) => (value === null ? null : convert(value))
}
