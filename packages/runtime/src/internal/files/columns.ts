// Binds named values to a schema's columns, with the same errors in every format.
import { type Cell, LogicalType, Names, TableSchema } from "@weir/core"
import { reasonOf, refuse } from "./Format.ts"

const LONGEST_QUOTE = 60
const MOST_LISTED = 8

export const quote = (text: string): string =>
  JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text)

const list = (names: ReadonlyArray<string>): string =>
  names.slice(0, MOST_LISTED).map(quote).join(", ") + (names.length > MOST_LISTED ? ", …" : "")

/** The name of a simple type, or the kind of any other. */
export const typeName = (type: LogicalType.LogicalType): string => {
  const base = LogicalType.base(type)
  return base.kind === "simple" ? base.name : base.kind
}

export const refuseColumn = (name: string, error: unknown): never => refuse(`column ${quote(name)}: ${reasonOf(error)}`)

/** A sentence that points to the one of `found` that may be a slip for `name`, or nothing. */
export const slipHint = (name: string, found: ReadonlyArray<string>, wanted: ReadonlyArray<string>): string => {
  const spare = found.filter((each) => !wanted.includes(each) && each.length <= 2 * name.length + LONGEST_QUOTE)
  const likely = spare.find((each) => each.trim() === name) ?? Names.closest(name, spare)
  return likely === undefined ? "" : `. Did you mean ${quote(name)} where it has ${quote(likely)}?`
}

export const noColumnsReason = (what: string, found: ReadonlyArray<string>, wanted: ReadonlyArray<string>): string => {
  const hint = wanted.map((name) => slipHint(name, found, wanted)).find((each) => each !== "") ?? "."
  return `the ${what} has ${list(found)}, but none of the columns ${list(wanted)}${hint}`
}

/** Makes the function that turns the fields of a JSON or YSON row into cells. That throws `IllegalArgument`. */
export const bindFields = <A>(
  schema: TableSchema.TableSchema,
  makeReader: (type: LogicalType.LogicalType) => (value: A) => Cell.Cell,
): ((fields: ReadonlyMap<string, A>) => Cell.Row) => {
  const names = TableSchema.names(schema)
  const readers = schema.columns.map((column) => makeReader(column.type))
  const nullable = schema.columns.map((column) => LogicalType.isNullable(column.type))
  return (fields) => {
    const row: Array<Cell.Cell> = []
    let found = 0
    let missing: string | undefined
    try {
      for (let index = 0; index < names.length; index++) {
        const value = fields.get(names[index])
        if (value !== undefined) found++
        else if (!nullable[index]) missing ??= names[index]
        row.push(value === undefined ? null : readers[index](value))
      }
    } catch (error) {
      refuseColumn(names[row.length], error)
    }
    if (found === 0 && fields.size > 0 && names.length > 0) refuse(noColumnsReason("row", [...fields.keys()], names))
    if (missing !== undefined) {
      const hint = slipHint(missing, [...fields.keys()], names)
      refuse(`column ${quote(missing)}: a value is required, but the row has none${hint}`)
    }
    return row
  }
}
