import { Cell, type TableSchema } from "@weir/core"
import type { Store } from "@weir/runtime"
import { Batches, valuesList } from "./batches.ts"
import type { Column } from "./columns.ts"
import type { Connection } from "./Connection.ts"
import { failure, tableLabel } from "./failures.ts"
import { RowCodec } from "./RowCodec.ts"
import { Scanner } from "./Scanner.ts"
import type { BulkSql, ScriptBuilder } from "./Script.ts"
import { packedQuery, type Query, quote, rowLimit, type Stored } from "./sql.ts"

const names = (columns: ReadonlyArray<Column>): string => columns.map((column) => quote(column.name)).join(", ")

/** The value for the column at `index`, from a `valuesList` called `v`. */
const given = (column: Column, index: number): string => column.fromParameter(`v.column${index + 1}`)

const allGiven = (columns: ReadonlyArray<Column>): string => columns.map(given).join(", ")

const sameState = (left: Cell.Row | null, right: Cell.Row | null): boolean =>
  left === null || right === null ? Cell.isAllNull(left ?? right ?? []) : Cell.sameRows(left, right)

/** A state table. Its methods read inside the caller's transaction, and write to a script. */
export class Table {
  readonly schema: TableSchema.TableSchema
  readonly countUpTo: (limit: number) => number
  readonly #path: string
  readonly #codec: RowCodec
  readonly #scanner: Scanner
  readonly #lookups: Batches<Query>
  readonly #upserts: BulkSql
  readonly #deletes: BulkSql

  constructor(connection: Connection, path: string, sqlName: string, schema: TableSchema.TableSchema) {
    this.schema = schema
    this.#path = path
    this.#codec = new RowCodec(path, schema)
    const { columns, keys, values } = this.#codec
    const table = `${connection.schema}.${quote(sqlName)}`
    this.#scanner = new Scanner(connection, table, this.#codec)
    const counting = `SELECT count(*) FROM (SELECT 1 FROM ${table} LIMIT ?)`
    this.countUpTo = (limit) => Number(connection.rows(counting, [rowLimit(limit)])[0][0])

    const found = [`v.column${keys.length + 1}`, ...values.map((column) => column.sql)]
    const matches = keys.map((column, index) => `${column.sql} = ${given(column, index)}`).join(" AND ")
    this.#lookups = new Batches(keys.length, (size) => {
      // CROSS JOIN keeps the list as the outer loop.
      const from = `FROM ${valuesList(size, keys.length, true)} AS v CROSS JOIN ${table} AS t ON ${matches}`
      return packedQuery(connection, found, from)
    })

    // Not REPLACE, which would delete any other row that clashes in a unique index of the user's.
    const updates = values.map(({ name }) => `${quote(name)} = excluded.${quote(name)}`).join(", ")
    const onConflict = `ON CONFLICT (${names(keys)}) DO ${values.length === 0 ? "NOTHING" : `UPDATE SET ${updates}`}`
    this.#upserts = {
      head: `INSERT INTO ${table} AS t (${names(columns)}) SELECT ${allGiven(columns)} FROM`,
      width: columns.length,
      tail: `AS v WHERE 1 ${onConflict}`,
    }
    this.#deletes = {
      head: `DELETE FROM ${table} WHERE (${names(keys)}) IN (SELECT ${allGiven(keys)} FROM`,
      width: keys.length,
      tail: "AS v)",
    }
  }

  lookup(keys: ReadonlyArray<Cell.Row>): Array<Cell.Row | null> {
    return this.#find(keys).map((stored, index) => stored && this.#codec.decodeValues(keys[index], stored, 1))
  }

  scan(after: Cell.Row | undefined, limit: number): Array<Cell.Row> {
    return this.#scanner.scan(after, limit)
  }

  /** Throws `Conflict` if a stored row is not what the writer last saw. */
  checkUnchanged(changes: ReadonlyArray<Store.RowChange>): void {
    const found = this.#find(changes.map((change) => change.key))
    const edited = changes.find((change, index) => !this.#isUnchanged(change, found[index]))
    if (edited === undefined) return
    const row = `the row with key ${this.#codec.formatKey(edited.key)}`
    throw failure("Conflict", `${tableLabel(this.#path)}: ${row} was changed from outside since the pipeline read it`)
  }

  /** Applies rows whose keys all differ. */
  applyDistinct(script: ScriptBuilder, rows: ReadonlyArray<Store.RowWrite>): void {
    // A deletion may free a value in a unique index of the user's.
    script.addPair(
      () => this.#upsert(script, rows),
      (deleted) => this.#delete(script, deleted),
    )
  }

  applyInOrder(script: ScriptBuilder, rows: ReadonlyArray<Store.RowWrite>): void {
    for (let start = 0, end = 0; start < rows.length; start = end) {
      const deletes = rows[start].values === null
      while (end < rows.length && (rows[end].values === null) === deletes) end++
      if (deletes) this.#delete(script, rows.slice(start, end))
      else this.#upsert(script, rows.slice(start, end))
    }
  }

  /** For each key, its position in its batch and then its stored values, or `null`. */
  #find(keys: ReadonlyArray<Cell.Row>): Array<ReadonlyArray<Stored> | null> {
    const found = keys.map((): ReadonlyArray<Stored> | null => null)
    this.#lookups.forEach(
      keys,
      (key, into) => this.#codec.bindKey(key, into),
      (select, parameters, start) => {
        for (const row of select(parameters)) found[start + (row[0] as number)] = row
      },
    )
    return found
  }

  #isUnchanged({ key, before }: Store.RowChange, stored: ReadonlyArray<Stored> | null): boolean {
    try {
      return sameState(stored && this.#codec.decodeValues(key, stored, 1), before)
    } catch {
      // The writer cannot have seen a value that does not fit.
      return false
    }
  }

  /** Gives the rows that are to be deleted instead. */
  #upsert(script: ScriptBuilder, rows: ReadonlyArray<Store.RowWrite>): Array<Store.RowWrite> {
    const deleted: Array<Store.RowWrite> = []
    script.addBulk(this.#upserts, rows, (row, into) => {
      const { values } = row
      if (values === null) {
        deleted.push(row)
        return false
      }
      const { key } = row
      this.#codec.bindKey(key, into)
      return this.#codec.bindValues(key, values, into)
    })
    return deleted
  }

  #delete(script: ScriptBuilder, rows: ReadonlyArray<Store.RowWrite>): void {
    script.addBulk(this.#deletes, rows, ({ key }, into) => this.#codec.bindKey(key, into))
  }
}
