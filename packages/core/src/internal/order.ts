import { ByteString, Yson } from "@weir/yson"
import * as Cell from "../Cell.ts"
import * as LogicalType from "../LogicalType.ts"
import { refuse } from "./failures.ts"

const compareNumbers = (left: number | bigint | boolean, right: number | bigint | boolean): number =>
  left < right ? -1 : left > right ? 1 : Number(Number.isNaN(left)) - Number(Number.isNaN(right))

const typeRank = (value: Yson.Value): number => {
  if (value === null) return 0
  if (typeof value === "bigint") return 1
  if (value instanceof Yson.Uint64) return 2
  if (typeof value === "number") return 3
  if (typeof value === "boolean") return 4
  if (typeof value === "string") return 5
  return Yson.isList(value) ? 6 : refuse("maps and values with attributes have no order, so they cannot be in a key")
}

/** YTsaurus's order of values: by type first, and never by value across types. */
const compareValues = (left: Yson.Value, right: Yson.Value): number => {
  const byType = typeRank(left) - typeRank(right)
  if (byType !== 0 || left === null) return Math.sign(byType)
  if (typeof left === "string") return Math.sign(ByteString.compare(left, right as string))
  if (left instanceof Yson.Uint64) return compareNumbers(left.value, (right as Yson.Uint64).value)
  if (!Yson.isList(left)) return compareNumbers(left as number, right as number)
  const other = right as Yson.List
  for (let index = 0; index < left.length && index < other.length; index++) {
    const order = compareValues(left[index], other[index])
    if (order !== 0) return order
  }
  return Math.sign(left.length - other.length)
}

export const cellOrder = (type: LogicalType.LogicalType): ((left: Cell.Cell, right: Cell.Cell) => number) => {
  const wire = LogicalType.wireType(type)
  if (wire === "int64" || wire === "uint64") {
    return (left, right) =>
      left === null || right === null
        ? Number(right === null) - Number(left === null)
        : compareNumbers(left as number, right as number)
  }
  const toWire = Cell.toWire(type)
  return (left, right) => compareValues(toWire(left), toWire(right))
}
