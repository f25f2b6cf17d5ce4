// Chooses the columns that hold the values of a shape. They read every null cell as null; `absence.ts` corrects that.
import * as Column from "../../Column.ts"
import * as TaggedTypes from "../../unstable/TaggedTypes.ts"
import { at, expected, refuse } from "../failures.ts"
import { withForm } from "../rowForm.ts"
import { jsonColumn } from "./jsonColumn.ts"
import { nullableOf } from "./nullability.ts"
import * as Shape from "./Shape.ts"

type AnyColumn = Column.Column<unknown>

const recordOf = (item: AnyColumn): AnyColumn => {
  const { decode, encode } = Column.Dict(Column.String.required, item).required
  const isObject = (value: unknown): value is object =>
    typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Map)
  return {
    type: TaggedTypes.record(item.type),
    isRequired: true,
    decode: (cell) => Object.fromEntries(decode(cell)),
    encode: (value) => encode(isObject(value) ? new Map(Object.entries(value)) : expected("an object", value)),
  }
}

const leafColumn = (leaves: ReadonlyArray<Shape.Leaf>): AnyColumn | undefined => {
  const [{ column, json, option }] = leaves
  if (leaves.every((leaf) => leaf.column === column)) return column
  if (leaves.every((leaf) => leaf.option))
    return option!.of(Shape.union(leaves.map((leaf) => leaf.option!.item))).column
  if (json === undefined || leaves.some((leaf) => leaf.json !== json)) return undefined
  return json === "string" ? Shape.STRING.column : Shape.DOUBLE.column
}

/** The column for all the members, if they are of one kind. */
const commonColumn = (members: ReadonlyArray<Shape.Shape>): AnyColumn | undefined => {
  const [first] = members
  if (first === undefined || members.some(({ kind }) => kind !== first.kind)) return undefined
  const item = (): AnyColumn => storedColumn(Shape.union(members.flatMap((each) => ("item" in each ? each.item : []))))
  switch (first.kind) {
    case "leaf":
      return leafColumn(members as ReadonlyArray<Shape.Leaf>)
    case "struct": {
      const cells = storedColumns(Shape.merge(members as ReadonlyArray<Shape.Struct>))
      return Column.Struct(withForm(cells, { cells })).required
    }
    case "list":
      return Column.List(item()).required
    case "record":
      return recordOf(item())
    case "tuple":
      return members.length > 1 ? undefined : Column.Tuple(...first.members.map((each) => storedColumn(each))).required
    default:
      return undefined
  }
}

export const storedColumn = (shape: Shape.Shape, isOptional = false): AnyColumn => {
  const members = Shape.present(shape)
  const column = commonColumn(members)
  if (column === undefined) {
    if (Shape.isJson(shape)) return jsonColumn
    refuse(
      "a union of different kinds of value is stored as JSON, which has no bigint, date, decimal, bytes or Option. " +
        "Use a schema that encodes to text, such as Schema.DateTimeUtcFromString, or wrap it in Schema.toCodecJson",
    )
  }
  return isOptional || members.length < Shape.alternatives(shape).length ? nullableOf(column!) : column!
}

export const fieldPlace = (name: string): string => `field ${JSON.stringify(name)}`

export const storedColumns = ({ fields }: Shape.Struct): Column.Columns =>
  Object.fromEntries(
    [...fields].map(([name, { shape, isOptional }]) => [
      name,
      at(fieldPlace(name), () =>
        name === "__proto__" || name === "" ? refuse("it needs another name") : storedColumn(shape, isOptional),
      ),
    ]),
  )

/** The struct that has every field of a row. Throws `IllegalArgument` unless the shape is one or more structs. */
export const rowStruct = (shape: Shape.Shape): Shape.Struct => {
  const members = Shape.alternatives(shape)
  return members.length > 0 && members.every(Shape.isStruct)
    ? Shape.merge(members)
    : refuse("the schema of a row must be a struct with named fields, a class, or a union of those")
}
