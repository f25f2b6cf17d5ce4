import type { Yson } from "@weir/yson"
import { Code, fail, notModelled, quote } from "../errors.ts"
import type { DynamicTable } from "../tables/DynamicTable.ts"
import { allColumns, findColumn, type Output, toMap } from "../tables/rows.ts"
import { compare, type Values } from "../values.ts"
import { bind, matches } from "./conditions.ts"
import type { Query } from "./parse.ts"
import { rangesOf } from "./ranges.ts"

export interface QueryOptions {
  readonly timestamp: bigint
  readonly inputRows: number
  readonly outputRows: number
  readonly failIfIncomplete: boolean
  readonly allowFullScan: boolean
}

/** The first `limit` matching rows, in key order. */
const scan = (query: Query, table: DynamicTable, options: QueryOptions, limit: number): Array<Values> => {
  const filter = bind(table.columns, query.where)
  const ranges = rangesOf(table, filter)
  if (!options.allowFullScan && ranges.some(({ lower, upper }) => lower.prefix.length + upper.prefix.length === 0)) {
    fail('The query does not narrow the key, and "allow_full_scan" is false')
  }
  const rows: Array<Values> = []
  if (limit === 0) return rows
  let read = 0
  for (const range of ranges) {
    for (const row of table.scan(range, options.timestamp)) {
      if (++read > options.inputRows) {
        if (!options.failIfIncomplete) return rows
        fail(`The query reads more than its input row limit of ${options.inputRows}`, Code.inputRowLimit)
      }
      if (matches(filter, row) && rows.push(row) >= limit) return rows
    }
  }
  return rows
}

const outputsOf = ({ items, grouped }: Query, table: DynamicTable): Array<Output> => {
  if (items === undefined) return grouped ? notModelled("* with GROUP BY") : allColumns(table.columns)
  return items.map(({ name, column }, position) => {
    if (items.findIndex((item) => item.name === name) < position) fail(`The query selects ${quote(name)} twice`)
    if (column === undefined) return grouped ? { name, index: 0 } : fail("sum(1) needs GROUP BY")
    if (grouped) fail(`Column ${quote(column)} is not in GROUP BY`)
    return { name, index: findColumn(table.columns, column) }
  })
}

const select = (query: Query, table: DynamicTable, options: QueryOptions): Array<Values> => {
  const limit = Math.min(query.limit ?? Infinity, options.outputRows + 1)
  if (query.grouped) {
    if (query.orderBy.length > 0) notModelled("ORDER BY with GROUP BY")
    const count = scan(query, table, options, Infinity).length
    return count === 0 || limit === 0 ? [] : [[BigInt(count)]]
  }
  const order = query.orderBy.map(({ column, descending }) => ({
    index: findColumn(table.columns, column),
    sign: descending ? -1 : 1,
  }))
  const isKeyOrder = order.every(({ index, sign }, at) => index === at && at < table.keyCount && sign > 0)
  if (isKeyOrder) return scan(query, table, options, limit)
  const compareRows = (left: Values, right: Values): number =>
    order.reduce((result, { index, sign }) => result || sign * compare(left[index], right[index]), 0)
  return scan(query, table, options, Infinity).sort(compareRows).slice(0, limit)
}

export const runQuery = (query: Query, table: DynamicTable, options: QueryOptions): Yson.List => {
  const outputs = outputsOf(query, table)
  const rows = select(query, table, options)
  if (rows.length > options.outputRows) {
    if (options.failIfIncomplete) {
      fail(`The query returns more than its output row limit of ${options.outputRows}`, Code.outputRowLimit)
    }
    rows.length = options.outputRows
  }
  return rows.map((row) => toMap(outputs, row))
}
