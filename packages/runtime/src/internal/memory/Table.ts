import { Cell, IllegalArgument, Key, LogicalType, TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import { StoreError } from "../../Errors.ts"
import type { RowChange, RowWrite } from "../../Store.ts"
import { entriesFrom, type SortedMap, sortedMap } from "./sortedMap.ts"

interface StoredRow {
  readonly key: Cell.Row
  values: Cell.Row
}

const holdsYson = (type: LogicalType.LogicalType): boolean => ["any", "composite"].includes(LogicalType.wireType(type))

/** Makes the function that throws `IllegalArgument` for a cell that does not fit. YSON text is taken on trust. */
const cellCheck = (type: LogicalType.LogicalType): ((cell: Cell.Cell) => Cell.Cell) => {
  if (!holdsYson(type)) return Cell.fromValue(type)
  const text = LogicalType.simple("utf8")
  return Cell.fromValue(LogicalType.isNullable(type) ? LogicalType.optional(text) : text)
}

const sameState = (left: Cell.Row | null, right: Cell.Row | null): boolean =>
  left === null || right === null ? Cell.isAllNull(left ?? right ?? []) : Cell.sameRows(left, right)

/** The length keeps ("a", "bc") apart from ("ab", "c"). */
const idOf = (key: Cell.Row): string =>
  key.map((cell) => (typeof cell === "string" ? `${cell.length}:${cell}` : `${cell};`)).join("")

/** A sorted table. It copies the rows that come in and go out, so no caller shares an array with it. */
export class Table {
  readonly schema: TableSchema.TableSchema
  readonly #label: string
  readonly #keys: Key.Layout
  readonly #order: (left: Cell.Row, right: Cell.Row) => number
  readonly #checks: ReadonlyArray<(cell: Cell.Cell) => Cell.Cell>
  readonly #keyWidth: number
  readonly #keyHoldsYson: boolean
  readonly #rows = new Map<string, StoredRow>()
  /** Built by the first scan, since a table that is never scanned needs no order. */
  #sorted: SortedMap<Cell.Row, StoredRow> | undefined

  constructor(path: string, schema: TableSchema.TableSchema) {
    this.schema = schema
    this.#label = `Table ${JSON.stringify(path)}`
    const keySchema = TableSchema.keyOf(schema)
    const keyColumns = keySchema.columns
    if (keyColumns.length === 0 || keyColumns.some((column, index) => column !== schema.columns[index])) {
      throw this.#invalid("its schema must start with its key columns, and have at least one")
    }
    const repeated = TableSchema.names(schema).find((name, index, names) => names.indexOf(name) !== index)
    if (repeated !== undefined) throw this.#invalid(`the column ${JSON.stringify(repeated)} occurs twice`)
    this.#keys = Result.getOrThrow(Key.layout(TableSchema.make(keyColumns.map(({ name, type }) => ({ name, type })))))
    this.#order = Key.order(keySchema)
    this.#checks = schema.columns.map((column) => cellCheck(column.type))
    this.#keyWidth = keyColumns.length
    this.#keyHoldsYson = keyColumns.some((column) => holdsYson(column.type))
  }

  lookup(key: Cell.Row): Cell.Row | null {
    this.#checkKey(key)
    return this.#rows.get(idOf(key))?.values.slice() ?? null
  }

  scan(after: Cell.Row | undefined, limit: number): Array<Cell.Row> {
    if (after !== undefined) this.#checkKey(after)
    if (this.#sorted === undefined) {
      this.#sorted = sortedMap(this.#order)
      for (const row of this.#rows.values()) this.#sorted.set(row.key, row)
    }
    return entriesFrom(this.#sorted, after, { exclusive: true, limit }).map(([, row]) => [...row.key, ...row.values])
  }

  /** Throws unless `apply` can take the row. */
  check({ key, values }: RowWrite): void {
    this.#checkKey(key)
    if (values !== null) this.#checkCells(key, values, this.#keyWidth, this.#checks.length)
  }

  checkUnchanged({ key, before }: RowChange): void {
    if (sameState(this.#rows.get(idOf(key))?.values ?? null, before)) return
    throw new StoreError({
      reason: "Conflict",
      message: `${this.#label}: the row with key ${this.#format(key)} was changed from outside since the pipeline read it`,
    })
  }

  apply({ key, values }: RowWrite): void {
    const id = idOf(key)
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

  #format(key: Cell.Row): string {
    return Key.format(this.#keys.fromPlain(key))
  }

  #checkKey(key: Cell.Row): void {
    this.#checkCells(key, key, 0, this.#keyWidth)
    if (!this.#keyHoldsYson) return
    try {
      this.#order(key, key)
    } catch (error) {
      throw this.#invalid(`the key ${this.#format(key)} cannot be stored: ${(error as Error).message}`)
    }
  }

  /** Checks `cells` against the columns from `start` up to `end`. */
  #checkCells(key: Cell.Row, cells: Cell.Row, start: number, end: number): void {
    if (cells.length !== end - start) {
      throw this.#invalid(`expected ${end - start} ${start === 0 ? "key" : "value"} cells, got ${cells.length}`)
    }
    let index = start
    try {
      for (; index < end; index++) this.#checks[index](cells[index - start])
    } catch (error) {
      if (!(error instanceof IllegalArgument)) throw error
      const column = JSON.stringify(this.schema.columns[index].name)
      throw this.#invalid(`key ${this.#format(key)}, column ${column}: ${error.message}`)
    }
  }

  #invalid(problem: string): StoreError {
    return new StoreError({ reason: "Invalid", message: `${this.#label}: ${problem}` })
  }
}
