// A row with each kind of value, and every aggregate over it, beside its definition over a whole list.
import { Aggregate } from "@weir/core"
import { BigDecimal, Schema } from "effect"
import { inTimeOrder, type Timed } from "./models.ts"

export const Row = Schema.Struct({
  id: Schema.Int,
  key: Schema.NullOr(Schema.String),
  at: Schema.DateTimeUtcFromString,
  int: Schema.NullOr(Schema.Int),
  double: Schema.Number,
  big: Schema.BigInt,
  decimal: Schema.NullOr(Schema.BigDecimalFromString),
  text: Schema.NumberFromString,
  size: Schema.Literals([2, 30]),
  date: Schema.NullOr(Schema.DateFromString),
  shop: Schema.optionalKey(Schema.Struct({ name: Schema.String })),
})
export type Row = typeof Row.Type

/** Two of them are the same as doubles. */
const DECIMALS = ["9.5", "10", "10.00", "-0.25", "-0.2", "-3", "0", "0.1", "0.1000000000000000000001", "1e30"]
const DOUBLES = [0.1, 0.2, 0.3, -0.7, 1e9 + 0.1, -1e9, 0]
const SHOPS = ["", "a", "#a", "é\0", "x".repeat(300)]

/** The values follow from one number, and repeat often. */
export const valuesOf = (seed: number): Omit<Row, "id" | "key" | "at"> => ({
  int: seed % 4 === 0 ? null : (seed % 7) - 3,
  double: DOUBLES[seed % 7],
  big: BigInt((seed % 5) - 2) * (2n ** 54n + 1n),
  decimal: seed % 11 === 10 ? null : BigDecimal.fromStringUnsafe(DECIMALS[seed % 11]),
  text: [9, 10, -2.5][seed % 3],
  size: seed % 2 === 0 ? 2 : 30,
  date: seed % 3 === 0 ? null : new Date(1_700_000_000_001 * (seed % 3) + (seed % 5)),
  ...(seed % 6 < 5 && { shop: { name: SHOPS[seed % 6] } }),
})

export const fieldOf = (row: Row, field: string): any =>
  field.split(".").reduce((value: any, name) => value?.[name], row) ?? null

/** A null is less than any value. */
export const compare = (one: any, other: any): number => {
  if (one === null || other === null) return Number(one !== null) - Number(other !== null)
  return BigDecimal.isBigDecimal(one) ? BigDecimal.Order(one, other) : Number(one > other) - Number(one < other)
}

const total = (values: Array<any>): any => {
  if (typeof values[0] === "bigint") return values.reduce((sum, value) => sum + value)
  if (typeof values[0] !== "number") return BigDecimal.sumAll(values)
  return Number(values.reduce((sum, value) => sum + BigInt(value * 2 ** 80), 0n)) / 2 ** 80
}

const toNumber = (value: any): number => Number(BigDecimal.isBigDecimal(value) ? BigDecimal.format(value) : value)

type Definition = readonly [Aggregate.Aggregate<Row, unknown, unknown>, (rows: ReadonlyArray<Timed<Row>>) => unknown]

const NUMBERS = ["int", "double", "big", "decimal", "text", "size"]
const SCALARS = [...NUMBERS, "date", "shop.name"]

const overFields = (
  name: string,
  fields: ReadonlyArray<string>,
  make: (field: never) => Definition[0],
  define: (values: Array<any>) => unknown,
): Array<[string, Definition]> =>
  fields.map((field) => {
    const valuesIn = (rows: ReadonlyArray<Timed<Row>>) => inTimeOrder(rows).map(({ row }) => fieldOf(row, field))
    const model: Definition[1] = (rows) => define(valuesIn(rows).filter((value) => value !== null)) ?? null
    return [`${name}_${field.replace(".", "_")}`, [make(field as never), model]]
  })

const ids = Aggregate.make(Schema.Array(Schema.Int), {
  initial: [],
  add: (all, { id }: Row) => [...all, id].sort(compare),
  merge: (one, other) => [...one, ...other].sort(compare),
})

const PLAIN: Array<[string, Definition]> = [
  ["count", [Aggregate.count, (rows) => rows.length]],
  ["ids", [ids, (rows) => rows.map(({ row }) => row.id).sort(compare)]],
  ...overFields("sum", NUMBERS, Aggregate.sum, (all) => (all.length > 0 ? total(all) : null)),
  ...overFields("mean", NUMBERS, Aggregate.mean, (all) => (all.length > 0 ? toNumber(total(all)) / all.length : null)),
  ...overFields("min", SCALARS, Aggregate.min, (all) => all.sort(compare)[0]),
  ...overFields("max", SCALARS, Aggregate.max, (all) => all.sort(compare).at(-1)),
  ...overFields("first", [...SCALARS, "shop"], Aggregate.first, (all) => all[0]),
  ...overFields("last", [...SCALARS, "shop"], Aggregate.last, (all) => all.at(-1)),
  ...overFields(
    "distinct",
    SCALARS,
    Aggregate.distinct,
    (all) => all.filter((value, index) => all.findIndex((other) => compare(value, other) === 0) === index).length,
  ),
  ...overFields(
    "top",
    SCALARS,
    (field) => Aggregate.top(2, field),
    (all) => all.sort(compare).reverse().slice(0, 2),
  ),
]

const isThird = ({ id }: Row): boolean => id % 3 === 0

export const AGGREGATES: Readonly<Record<string, Definition>> = Object.fromEntries([
  ...PLAIN,
  ...PLAIN.map(([name, [aggregate, model]]): [string, Definition] => [
    `where_${name}`,
    [Aggregate.where(isThird, aggregate), (rows) => model(rows.filter(({ row }) => isThird(row)))],
  ]),
])
