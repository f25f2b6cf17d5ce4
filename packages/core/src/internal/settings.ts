import type { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Parameters from "../Parameters.ts"
import { refuse } from "./failures.ts"

/** The second argument of every handler. */
export interface Settings<out P = unknown, out D = unknown> {
  /** The computation's `parameterValues`, or its `parameters` in a config, decoded by its schema. */
  readonly parameters: P
  /** The same for its dynamic parameters. */
  readonly dynamicParameters: D
}

const decode = (place: string, schema: Schema.Decoder<unknown> | undefined, given: Yson.Value): unknown => {
  if (schema === undefined) return undefined
  const decoded = Schema.decodeUnknownResult(schema)(Parameters.toPlain(given))
  return Result.isSuccess(decoded) ? decoded.success : refuse(`${place}: ${decoded.failure.message}`)
}

export const decodeSettings = (
  place: string,
  schemas: Settings<Schema.Decoder<unknown> | undefined, Schema.Decoder<unknown> | undefined>,
  given: Settings<Yson.Dictionary, Yson.Dictionary>,
): Settings => ({
  parameters: decode(`${place}, parameters`, schemas.parameters, given.parameters),
  dynamicParameters: decode(`${place}, dynamic parameters`, schemas.dynamicParameters, given.dynamicParameters),
})
