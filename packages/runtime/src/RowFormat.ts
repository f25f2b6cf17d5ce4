/** One row as one JSON object, as in a JSON Lines file, or as one YSON map. 64-bit integers are bare and exact. */
import { type Cell, IllegalArgument, type TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import { findDoubtfulNumbers, parseBounded } from "./internal/files/exactJson.ts"
import { reasonOf } from "./internal/files/Format.ts"
import { compileJsonWriter, makeJsonReader } from "./internal/files/jsonRows.ts"
import { jsonSlices, ysonSlices } from "./internal/files/slices.ts"
import { yson } from "./internal/files/yson.ts"

/** Makes the function that writes a row on one line, without a newline. */
export const toJson = (schema: TableSchema.TableSchema): ((row: Cell.Row) => string) => compileJsonWriter(schema, "")

/** Makes the function that reads a row. A missing column is null, and fields that the schema lacks are ignored. */
export const fromJson = (
  schema: TableSchema.TableSchema,
): ((text: string) => Result.Result<Cell.Row, IllegalArgument>) => {
  const reader = makeJsonReader(schema)
  return (text) => {
    try {
      return Result.succeed(reader.read(parseBounded(text), text, findDoubtfulNumbers(text).length > 0))
    } catch (error) {
      const message = error instanceof SyntaxError ? `not valid JSON: ${error.message}` : reasonOf(error)
      return Result.fail(new IllegalArgument({ message }))
    }
  }
}

/** Makes the function that writes a row as a map in text YSON. */
export const toYson = (schema: TableSchema.TableSchema): ((row: Cell.Row) => string) => {
  const { encode } = yson.encoder(schema)
  return (row) => encode(row).slice(0, -";\n".length)
}

/**
 * Makes the function that reads many rows at once, and gives each one or what is wrong with it. `bounds` has the start
 * and the end of each row in `bytes`, in rising order. YSON may be text or binary.
 */
export const fromSlices = (
  format: "json" | "yson",
  schema: TableSchema.TableSchema,
): ((bytes: Uint8Array, bounds: ReadonlyArray<number>) => Array<Cell.Row | IllegalArgument>) =>
  format === "json" ? jsonSlices(schema, fromJson(schema)) : ysonSlices(schema)
