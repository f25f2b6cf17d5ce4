import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { IllegalArgument, LogicalType, TableSchema } from "../src/index.ts"

export const yson = (text: string): Yson.Value => Yson.parseUnsafe(text)

/** A type from the text of its `type_v3`. */
export const typeOf = (text: string): LogicalType.LogicalType => LogicalType.fromYson(yson(text))

/** A schema from the text of its columns. */
export const schemaOf = (columns: string): TableSchema.TableSchema =>
  Result.getOrThrow(TableSchema.fromYson(yson(`[${columns}]`)))

/** The message of the `IllegalArgument` that `run` must throw. */
export const refusal = (run: () => unknown): string => {
  try {
    run()
  } catch (error) {
    if (error instanceof IllegalArgument) return error.message
    throw error
  }
  throw new Error("Nothing was refused")
}

export const failureOf = <E>(result: Result.Result<unknown, E>): E => Result.getOrThrow(Result.flip(result))
