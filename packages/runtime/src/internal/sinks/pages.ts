// Output as it waits in the store's log, in the form that a JSON sink writes: a line that names the columns and their
// wire types, and then the rows as JSON Lines. Any other page is that of `rowText.ts`, which has no line break.
// For a sink that takes event times, a line with those comes before either form.
import { Buffer } from "node:buffer"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as RowFormat from "../../RowFormat.ts"
import type * as Store from "../../Store.ts"
import { bindColumns, pageFromText } from "../commit/rowText.ts"
import { JsonLinesWriter } from "../formats/JsonLinesWriter.ts"

/** JSON gives back every value of these exactly. It cannot tell apart all the values inside an `any`. */
const ExactType = Schema.Literals(["null", "int64", "uint64", "double", "boolean", "string"])

const Columns = Schema.NonEmptyArray(Schema.Struct({ name: Schema.String, type: ExactType }))

const decodeHeader = Schema.decodeUnknownSync(Schema.fromJsonString(Schema.Struct({ columns: Columns })))

/** `start` is what `timesLine` gives, or empty. `lines` is the end of `page`. */
type JsonLinesEncoder = (
  start: string,
  rows: ReadonlyArray<Cell.Row>,
) => { readonly lines: Buffer; readonly page: Buffer }

/** Makes the function that encodes rows once, for the sink and for the log, unless JSON could change one of them. */
export const jsonLinesEncoder = (schema: TableSchema.TableSchema): JsonLinesEncoder | undefined => {
  const columns = schema.columns.map(({ name, type }) => ({ name, type: LogicalType.wireType(type) }))
  if (!Schema.is(Columns)(columns)) return undefined
  const header = `${JSON.stringify({ columns })}\n`
  const writer = new JsonLinesWriter(schema)
  return (start, rows) => {
    const page = writer.write(start + header, rows)
    return { page, lines: page.subarray(Buffer.byteLength(start + header)) }
  }
}

/** A page whose text is made only if a store asks for it. */
export const pageOfBytes = (last: number, utf8: Buffer): Store.Page => ({
  last,
  utf8,
  get messages() {
    return utf8.toString()
  },
})

const TIMES_PREFIX = "times "

const decodeSteps = Schema.decodeUnknownSync(Schema.fromJsonString(Schema.Array(Schema.Number)))

/** Each time is written as its distance from the one before, which is short. */
export const timesLine = (eventMillis: ReadonlyArray<number>): string =>
  `${TIMES_PREFIX}[${eventMillis.map((millis, index) => millis - (eventMillis[index - 1] ?? 0))}]\n`

/** Takes a `timesLine` off a page. A page without times gives none. */
export const splitTimes = (text: string): { readonly page: string; readonly eventMillis: Array<number> } => {
  if (!text.startsWith(TIMES_PREFIX)) return { page: text, eventMillis: [] }
  const end = text.indexOf("\n")
  let millis = 0
  const eventMillis = decodeSteps(text.slice(TIMES_PREFIX.length, end)).map((step) => (millis += step))
  return { page: text.slice(end + 1), eventMillis }
}

/** Makes the function that reads a page of either form as rows of `schema`. That throws if they no longer fit. */
export const pageReader = (streamId: string, schema: TableSchema.TableSchema): ((page: string) => Array<Cell.Row>) => {
  const readers = new Map<string, (line: string) => Cell.Row>()
  const readerOf = (header: string): ((line: string) => Cell.Row) => {
    const { columns } = decodeHeader(header)
    const stored = TableSchema.make(
      columns.map(({ name, type }) => {
        const simple = LogicalType.simple(type)
        return { name, type: type === "null" ? simple : LogicalType.optional(simple) }
      }),
    )
    const parse = RowFormat.fromJson(stored)
    const bind = bindColumns(streamId, TableSchema.names(stored), schema)
    return (line) => bind(Result.getOrThrow(parse(line)))
  }
  return (page) => {
    const [header, ...lines] = page.split("\n")
    if (lines.length === 0) return pageFromText(streamId, schema, page)
    if (!readers.has(header)) readers.set(header, readerOf(header))
    return lines.slice(0, -1).map(readers.get(header)!)
  }
}
