import { type Cell, LogicalType, type TableSchema } from "@weir/core"
import { RowRanges, RowRules, type Store, StoreError } from "@weir/runtime"
import type { Connection, Parameter } from "./Connection.ts"
import { failure } from "./failures.ts"
import type { RowCodec } from "./RowCodec.ts"
import { query, type Query, rowLimit } from "./sql.ts"

/** Reads ranges of a table by its primary key. Where SQLite's order is not the key's, rows are sorted here. */
export class RangeReader {
  readonly #connection: Connection
  readonly #table: string
  readonly #codec: RowCodec
  readonly #rules: RowRules.RowRules
  readonly #ranges: RowRanges.RowRanges
  readonly #isNullable: ReadonlyArray<boolean>
  /** By key column. A nullable double is in order except for its null, which is stored after all other values. */
  readonly #storesNullLast: ReadonlyArray<boolean>
  readonly #queries = new Map<string, Query>()

  constructor(
    connection: Connection,
    table: string,
    { path, schema }: { readonly path: string; readonly schema: TableSchema.TableSchema },
    codec: RowCodec,
  ) {
    this.#connection = connection
    this.#table = table
    this.#codec = codec
    this.#rules = RowRules.make(path, schema)
    this.#ranges = RowRanges.make(schema)
    this.#isNullable = schema.columns.map(({ type }) => LogicalType.isNullable(type))
    this.#storesNullLast = codec.keys.map(
      ({ sortsInSql }, index) => !sortsInSql && LogicalType.wireType(schema.columns[index].type) === "double",
    )
  }

  read(range: Store.RowRange): Array<Cell.Row> {
    try {
      this.#rules.checkRange(range)
    } catch (error) {
      throw error instanceof StoreError ? failure(error.reason, error.message) : error
    }
    return this.#readSlices(this.#ranges.slices(range), range.reverse === true, range.limit)
  }

  #readSlices(slices: ReadonlyArray<RowRanges.Slice>, reverse: boolean, limit: number): Array<Cell.Row> {
    let rows: Array<Cell.Row> = []
    for (const slice of slices) {
      if (rows.length < limit) rows = rows.concat(this.#readSlice(slice, reverse, limit - rows.length))
    }
    return rows
  }

  #readSlice(slice: RowRanges.Slice, reverse: boolean, limit: number): Array<Cell.Row> {
    const { keys, order } = this.#codec
    const { equal, next } = slice
    const level = equal.length
    if (this.#storesNullLast[level]) {
      if (next === undefined) {
        const parts = [{ equal: [...equal, null] }, { equal, next: {} }]
        return this.#readSlices(keys[level].descending === reverse ? parts : parts.toReversed(), reverse, limit)
      }
    } else if (level < keys.length && !keys[level].sortsInSql) {
      const rows = this.#select({ equal }, reverse, Infinity).filter((row) => this.#ranges.contains(slice, row))
      return this.#ranges.first(rows, { reverse, limit })
    }

    const rows = this.#select(slice, reverse, limit)
    const depth = keys.findIndex((column, index) => index > level && !column.sortsInSql)
    if (depth < 0) return rows
    if (rows.length < limit) return this.#ranges.first(rows, { reverse, limit })
    // Rows that agree in the first `depth` cells come in the wrong order, so the limit may have cut the last such group badly.
    const group = rows[rows.length - 1].slice(0, depth)
    const earlier = rows.filter((row) => order(row.slice(0, depth), group) !== 0)
    const last = this.#readSlice({ equal: group }, reverse, limit - earlier.length)
    return this.#ranges.first(earlier, { reverse, limit }).concat(last)
  }

  #select({ equal, next }: RowRanges.Slice, reverse: boolean, limit: number): Array<Cell.Row> {
    const { keys, columns } = this.#codec
    const conditions: Array<string> = []
    const parameters: Array<Parameter> = []
    const compare = (index: number, operator: string, cell: Cell.Cell): void => {
      const { sql, encode, fromParameter } = keys[index]
      conditions.push(`${sql} ${operator} ${fromParameter(`?${parameters.push(encode(cell))}`)}`)
    }
    equal.forEach((cell, index) => compare(index, "=", cell))
    const level = equal.length
    if (next !== undefined) {
      // An open end stops at the stand-in for null, on the side where that is stored.
      const { min, max } = next
      if (min !== undefined) compare(level, min.inclusive ? ">=" : ">", min.cell)
      else if (!this.#storesNullLast[level] && this.#isNullable[level]) compare(level, ">", null)
      if (max !== undefined) compare(level, max.inclusive ? "<=" : "<", max.cell)
      else if (this.#storesNullLast[level]) compare(level, "<", null)
    }
    const order = keys.slice(level).map(({ sql, descending }) => (descending === reverse ? sql : `${sql} DESC`))
    const rest = `FROM ${this.#table} AS t WHERE ${conditions.join(" AND ") || "1"}
      ${order.length === 0 ? "" : `ORDER BY ${order.join(", ")}`} LIMIT ?${parameters.push(rowLimit(limit))}`
    let select = this.#queries.get(rest)
    if (select === undefined) {
      const selected = columns.map(({ sql }) => sql)
      this.#queries.set(rest, (select = query(this.#connection, selected, rest)))
    }
    return select(parameters).map((row) => this.#codec.decodeRow(row))
  }
}
