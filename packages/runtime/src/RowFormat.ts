/** One row as one JSON object, as in a JSON Lines file. 64-bit integers are bare and exact. */
import { type Cell, IllegalArgument, type TableSchema } from "@weir/core"
import * as Result from "effect/Result"
import { findDoubtfulNumbers, parseBounded } from "./internal/files/exactJson.ts"
import { reasonOf } from "./internal/files/Format.ts"
import { compileJsonWriter, makeJsonReader } from "./internal/files/jsonRows.ts"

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
