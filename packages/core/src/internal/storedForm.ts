// Turns a value in canonical form into the one that YTsaurus stores: its "positional" representation.
import { ByteString, type Yson } from "@weir/yson"
import * as LogicalType from "../LogicalType.ts"
import { decimalBytes, uuidBytes } from "./textForms.ts"

type Convert = (value: Yson.Value) => Yson.Value

const tuple = (types: ReadonlyArray<LogicalType.LogicalType>): Convert => {
  const converts = types.map(storedForm)
  return (value) => (value as Yson.List).map((item, index) => converts[index](item))
}

const variant = (types: ReadonlyArray<LogicalType.LogicalType>, indexOf: (tag: Yson.Value) => number): Convert => {
  const converts = types.map(storedForm)
  return (value) => {
    const [tag, item] = value as Yson.List
    const index = indexOf(tag)
    return [BigInt(index), converts[index](item)]
  }
}

const present = (type: LogicalType.LogicalType): Convert => {
  switch (type.kind) {
    case "simple":
      return type.name === "uuid" ? (text) => ByteString.fromBytes(uuidBytes(text as string)) : (value) => value
    case "decimal":
      return (text) => ByteString.fromBytes(decimalBytes(type, text as string))
    case "tagged":
      return present(type.item)
    case "optional":
      return LogicalType.isNullable(type.item) ? tuple([type.item]) : present(type.item)
    case "list": {
      const item = storedForm(type.item)
      return (value) => (value as Yson.List).map(item)
    }
    case "struct": {
      const members = tuple(type.members.map((member) => member.type))
      return (value) => members([...(value as Yson.Dictionary).values()])
    }
    case "tuple":
      return tuple(type.elements)
    case "variant":
      return variant(type.elements, Number)
    case "namedVariant":
      return variant(
        type.members.map((member) => member.type),
        (tag) => type.members.findIndex((member) => member.name === tag),
      )
    case "dict":
      return present({ kind: "list", item: { kind: "tuple", elements: [type.key, type.value] } })
  }
}

export const storedForm = (type: LogicalType.LogicalType): Convert => {
  const convert = present(type)
  return (value) => (value === null ? null : convert(value))
}
