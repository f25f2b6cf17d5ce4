// How rows are kept in timers and logs: as JSON, which is quick to write and which people can read.
import { Cell, TableSchema } from "@weir/core"
import { StoreError } from "../../Errors.ts"

/** What JSON cannot hold exactly is wrapped in a list, which no cell is. */
type Packed = Exclude<Cell.Cell, bigint> | readonly ["int" | "double", string]

const needsWrapping = (cell: Cell.Cell): boolean =>
  typeof cell === "bigint" || (typeof cell === "number" && (!Number.isFinite(cell) || Object.is(cell, -0)))

const wrap = (cell: Cell.Cell): Packed =>
  !needsWrapping(cell)
    ? (cell as Packed)
    : [typeof cell === "bigint" ? "int" : "double", Object.is(cell, -0) ? "-0" : String(cell)]

const unwrap = (cell: Packed): Cell.Cell =>
  typeof cell !== "object" || cell === null ? cell : cell[0] === "int" ? BigInt(cell[1]) : Number(cell[1])

const pack = (row: Cell.Row): ReadonlyArray<Packed> =>
  row.some(needsWrapping) ? row.map(wrap) : (row as ReadonlyArray<Packed>)

export const rowToText = (row: Cell.Row): string => JSON.stringify(pack(row))

export const rowFromText = (text: string): Cell.Row => (JSON.parse(text) as Array<Packed>).map(unwrap)

interface PageBody<Meta> {
  /** Lets a later run read the rows after the stream's schema has changed. */
  readonly columns: ReadonlyArray<string>
  readonly rows: ReadonlyArray<ReadonlyArray<Packed>>
  readonly meta: Meta
}

export const pageToText = (schema: TableSchema.TableSchema, rows: ReadonlyArray<Cell.Row>, meta?: unknown): string =>
  JSON.stringify({ columns: TableSchema.names(schema), rows: rows.map(pack), meta } satisfies PageBody<unknown>)

/** Binds the page's columns to `schema` by name. Throws a `StoreError` if its rows no longer fit. */
export const pageFromText = <Meta>(
  streamId: string,
  schema: TableSchema.TableSchema,
  text: string,
): { readonly rows: Array<Cell.Row>; readonly meta: Meta } => {
  const body = JSON.parse(text) as PageBody<Meta>
  const readers = schema.columns.map(({ name, type }) => {
    const position = body.columns.indexOf(name)
    const [toYson, fromYson] = [Cell.toYson(type), Cell.fromYson(type)]
    return (row: ReadonlyArray<Packed>): Cell.Cell => {
      const cell = position < 0 ? null : unwrap(row[position])
      try {
        if (Object.is(fromYson(toYson(cell)), cell)) return cell
      } catch {
        // Reported below, as a value that converts to another one is.
      }
      throw new StoreError({
        reason: "Invalid",
        message: `The store holds rows of stream "${streamId}" that do not fit its column ${JSON.stringify(name)} any more. Run once with the earlier schema, to deliver them.`,
      })
    }
  })
  return { rows: body.rows.map((row) => readers.map((read) => read(row))), meta: body.meta }
}
