import { type Cell, Key, TableSchema } from "@weir/core"
import * as RowRules from "../../RowRules.ts"
import type { RowChange, RowRange, RowWrite } from "../../Store.ts"
import { type SortedMap, sortedMap } from "./sortedMap.ts"

interface StoredRow {
  readonly key: Cell.Row
  values: Cell.Row
}

/** A key, or with a `side` the place just before (-1) or just after (1) all keys that start with these cells. */
interface Position {
  readonly key: Cell.Row
  readonly side?: -1 | 1
}

/** A sorted table. It copies the rows that come in and go out, so no caller shares an array with it. */
export class Table {
  readonly schema: TableSchema.TableSchema
  readonly #path: string
  readonly #rules: RowRules.RowRules
  readonly #order: (left: Position, right: Position) => number
  readonly #rows = new Map<string, StoredRow>()
  /** Built by the first read in key order, which many tables never get. */
  #sorted: SortedMap<Position, StoredRow> | undefined

  constructor(path: string, schema: TableSchema.TableSchema) {
    this.schema = schema
    this.#path = path
    this.#rules = RowRules.make(path, schema)
    const order = Key.order(TableSchema.keyOf(schema))
    this.#order = (left, right) => {
      const extra = left.key.length - right.key.length
      if (extra === 0) return order(left.key, right.key) || (left.side ?? 0) - (right.side ?? 0)
      return extra < 0 ? order(left.key, right.key.slice(0, extra)) || left.side! : -this.#order(right, left)
    }
  }

  get size(): number {
    return this.#rows.size
  }

  /** The table with these columns too, which are null in each row. */
  withColumns(columns: ReadonlyArray<TableSchema.ColumnSchema>): Table {
    const added = this.#rules.newColumns(columns)
    if (added.length === 0) return this
    const wider = new Table(this.#path, { ...this.schema, columns: [...this.schema.columns, ...added] })
    const nulls = added.map(() => null)
    for (const [id, { key, values }] of this.#rows) wider.#rows.set(id, { key, values: [...values, ...nulls] })
    return wider
  }

  lookup(key: Cell.Row): Cell.Row | null {
    this.#rules.checkKey(key)
    return this.#rows.get(RowRules.idOf(key))?.values.slice() ?? null
  }

  scan(after: Cell.Row | undefined, limit: number): Array<Cell.Row> {
    if (after !== undefined) this.#rules.checkKey(after)
    return this.readRange({ prefix: [], lower: after && { cells: after, inclusive: false }, limit })
  }

  readRange(range: RowRange): Array<Cell.Row> {
    this.#rules.checkRange(range)
    if (this.#sorted === undefined) {
      this.#sorted = sortedMap(this.#order)
      for (const row of this.#rows.values()) this.#sorted.set(row, row)
    }
    const { prefix, lower, upper, reverse, limit } = range
    const start: Position = { key: [...prefix, ...(lower?.cells ?? [])], side: lower?.inclusive === false ? 1 : -1 }
    const end: Position = { key: [...prefix, ...(upper?.cells ?? [])], side: upper?.inclusive === false ? -1 : 1 }
    const found: Array<Cell.Row> = []
    for (const [, row] of reverse ? this.#sorted.entriesReversed(end) : this.#sorted.entries(start)) {
      if (found.length >= limit || (reverse ? this.#order(row, start) < 0 : this.#order(row, end) > 0)) break
      found.push([...row.key, ...row.values])
    }
    return found
  }

  /** Throws unless `apply` can take the row. */
  check(row: RowWrite): void {
    this.#rules.checkWrite(row)
  }

  checkUnchanged(change: RowChange): void {
    this.#rules.checkUnchanged(change, this.#rows.get(RowRules.idOf(change.key))?.values ?? null)
  }

  apply({ key, values }: RowWrite): void {
    const id = RowRules.idOf(key)
    if (values === null) {
      if (this.#rows.delete(id)) this.#sorted?.delete({ key })
      return
    }
    const stored = this.#rows.get(id)
    if (stored !== undefined) {
      stored.values = values.slice()
      return
    }
    const row = { key: key.slice(), values: values.slice() }
    this.#rows.set(id, row)
    this.#sorted?.set(row, row)
  }
}
