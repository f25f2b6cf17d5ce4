import type { Cell } from "@weir/core"
import type { Connection, Parameter } from "./Connection.ts"
import type { RowCodec } from "./RowCodec.ts"
import { query, rowLimit } from "./sql.ts"

/**
 * Reads a table in key order. SQLite orders by the key's first `#depth` columns, which as a rule is all of them. Rows
 * that agree in those form a group, which is read whole and sorted here.
 */
export class Scanner {
  readonly #connection: Connection
  readonly #table: string
  readonly #codec: RowCodec
  readonly #depth: number

  constructor(connection: Connection, table: string, codec: RowCodec) {
    this.#connection = connection
    this.#table = table
    this.#codec = codec
    const unsorted = codec.keys.findIndex((column) => !column.sortsInSql)
    this.#depth = unsorted < 0 ? codec.keys.length : unsorted
  }

  scan(after: Cell.Row | undefined, limit: number): Array<Cell.Row> {
    const start = after === undefined ? undefined : this.#encode(after)
    const { keys, order } = this.#codec
    if (this.#depth === keys.length) return this.#groupsAfter(start, limit)

    const width = keys.length
    const byKey = (left: Cell.Row, right: Cell.Row): number => order(left.slice(0, width), right.slice(0, width))
    const isAhead = (row: Cell.Row): boolean => after === undefined || byKey(row, after) > 0
    const begun = start !== undefined || this.#depth === 0 ? this.#group(start ?? []).filter(isAhead) : []
    const next = this.#depth === 0 ? [] : this.#wholeGroupsAfter(start, limit - begun.length)
    return [...begun, ...next].sort(byKey).slice(0, Math.max(limit, 0))
  }

  #wholeGroupsAfter(start: ReadonlyArray<Parameter> | undefined, limit: number): Array<Cell.Row> {
    const rows = this.#groupsAfter(start, limit)
    const last = rows.at(-1)
    if (last === undefined || rows.length < limit) return rows
    const prefix = last.slice(0, this.#depth)
    const earlier = rows.filter((row) => this.#codec.order(row.slice(0, this.#depth), prefix) !== 0)
    return earlier.concat(this.#group(this.#encode(last.slice(0, this.#codec.keys.length))))
  }

  /** One range for each column, from the last to the first, since the columns may differ in direction. */
  #groupsAfter(start: ReadonlyArray<Parameter> | undefined, limit: number): Array<Cell.Row> {
    if (start === undefined) return this.#select([], [], limit)
    let rows: Array<Cell.Row> = []
    for (let level = this.#depth - 1; level >= 0 && rows.length < limit; level--) {
      const beyond = this.#comparison(level, this.#codec.keys[level].descending ? "<" : ">")
      rows = rows.concat(this.#select([...this.#equalities(level), beyond], start, limit - rows.length))
    }
    return rows
  }

  #group(key: ReadonlyArray<Parameter>): Array<Cell.Row> {
    return this.#select(this.#equalities(this.#depth), key, Infinity)
  }

  #equalities(count: number): Array<string> {
    return Array.from({ length: count }, (_, index) => this.#comparison(index, "="))
  }

  #comparison(index: number, operator: string): string {
    const column = this.#codec.keys[index]
    return `${column.sql} ${operator} ${column.fromParameter(`?${index + 1}`)}`
  }

  /** The conditions compare the first columns of the key, one each, with those of `key`. */
  #select(conditions: ReadonlyArray<string>, key: ReadonlyArray<Parameter>, limit: number): Array<Cell.Row> {
    const { columns, keys } = this.#codec
    const where = conditions.length === 0 ? "" : `WHERE ${conditions.join(" AND ")}`
    const order = keys.map((column) => `${column.sql}${column.descending ? " DESC" : ""}`).join(", ")
    const select = query(
      this.#connection,
      columns.map((column) => column.sql),
      `FROM ${this.#table} AS t ${where} ORDER BY ${order} LIMIT ?${conditions.length + 1}`,
    )
    return select([...key.slice(0, conditions.length), rowLimit(limit)]).map((row) => this.#codec.decodeRow(row))
  }

  #encode(key: Cell.Row): Array<Parameter> {
    const parameters = [] as Array<Parameter>
    this.#codec.bindKey(key, parameters)
    return parameters
  }
}
