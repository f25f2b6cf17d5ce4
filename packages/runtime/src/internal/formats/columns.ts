// Binds named values to a schema's columns, with the same errors in every format.
import { type Cell, LogicalType, type TableSchema } from "@weir/core"
import { Names, TaggedTypes } from "@weir/core/unstable"
import { detach, reasonOf, refuse } from "./Format.ts"

const LONGEST_QUOTE = 60
const MAX_LISTED = 8

export const quote = (text: string): string =>
  JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text)

const list = (names: ReadonlyArray<string>): string =>
  names.slice(0, MAX_LISTED).map(quote).join(", ") + (names.length > MAX_LISTED ? ", …" : "")

/** The name of a simple type, or the kind of any other. A Schema's decimal is a `decimal`, and its date an `isoTime`. */
export const typeName = (type: LogicalType.LogicalType): string => {
  const tag = TaggedTypes.tagOf(type)
  if (tag === "weir.decimal") return "decimal"
  if (tag === "weir.datetime") return "isoTime"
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

export const fenceAdvice = (line: string): string =>
  line.startsWith("```") ? ". This line is a Markdown code fence: remove it" : ""

const LONGEST_NAME = 256
const MAX_REMEMBERED = 4096

/** The same for `item_id`, `Item ID` and `itemId`, but not for `_item_id`. */
const fold = (name: string): string =>
  name
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .replace(/(?<=[\p{L}\p{N}])[\s_-]+(?=[\p{L}\p{N}])/gu, "")

/** Makes the function that gives the one column of which a name is another spelling. */
export const makeAliases = (columns: ReadonlyArray<string>): ((name: string) => string | undefined) => {
  const exact = new Set(columns)
  const byFold = new Map<string, string | null>()
  for (const name of columns) byFold.set(fold(name), byFold.has(fold(name)) ? null : name)
  const remembered = new Map<string, string | null>()
  return (name) => {
    if (name.length > LONGEST_NAME) return undefined
    let column = remembered.get(name)
    if (column === undefined) {
      column = exact.has(name) ? null : (byFold.get(fold(name)) ?? null)
      if (remembered.size === MAX_REMEMBERED) remembered.clear()
      remembered.set(detach(name), column)
    }
    return column ?? undefined
  }
}

/** The values of the columns that a row has only under another spelling. */
const byAlias = <A>(fields: ReadonlyMap<string, A>, aliasOf: (name: string) => string | undefined): Map<string, A> => {
  const values = new Map<string, A>()
  for (const [name, value] of fields) {
    const column = aliasOf(name)
    if (column === undefined || fields.has(column)) continue
    if (values.has(column)) refuse("the row has it twice, in different spellings")
    values.set(column, value)
  }
  return values
}

type MakeReader<A> = (type: LogicalType.LogicalType) => (value: A) => Cell.Cell

type Bind<A> = (fields: ReadonlyMap<string, A>) => Cell.Row

const bind = <A>(
  noun: "column" | "member",
  columns: ReadonlyArray<LogicalType.Member>,
  makeReader: MakeReader<A>,
): Bind<A> => {
  const names = columns.map((column) => column.name)
  const readers = columns.map((column) => makeReader(column.type))
  const nullable = columns.map((column) => LogicalType.isNullable(column.type))
  const aliasOf = makeAliases(names)
  return (fields) => {
    let aliased: Map<string, A> | undefined
    const row: Array<Cell.Cell> = []
    let found = 0
    let missing: string | undefined
    try {
      for (let index = 0; index < names.length; index++) {
        let value = fields.get(names[index])
        if (value === undefined && found < fields.size) value = (aliased ??= byAlias(fields, aliasOf)).get(names[index])
        if (value !== undefined) found++
        else if (!nullable[index]) missing ??= names[index]
        row.push(value === undefined ? null : readers[index](value))
      }
    } catch (error) {
      refuse(`${noun} ${quote(names[row.length])}: ${reasonOf(error)}`)
    }
    if (noun === "column" && found === 0 && fields.size > 0 && names.length > 0)
      refuse(noColumnsReason("row", [...fields.keys()], names))
    if (missing !== undefined) {
      const hint = slipHint(missing, [...fields.keys()], names)
      refuse(`${noun} ${quote(missing)}: a value is required, but the row has none${hint}`)
    }
    return row
  }
}

/** Makes the function that turns the fields of a JSON or YSON row into cells. That throws `IllegalArgument`. */
export const bindFields = <A>(schema: TableSchema.TableSchema, makeReader: MakeReader<A>): Bind<A> =>
  bind("column", schema.columns, makeReader)

/** As `bindFields`, for a nested struct. That may well have only fields which are not among its members. */
export const bindMembers = <A>(members: ReadonlyArray<LogicalType.Member>, makeReader: MakeReader<A>): Bind<A> =>
  bind("member", members, makeReader)
