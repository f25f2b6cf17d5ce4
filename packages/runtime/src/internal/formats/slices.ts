// Reads rows that lie among other bytes, as the values of a batch of messages do.
import { Buffer } from "node:buffer"
import { type Cell, IllegalArgument, type TableSchema } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { bindFields } from "./columns.ts"
import { LF, reasonOf, refuse } from "./Format.ts"
import { JsonScanner, targetsOf } from "./JsonScanner.ts"
import { columnFromYson } from "./nestedValues.ts"

type ReadSlices = (bytes: Uint8Array, bounds: ReadonlyArray<number>) => Array<Cell.Row | IllegalArgument>

/** `parse` takes the rows that the scanner declines. */
export const jsonSlices = (
  schema: TableSchema.TableSchema,
  parse: (text: string) => Result.Result<Cell.Row, IllegalArgument>,
): ReadSlices => {
  const targets = targetsOf(schema)
  return (bytes, bounds) => {
    if (bounds.length === 0) return []
    const [base] = bounds
    const last = bounds[bounds.length - 1]
    // The scanner reads lines, so it gets a copy with a newline after each row, where there is room for one.
    const lines = Buffer.allocUnsafe(last - base + 1)
    lines.set(bytes.subarray(base, last))
    for (let at = 1; at < bounds.length; at += 2) if (bounds[at] !== bounds[at + 1]) lines[bounds[at] - base] = LF
    const scanner = new JsonScanner(targets, lines)
    const rows: Array<Cell.Row | IllegalArgument> = []
    for (let at = 0; at < bounds.length; at += 2) {
      const [start, end] = [bounds[at], bounds[at + 1]]
      const row = scanner.scan(start - base)
      const isWhole = row !== undefined && scanner.next === end - base + 1
      rows.push(isWhole ? row : Result.merge(parse(ByteString.fromBytes(bytes.subarray(start, end)))))
    }
    return rows
  }
}

export const ysonSlices = (schema: TableSchema.TableSchema): ReadSlices => {
  const bind = bindFields(schema, columnFromYson)
  const read = (bytes: Uint8Array): Cell.Row | IllegalArgument => {
    try {
      const fields = Yson.withoutAttributes(Yson.parseUnsafe(bytes))
      return Yson.isMap(fields) ? bind(fields) : refuse("expected a map for a row, as in {a=1}")
    } catch (error) {
      return new IllegalArgument({ message: reasonOf(error) })
    }
  }
  return (bytes, bounds) =>
    Array.from({ length: bounds.length / 2 }, (_, index) =>
      read(bytes.subarray(bounds[2 * index], bounds[2 * index + 1])),
    )
}
