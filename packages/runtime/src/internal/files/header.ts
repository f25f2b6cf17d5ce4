// Binds the header of a CSV or TSV file to a schema.
import { LogicalType, TableSchema } from "@weir/core"
import { noColumnsReason, quote, slipHint } from "./columns.ts"
import { refuse } from "./Format.ts"

const DELIMITERS = new Map([
  [",", "commas"],
  ["\t", "tabs"],
  [";", "semicolons"],
  ["|", "bars"],
  [" ", "spaces"],
])

const dialectAdvice = (found: ReadonlyArray<string>, wanted: ReadonlyArray<string>): string => {
  for (const [delimiter, name] of DELIMITERS) {
    if (found.length === 1 && found[0].split(delimiter).some((part) => wanted.includes(part.replaceAll('"', "")))) {
      return `Its fields seem to be separated by ${name}, but a .csv file must use commas and a .tsv file tabs`
    }
  }
  return "The first line must name the columns, with no title above it"
}

/** For each column of the schema, the index of its field, or -1. Throws `IllegalArgument`. */
export const bindHeader = (
  schema: TableSchema.TableSchema,
  found: ReadonlyArray<string>,
  warn: (message: string) => void,
): Array<number> => {
  const wanted = TableSchema.names(schema)
  const fields = wanted.map((name) => found.indexOf(name))
  if (wanted.length > 0 && fields.every((field) => field < 0)) {
    refuse(`${noColumnsReason("header", found, wanted)} ${dialectAdvice(found, wanted)}`)
  }
  const lacking = schema.columns.filter((_, index) => fields[index] < 0)
  const repeated = wanted.find((name, index) => found.lastIndexOf(name) !== fields[index])
  if (repeated !== undefined) refuse(`the header has the column ${quote(repeated)} twice`)
  for (const { name, type } of lacking) {
    const padded = found.find((each) => !wanted.includes(each) && each.trim().replace(/^"(.*)"$/, "$1") === name)
    if (padded !== undefined && padded !== padded.trim()) {
      refuse(`the header has ${quote(padded)} for the column ${quote(name)}. Remove the spaces around the fields`)
    }
    if (LogicalType.isNullable(type)) continue
    refuse(`the header lacks the required column ${quote(name)}${slipHint(name, found, wanted)}`)
  }
  for (const { name } of lacking) {
    warn(`the header lacks the column ${quote(name)}, which is null in every row${slipHint(name, found, wanted)}`)
  }
  return fields
}
