import { Cell, LogicalType, TableSchema } from "@weir/core"
import { RowRules, type Store, type StoreError } from "@weir/runtime"
import { Query, type Tables, type YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Cluster } from "./Clusters.ts"
import { count } from "./counts.ts"
import { checking } from "./failures.ts"
import { NO_ROW_LIMITS } from "./Home.ts"
import type { Place } from "./places.ts"
import { RangeReader } from "./RangeReader.ts"
import type { Writes } from "./Writes.ts"

/** A sorted dynamic table that holds a state. Each method throws at once for a row that does not fit. */
export class Table {
  readonly schema: TableSchema.TableSchema
  readonly cluster: Cluster
  readonly #rules: RowRules.RowRules
  readonly #tables: Tables.Service
  readonly #ranges: RangeReader
  readonly #path: string
  readonly #key: ReadonlyArray<TableSchema.ColumnSchema>
  readonly #valueNames: ReadonlyArray<string>
  /** By value column. The cluster wants these in every write. */
  readonly #required: ReadonlyArray<boolean>

  /** `name` is the path as the caller knows it. */
  constructor(name: string, { cluster, path }: Place, schema: TableSchema.TableSchema) {
    const values = TableSchema.valuesOf(schema)
    this.schema = schema
    this.#rules = RowRules.make(name, schema)
    this.cluster = cluster
    this.#tables = cluster.tables
    this.#ranges = new RangeReader(cluster.tables, path, schema)
    this.#path = path
    this.#key = TableSchema.keyOf(schema).columns
    this.#valueNames = TableSchema.names(values)
    this.#required = values.columns.map(({ type }) => !LogicalType.isNullable(type))
    if (values.columns.length === 0) throw this.#rules.invalid("a dynamic table needs a column besides its key")
    if (this.#key.some((column) => column.sortOrder === "descending")) {
      throw this.#rules.invalid("a dynamic table cannot have a descending key column")
    }
  }

  lookup(keys: ReadonlyArray<Cell.Row>): Effect.Effect<Array<Cell.Row | null>, YtError> {
    for (const key of keys) this.#checkKey(key)
    return this.#lookup(keys)
  }

  readRanges(ranges: ReadonlyArray<Store.RowRange>): Effect.Effect<Array<Array<Cell.Row>>, YtError> {
    for (const range of ranges) this.#rules.checkRange(range)
    return this.#ranges.read(ranges)
  }

  scan(after: Cell.Row | undefined, limit: number): Effect.Effect<Array<Cell.Row>, YtError> {
    if (after !== undefined) this.#checkKey(after)
    if (limit === 0) return Effect.succeed([])
    const columns = this.#key.map(({ name }) => Query.quote(name)).join(", ")
    const placeholders = new Map(after?.map((cell, index) => [`k${index}`, Cell.toWire(this.#key[index].type)(cell)]))
    if ([...placeholders.values()].some((value) => Array.isArray(value))) {
      throw this.#rules.invalid(
        `a scan cannot go on after the key ${this.#rules.formatKey(after!)}: a query cannot compare lists`,
      )
    }
    const bounds = [...placeholders.keys()].map((name) => `{${name}}`).join(", ")
    const where = after === undefined ? "" : ` WHERE (${columns}) > (${bounds})`
    const query = `* FROM ${Query.quote(this.#path)}${where} ORDER BY ${columns} LIMIT ${limit}`
    return Stream.runCollect(this.#tables.selectCells(query, this.schema, { ...NO_ROW_LIMITS, placeholders }))
  }

  count(limit: number): Effect.Effect<number, YtError> {
    return count(this.#tables, this.#key[0].name, `FROM ${Query.quote(this.#path)}`, limit)
  }

  /** Whole rows. Of several writes to one key, the last stays. */
  overwrite(rows: ReadonlyArray<Store.RowWrite>): Writes {
    for (const row of rows) this.#checkWrite(row)
    const last = [...new Map(rows.map((row) => [RowRules.idOf(row.key), row])).values()]
    const written = last.flatMap(({ key, values }) => (values === null ? [] : [[...key, ...values]]))
    return { rows: last.length, write: this.#send(this.#tables.insertCells, written, last) }
  }

  /**
   * Only the columns that have changed. It also reads the rows, as of the start of the transaction: an outside edit
   * before then shows here, and a later one is a lock conflict.
   */
  change(changes: ReadonlyArray<Store.RowChange>): Writes {
    for (const change of changes) this.#checkWrite(change)
    const updates: Array<Tables.PartialRow> = []
    for (const { key, values, before } of changes)
      if (values !== null) updates.push(this.#difference(key, values, before))
    const unchanged: Effect.Effect<void, YtError | StoreError> = Effect.flatMap(
      this.#lookup(changes.map((change) => change.key)),
      (stored) => checking(() => changes.forEach((change, index) => this.#rules.checkUnchanged(change, stored[index]))),
    )
    const sent = this.#send(this.#tables.updateCells, updates, changes)
    return { rows: changes.length, write: Effect.all([unchanged, sent], { concurrency: "unbounded" }) }
  }

  #difference(key: Cell.Row, values: Cell.Row, before: Cell.Row | null): Tables.PartialRow {
    const cells = values.map((cell, index): Cell.Cell | undefined =>
      this.#required[index] || !Object.is(cell, before?.[index] ?? null) ? cell : undefined,
    )
    // The cluster refuses a row with no value column.
    if (!cells.some((cell) => cell !== undefined)) cells[0] = values[0]
    return [...key, ...cells]
  }

  #send(
    write: Tables.Service["insertCells"],
    written: ReadonlyArray<Tables.PartialRow>,
    all: ReadonlyArray<Store.RowWrite>,
  ): Writes["write"] {
    const deleted = all.filter((row) => row.values === null).map((row) => row.key)
    const requests = [
      written.length > 0 ? write(this.#path, this.schema, written) : Effect.void,
      deleted.length > 0 ? this.#tables.deleteCells(this.#path, this.schema, deleted) : Effect.void,
    ]
    return Effect.all(requests, { concurrency: "unbounded" })
  }

  #lookup(keys: ReadonlyArray<Cell.Row>): Effect.Effect<Array<Cell.Row | null>, YtError> {
    if (keys.length === 0) return Effect.succeed([])
    return this.#tables.lookupCells(this.#path, this.schema, keys, { columns: this.#valueNames })
  }

  #checkWrite(row: Store.RowWrite): void {
    this.#rules.checkWrite(row)
    this.#refuseNaN(row.key)
  }

  #checkKey(key: Cell.Row): void {
    this.#rules.checkKey(key)
    this.#refuseNaN(key)
  }

  #refuseNaN(key: Cell.Row): void {
    if (key.includes(Number.NaN)) {
      throw this.#rules.invalid(`the key ${this.#rules.formatKey(key)} has a NaN, which a dynamic table refuses`)
    }
  }
}
