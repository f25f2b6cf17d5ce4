// Warns of a nullable column that the rows of a JSON file lack, as a CSV header's check does.
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { makeAliases, quote, slipHint } from "../formats/columns.ts"

/** Some rows of the file. */
interface Sample {
  readonly rows: ReadonlyArray<Cell.Row>
  /** The names of a row's fields. It parses the row again, so it is called for only a few. */
  readonly fieldsAt: (index: number) => ReadonlyArray<string>
  readonly locate: (index: number) => string
}

interface Watched {
  readonly name: string
  readonly position: number
  /** The fields of a row that has the column. None of them is a misspelling of it. */
  beside: ReadonlyArray<string> | undefined
  /** Another field's name is close to the column's, in a row that lacks the column. */
  suspect: { readonly fields: ReadonlyArray<string>; readonly place: string } | undefined
}

/** For each column it looks at one row of each block, the first in which the column is null. */
export class MissingFields {
  readonly #wanted: ReadonlyArray<string>
  readonly #aliasOf: (name: string) => string | undefined
  readonly #file: string
  readonly #warn: (message: string) => void
  readonly #watched: Set<Watched>
  #hasRows = false

  constructor(schema: TableSchema.TableSchema, file: string, warn: (message: string) => void) {
    this.#wanted = TableSchema.names(schema)
    this.#aliasOf = makeAliases(this.#wanted)
    this.#file = file
    this.#warn = warn
    this.#watched = new Set(
      schema.columns.flatMap(({ name, type }, position) =>
        LogicalType.isNullable(type) ? [{ name, position, beside: undefined, suspect: undefined }] : [],
      ),
    )
  }

  note({ rows, fieldsAt, locate }: Sample): void {
    this.#hasRows = true
    const parsed = new Map<number, ReadonlyArray<string>>()
    const columnsAt = (index: number): ReadonlyArray<string> => {
      if (!parsed.has(index))
        parsed.set(
          index,
          fieldsAt(index).map((name) => this.#aliasOf(name) ?? name),
        )
      return parsed.get(index)!
    }
    for (const column of this.#watched) {
      const { name, position } = column
      const filled = column.beside === undefined ? rows.findIndex((row) => row[position] !== null) : -1
      if (filled >= 0) column.beside = columnsAt(filled)
      const empty = rows.findIndex((row) => row[position] === null)
      if (empty >= 0) {
        const fields = columnsAt(empty)
        if (fields.includes(name)) column.beside ??= fields
        else if (this.#hint(column, fields) !== "") column.suspect = { fields, place: locate(empty) }
      }
      const hint = column.beside && column.suspect ? this.#hint(column, column.suspect.fields) : ""
      if (hint === "") continue
      this.#warn(`${column.suspect!.place}: the row lacks the column ${quote(name)}, which is null there${hint}`)
      this.#watched.delete(column)
    }
  }

  /** At the end of what is there. */
  report(): void {
    for (const column of this.#hasRows ? this.#watched : []) {
      if (column.beside !== undefined) continue
      const hint = this.#hint(column, column.suspect?.fields ?? [])
      this.#warn(
        `${this.#file}: the column ${quote(column.name)} has no value in any row that this run has read${hint}`,
      )
      this.#watched.delete(column)
    }
  }

  #hint({ name, beside = [] }: Watched, fields: ReadonlyArray<string>): string {
    return slipHint(name, fields, [...this.#wanted, ...beside])
  }
}
