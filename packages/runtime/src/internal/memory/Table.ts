import { type Cell, Key, TableSchema } from "@weir/core"
import * as RowRules from "../../RowRules.ts"
import type { RowChange, RowWrite } from "../../Store.ts"
import { entriesAfter, type SortedMap, sortedMap } from "./sortedMap.ts"

interface StoredRow {
  readonly key: Cell.Row
  values: Cell.Row
}

/** A sorted table. It copies the rows that come in and go out, so no caller shares an array with it. */
export class Table {
  readonly schema: TableSchema.TableSchema
  readonly #path: string
  readonly #rules: RowRules.RowRules
  readonly #order: (left: Cell.Row, right: Cell.Row) => number
  readonly #rows = new Map<string, StoredRow>()
  /** Built by the first scan, since a table that is never scanned needs no order. */
  #sorted: SortedMap<Cell.Row, StoredRow> | undefined

  constructor(path: string, schema: TableSchema.TableSchema) {
    this.schema = schema
    this.#path = path
    this.#rules = RowRules.make(path, schema)
    this.#order = Key.order(TableSchema.keyOf(schema))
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
    if (this.#sorted === undefined) {
      this.#sorted = sortedMap(this.#order)
      for (const row of this.#rows.values()) this.#sorted.set(row.key, row)
    }
    return entriesAfter(this.#sorted, after, limit).map(([, row]) => [...row.key, ...row.values])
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
      if (this.#rows.delete(id)) this.#sorted?.delete(key)
      return
    }
    const stored = this.#rows.get(id)
    if (stored !== undefined) {
      stored.values = values.slice()
      return
    }
    const row = { key: key.slice(), values: values.slice() }
    this.#rows.set(id, row)
    this.#sorted?.set(row.key, row)
  }
}
