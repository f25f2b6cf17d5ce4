// Checks a YSON value against a type, and gives it in one canonical form: YTsaurus's "named" representation.
import { Yson } from "@weir/yson"
import * as LogicalType from "../LogicalType.ts"
import * as Names from "../unstable/Names.ts"
import { textCheck } from "../unstable/TaggedTypes.ts"
import { at, expected, refuse } from "./failures.ts"
import { type Scalar, scalarCheck } from "./scalars.ts"

type Canonical = (value: Yson.Value) => Yson.Value

export const scalarToYson = (wire: LogicalType.WireType, cell: Scalar): Yson.Value => {
  if (cell === null) return null
  if (wire === "int64") return BigInt(cell)
  return wire === "uint64" ? new Yson.Uint64(BigInt(cell)) : cell
}

/** As `scalarCheck`, but for YSON, where an integer may stand for a double that holds it exactly. */
export const ysonScalarCheck = (type: Parameters<typeof scalarCheck>[0]): ((value: Yson.Value) => Scalar) => {
  const check = scalarCheck(type)
  if (LogicalType.wireType(type) !== "double") return check
  return (value) => {
    const integer = value instanceof Yson.Uint64 ? value.value : value
    if (typeof integer !== "bigint") return check(value)
    return BigInt(Number(integer)) === integer ? check(Number(integer)) : refuse(`a double cannot hold ${integer}`)
  }
}

const listOf = (value: Yson.Value, length?: number): Yson.List => {
  if (!Yson.isList(value)) return expected(length === undefined ? "a list" : `a list of ${length}`, value)
  if (length !== undefined && value.length !== length) refuse(`expected a list of ${length}, got ${value.length}`)
  return value
}

const struct = (members: ReadonlyArray<LogicalType.Member>): Canonical => {
  const names = members.map((member) => member.name)
  const canonicals = members.map((member) => canonical(member.type))
  return (value) => {
    // By position, YTsaurus may leave out optional members at the end.
    if (Yson.isList(value) && value.length > names.length) listOf(value, names.length)
    const given = Yson.isList(value) ? new Map(value.map((item, i) => [names[i], item])) : value
    if (!Yson.isMap(given)) return expected("a struct", value)
    for (const name of given.keys()) {
      if (!names.includes(name)) refuse(`there is no member ${JSON.stringify(name)}. ${Names.hint(name, names)}`)
    }
    return new Map(
      names.map((name, i) => [
        name,
        at(`member ${JSON.stringify(name)}`, () => canonicals[i](given.get(name) ?? null)),
      ]),
    )
  }
}

const tuple = (elements: ReadonlyArray<LogicalType.LogicalType>): Canonical => {
  const canonicals = elements.map(canonical)
  return (value) => listOf(value, elements.length).map((item, i) => at(`item ${i}`, () => canonicals[i](item)))
}

const variant = (tags: ReadonlyArray<string | bigint>, types: ReadonlyArray<LogicalType.LogicalType>): Canonical => {
  const canonicals = types.map(canonical)
  return (value) => {
    const [given, item] = listOf(value, 2)
    const tag = given instanceof Yson.Uint64 ? given.value : given
    const index = typeof tag === "string" ? tags.indexOf(tag) : typeof tag === "bigint" ? Number(tag) : -1
    if (index < 0 || index >= tags.length) expected(`one of the alternatives ${tags.join(", ")}`, given)
    return [tags[index], at(`alternative ${tags[index]}`, () => canonicals[index](item))]
  }
}

export const canonical = (type: LogicalType.LogicalType): Canonical => {
  switch (type.kind) {
    case "simple":
    case "decimal": {
      const wire = LogicalType.wireType(type)
      if (wire === "any") return (value) => value
      const check = ysonScalarCheck(type)
      return (value) => scalarToYson(wire, check(value))
    }
    case "tagged":
      return textCheck(type) ?? canonical(type.item)
    case "optional": {
      // A present value of a nullable type is wrapped in a list, to tell its null from the outer one.
      const item = LogicalType.isNullable(type.item) ? tuple([type.item]) : canonical(type.item)
      return (value) => (value === null ? null : item(value))
    }
    case "list": {
      const item = canonical(type.item)
      return (value) => listOf(value).map((each, i) => at(`item ${i}`, () => item(each)))
    }
    case "struct":
      return struct(type.members)
    case "tuple":
      return tuple(type.elements)
    case "variant":
      return variant(
        type.elements.map((_, i) => BigInt(i)),
        type.elements,
      )
    case "namedVariant":
      return variant(
        type.members.map((member) => member.name),
        type.members.map((member) => member.type),
      )
    case "dict": {
      const pairs = canonical({ kind: "list", item: { kind: "tuple", elements: [type.key, type.value] } })
      return (value) => pairs(Yson.isMap(value) ? [...value] : value)
    }
  }
}
