// The operators that need no state. They take plain functions, and run inside the step that makes their rows.
import * as Column from "../../Column.ts"
import * as TableSchema from "../../TableSchema.ts"
import { at, passes, refuse, requireFunctions } from "../failures.ts"
import { fieldText, generate } from "../generate.ts"
import { valueAtText } from "../operators/KeyedRows.ts"
import type { Emit } from "../operators/Operator.ts"
import { formOf } from "../rowForm.ts"
import { columnsOf, type RowOf, type RowType } from "../rows/rowTypes.ts"
import { columnsOfFields, type Field, type Pick, type Picked, pickFields, type Scalar } from "./fields.ts"
import {
  type Any,
  type DataStream,
  type FusedNode,
  leastTiming,
  type Node,
  operator,
  nodeOf,
  requireColumns,
} from "./graph.ts"

/** An operator that makes rows `B`, with no key, of rows `A`. */
export type Transform<A, B, E2 = never, R2 = never> = <E, R, In extends string>(
  self: DataStream<A, unknown, E, R, In>,
) => DataStream<B, undefined, E | E2, R | R2, In>

/** An operator that passes on some of the rows, and keeps their key. */
export type Selection<A, B = A> = <K, E, R, In extends string>(
  self: DataStream<A, K, E, R, In>,
) => DataStream<B, K, E, R, In>

const after = (parent: Node, connect: FusedNode["connect"], changes?: Partial<FusedNode>): FusedNode => {
  const { columns, key, timing } = parent
  return { kind: "fused", parents: [parent], connect, columns, key, timing, ...changes }
}

type Mapper = (row: unknown) => any

const mapping = (
  name: string,
  first: RowType | Mapper,
  second: Mapper | undefined,
  connect: (f: Mapper, next: Emit) => Emit,
) =>
  operator(name, undefined, (parent) => {
    const f = second ?? (first as Mapper)
    requireFunctions({ f })
    return after(parent, (next) => connect(f, next), { key: undefined, columns: second && columnsOf(first as RowType) })
  })

/**
 * Turns each row into another. Give the Schema of the results if a step that follows stores or sends them.
 *
 * @example
 * payments.pipe(DataStream.map(Charge, ({ card, amount }) => ({ card, cents: Math.round(100 * amount) })))
 */
export function map<A, B>(f: (row: A) => B): Transform<A, B>
export function map<A, T extends RowType>(type: T, f: (row: A) => NoInfer<RowOf<T>>): Transform<A, RowOf<T>>
export function map(first: RowType | Mapper, second?: Mapper): (self: Any) => Any {
  return mapping("map", first, second, (f, next) => (call, row, time) => next(call, f(row), time))
}

/**
 * As `map`, but each row gives any number of rows.
 *
 * @example
 * orders.pipe(DataStream.flatMap(Item, ({ items }) => items))
 */
export function flatMap<A, B>(f: (row: A) => Iterable<B>): Transform<A, B>
export function flatMap<A, T extends RowType>(
  type: T,
  f: (row: A) => Iterable<NoInfer<RowOf<T>>>,
): Transform<A, RowOf<T>>
export function flatMap(first: RowType | Mapper, second?: Mapper): (self: Any) => Any {
  return mapping("flatMap", first, second, (f, next) => (call, row, time) => {
    for (const each of f(row)) next(call, each, time)
  })
}

const passing =
  (test: (row: any) => boolean) =>
  (next: Emit): Emit =>
  (call, row, time) => {
    if (passes(test, row)) next(call, row, time)
  }

/**
 * Keeps the rows that pass the test.
 *
 * @example
 * payments.pipe(DataStream.filter(({ amount }) => amount > 100))
 */
export function filter<A, B extends A>(test: (row: A) => row is B): Selection<A, B>
export function filter<A>(test: (row: A) => boolean): Selection<A>
export function filter(test: (row: unknown) => boolean): (self: Any) => Any {
  return operator("filter", undefined, (parent) => {
    requireFunctions({ test })
    return after(parent, passing(test))
  })
}

/**
 * Splits a stream. A row goes to the first branch whose test it passes, or else to `rest`.
 *
 * @example
 * const { large, rest } = payments.pipe(DataStream.branch({ large: ({ amount }) => amount > 1000 }))
 */
export const branch =
  <A, Name extends string>(tests: Readonly<Record<Name, (row: A) => boolean>>) =>
  <K, E, R, In extends string>(
    self: DataStream<A, K, E, R, In>,
  ): Readonly<Record<Name | "rest", DataStream<A, K, E, R, In>>> => {
    at("DataStream.branch", () =>
      "rest" in tests ? refuse("the name `rest` is reserved for the rows that pass no test") : requireFunctions(tests),
    )
    const all = Object.values<(row: A) => boolean>(tests)
    const names = [...Object.keys(tests), "rest"]
    // A row goes through all the branches before the next one comes, so one variable can tell them whose it is.
    let chosen: string | undefined
    const choosing = operator("branch", undefined, (parent) =>
      after(parent, (next) => (call, row, time) => {
        chosen = names.at(all.findIndex((test) => passes(test, row)))
        next(call, row, time)
      }),
    )(self)
    return Object.fromEntries(names.map((name) => [name, filter(() => chosen === name)(choosing)])) as never
  }

/**
 * Keeps some fields, and needs no Schema. A nested one is called by its last name, and an object gives other names.
 *
 * @example
 * joined.pipe(DataStream.select("left.price", { seller_name: "right.name" }))
 */
export const select = <A, const P extends ReadonlyArray<Pick<Field<A>>>>(
  ...picks: P
): Transform<A, Picked<A, P[number]>> =>
  operator("select", undefined, (parent) => {
    const fields = pickFields(requireColumns(parent), picks)
    const picked = fields.map(({ name, path }) => fieldText(name, `${valueAtText("row", path)} ?? null`))
    const pick = generate<(row: unknown) => object>({}, `(row) => { let x; return { ${picked.join(", ")} } }`)
    const connect: FusedNode["connect"] = (next) => (call, row, time) => next(call, pick(row), time)
    return after(parent, connect, { key: undefined, columns: columnsOfFields(fields) })
  })

/**
 * Gives the stream a key of one or more fields, named as for `select`. The steps that follow keep their state by it.
 *
 * @example
 * payments.pipe(DataStream.keyBy("card", "merchant.country"))
 */
export const keyBy = <A, const P extends ReadonlyArray<Pick<Field<A, Scalar>>>>(
  ...picks: P
): (<E, R, In extends string>(
  self: DataStream<A, unknown, E, R, In>,
) => DataStream<A, Picked<A, P[number]>, E, R, In>) =>
  operator("keyBy", undefined, (parent) => after(parent, undefined, { key: pickFields(requireColumns(parent), picks) }))

const sameRows = (one: Column.Columns | undefined, other: Column.Columns | undefined): boolean =>
  one === other ||
  (one !== undefined &&
    other !== undefined &&
    formOf(one)?.decode === formOf(other)?.decode &&
    TableSchema.format(Column.toSchema(one)) === TableSchema.format(Column.toSchema(other)) &&
    Object.entries(one).every(([name, { decode }]) => decode === other[name].decode))

/**
 * The rows of both streams, with no key. If their Schemas differ, a step that stores or sends the rows asks for one.
 *
 * @example
 * webOrders.pipe(DataStream.merge(shopOrders))
 */
export const merge =
  <B, E2, R2, In2 extends string>(that: DataStream<B, unknown, E2, R2, In2>) =>
  <A, E, R, In extends string>(
    self: DataStream<A, unknown, E, R, In>,
  ): DataStream<A | B, undefined, E | E2, R | R2, In | In2> =>
    operator("merge", undefined, (parent) => {
      const parents = [parent, nodeOf(that)]
      const columns = sameRows(parents[0].columns, parents[1].columns) ? parent.columns : undefined
      return after(parent, undefined, { parents, columns, key: undefined, timing: leastTiming(parents) })
    })(self)
