// CSV and TSV: a header, then one record for each row.
import { type Cell, TableSchema } from "@weir/core"
import { DelimitedDecoder } from "./DelimitedDecoder.ts"
import type { Dialect } from "./dialects.ts"
import type { Encoder, Format } from "./Format.ts"
import { cellToText, guardFormula } from "./textCells.ts"

const makeEncoder = (dialect: Dialect, schema: TableSchema.TableSchema): Encoder => {
  const { delimiter, saferEscape } = dialect
  const lineWriter = (escape: (text: string) => string): ((row: Cell.Row) => string) => {
    const writers = schema.columns.map((column) => cellToText(column.type, escape))
    return (row) => {
      let line = ""
      for (let index = 0; index < writers.length; index++) {
        if (index > 0) line += delimiter
        if (row[index] !== null) line += writers[index](row[index])
      }
      return line
    }
  }
  const write = lineWriter(dialect.escape)
  return {
    header: `${TableSchema.names(schema).map(guardFormula).map(dialect.escape).join(delimiter)}\n`,
    encode: (row) => {
      const line = write(row)
      const safer = saferEscape?.(line, row.length)
      return `${safer === undefined ? line : lineWriter(safer)(row)}\n`
    },
  }
}

export const delimited = (dialect: Dialect): Format => ({
  hasLines: true,
  decoder: (schema, warn, settings = {}) => new DelimitedDecoder(dialect, schema, warn, settings),
  encoder: (schema) => makeEncoder(dialect, schema),
})
