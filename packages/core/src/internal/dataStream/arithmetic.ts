// Sums and comparisons of cells, for each kind of number.
import * as BigDecimal from "effect/BigDecimal"
import * as Cell from "../../Cell.ts"
import * as Column from "../../Column.ts"
import * as LogicalType from "../../LogicalType.ts"
import * as TaggedTypes from "../../unstable/TaggedTypes.ts"
import { refuse } from "../failures.ts"
import { cellOrder } from "../order.ts"

/** A sum as cells. All null stands for no values. */
export interface Summing {
  readonly total: Column.Column<unknown>
  /** The cells after the total, by suffix. */
  readonly more: Column.Columns
  readonly add: (one: Cell.Row, other: Cell.Row) => Cell.Row
}

const isBigDecimal = ({ type }: Column.Column<unknown>): boolean => TaggedTypes.tagOf(type) === "weir.decimal"

const toDecimal = (cell: Cell.Cell): BigDecimal.BigDecimal => BigDecimal.fromStringUnsafe(String(cell ?? 0))

const decimals = (total: Column.Column<unknown>): Summing => {
  const toCell = Cell.fromValue(total.type)
  const add: Summing["add"] = ([one], [other]) => {
    const { value, scale } = BigDecimal.sum(toDecimal(one), toDecimal(other))
    return [toCell(`${value}e${-scale}`)]
  }
  return { total, more: {}, add }
}

const BIG_DECIMAL: Column.Column<unknown> = {
  type: TaggedTypes.decimal,
  isRequired: true,
  decode: toDecimal,
  encode: (sum) =>
    Cell.fromValue(TaggedTypes.decimal)(
      `${(sum as BigDecimal.BigDecimal).value}e${-(sum as BigDecimal.BigDecimal).scale}`,
    ),
}

/** The column refuses a sum that it cannot hold exactly. */
const integers = (total: Column.Column<unknown>): Summing => ({
  total,
  more: {},
  add: ([one], [other]) => {
    const sum = Number(one) + Number(other)
    const isExact = Number.isSafeInteger(sum) && typeof one !== "bigint" && typeof other !== "bigint"
    return [isExact ? sum : total.encode(BigInt(one ?? 0) + BigInt(other ?? 0))]
  },
})

/**
 * Rounding would make a sum depend on the order of its rows. So what each addition rounds away is kept beside the total,
 * and the two together are exact while all values fit into about 30 digits.
 */
const DOUBLES: Summing = {
  total: Column.Double.required,
  more: { _rounding: Column.Double },
  add: (one, other) => {
    const [left, right] = [Number(one[0]), Number(other[0])]
    const sum = left + right
    if (!Number.isFinite(sum)) return [sum, 0]
    const fromRight = sum - left
    const rest = left - (sum - fromRight) + (right - fromRight) + Number(one[1] ?? 0) + Number(other[1] ?? 0)
    const total = sum + rest
    const fromRest = total - sum
    return [total, sum - (total - fromRest) + (rest - fromRest)]
  },
}

/** Throws `IllegalArgument` unless the column holds numbers. */
export const summingOf = (name: string, column: Column.Column<unknown>): Summing => {
  const type = LogicalType.base(column.type)
  if (isBigDecimal(column)) return decimals(BIG_DECIMAL)
  if (type.kind === "decimal") return decimals(Column.Decimal(Math.max(type.precision, 35), type.scale).required)
  if (LogicalType.wireType(type) === "double") return DOUBLES
  if (type.kind !== "simple" || !/^u?int\d+$/.test(type.name)) return refuse(`"${name}" is not a number`)
  return integers(typeof column.decode(1) === "bigint" ? Column.Int64.required : Column.Int64Number.required)
}

export const orderOf = (column: Column.Column<unknown>): ((one: Cell.Cell, other: Cell.Cell) => number) =>
  isBigDecimal(column) ? (one, other) => BigDecimal.Order(toDecimal(one), toDecimal(other)) : cellOrder(column.type)
