import { Cell, Key, LogicalType, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { Code, fail, notModelled, quote } from "../errors.ts"
import { compare, ENTITY, integerOf, show, type Values } from "../values.ts"
import { type Check, columnCheck } from "./valueChecks.ts"

/** Merges two values, neither of them null. */
type Aggregate = (stored: Yson.Value, delta: Yson.Value) => Yson.Value

export interface Column {
  readonly name: string
  readonly type: LogicalType.LogicalType
  readonly wire: LogicalType.WireType
  readonly required: boolean
  readonly check: Check
  readonly expression?: string | undefined
  readonly aggregate?: Aggregate | undefined
}

export interface Schema {
  readonly columns: ReadonlyArray<Column>
  readonly keyCount: number
  readonly strict: boolean
  readonly uniqueKeys: boolean
  /** As `@schema` shows it. */
  readonly yson: Yson.Value
  /** The key columns of a row, with the computed ones worked out. Undefined if there are none. */
  readonly computeKey: ((row: Values) => Values) | undefined
}

const sum: Aggregate = (stored, delta) => {
  if (typeof stored === "number") return stored + (delta as number)
  const total = integerOf(stored)! + integerOf(delta)!
  return typeof stored === "bigint" ? BigInt.asIntN(64, total) : new Yson.Uint64(BigInt.asUintN(64, total))
}

const NUMBERS: ReadonlyArray<LogicalType.WireType> = ["int64", "uint64", "double"]
const ORDERED: ReadonlyArray<LogicalType.WireType> = [...NUMBERS, "boolean", "string"]

const aggregateOf = (name: Yson.Value, column: Column): Aggregate => {
  const forTypes = (types: ReadonlyArray<LogicalType.WireType>, aggregate: Aggregate): Aggregate =>
    types.includes(column.wire) ? aggregate : fail(`Column ${quote(column.name)} has no aggregate ${show(name)}`)
  if (name === "sum") return forTypes(NUMBERS, sum)
  if (name === "min") return forTypes(ORDERED, (stored, delta) => (compare(delta, stored) < 0 ? delta : stored))
  if (name === "max") return forTypes(ORDERED, (stored, delta) => (compare(delta, stored) > 0 ? delta : stored))
  return name === "first" ? (stored) => stored : notModelled(`the aggregate ${show(name)}`)
}

export const makeColumn = (name: string, type: LogicalType.LogicalType): Column => ({
  name,
  type,
  wire: LogicalType.wireType(type),
  required: !LogicalType.isNullable(type),
  check: columnCheck(type),
})

const orFail = <A>(result: Result.Result<A, ReadonlyArray<TableSchema.Problem>>): A =>
  Result.isSuccess(result)
    ? result.success
    : fail(`Invalid schema: ${result.failure.map((problem) => problem.message).join("; ")}`, Code.schemaViolation)

const keyComputer = (key: TableSchema.TableSchema): Schema["computeKey"] => {
  if (key.columns.every((column) => column.expression === undefined)) return undefined
  const layout = orFail(Key.layout(key))
  const plain = key.columns.flatMap(({ type, expression }, index) =>
    expression === undefined ? [{ index, toCell: Cell.fromYson(type) }] : [],
  )
  const computed = key.columns.map(({ type, expression }) => (expression === undefined ? undefined : Cell.toWire(type)))
  return (row) => {
    const { cells } = layout.fromPlain(
      plain.map(({ index, toCell }) => (row[index] === null || row[index] === ENTITY ? null : toCell(row[index]))),
    )
    return computed.map((toWire, index) => (toWire === undefined ? row[index] : toWire(cells[index])))
  }
}

const FIELDS = new Set(["name", "type", "type_v3", "required", "sort_order", "expression", "aggregate", "group"])

export const parseSchema = (value: Yson.Value): Schema => {
  const parsed = orFail(TableSchema.fromYson(value))
  const given = (Yson.withoutAttributes(value) as Yson.List).map(Yson.withoutAttributes) as Array<Yson.Dictionary>
  const key = TableSchema.keyOf(parsed)
  const columns = parsed.columns.map(({ name, type, expression, sortOrder }, index): Column => {
    for (const field of given[index].keys()) if (!FIELDS.has(field)) notModelled(`${quote(field)} on a column`)
    if (sortOrder === "descending") notModelled("descending keys")
    if (expression !== undefined && sortOrder === undefined) fail(`Computed column ${quote(name)} is not in the key`)
    const column = { ...makeColumn(name, type), expression }
    if (expression !== undefined && column.required) fail(`Computed column ${quote(name)} cannot be required`)
    const aggregate = given[index].get("aggregate") ?? null
    if (aggregate === null) return column
    if (sortOrder !== undefined) fail(`Key column ${quote(name)} cannot be an aggregate`)
    return { ...column, aggregate: aggregateOf(aggregate, column) }
  })
  const normal = TableSchema.toYson(parsed) as Yson.Attributed
  const shown = (normal.value as ReadonlyArray<Yson.Dictionary>).map(
    (column, index) => new Map([...given[index], ...column]),
  )
  return {
    columns,
    keyCount: key.columns.length,
    strict: parsed.strict,
    uniqueKeys: parsed.uniqueKeys,
    yson: new Yson.Attributed(normal.attributes, shown),
    computeKey: keyComputer(key),
  }
}
