import { FarmHash } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { CommandError } from "../CommandError.ts"
import { print } from "../terminal.ts"

const readValue = (text: string, index: number): Effect.Effect<Yson.Value, CommandError> => {
  const refuse = (why: string): Effect.Effect<never, CommandError> =>
    Effect.fail(new CommandError({ message: `Value ${index + 1}, ${text}: ${why}` }))
  const parsed = Yson.parse(text)
  if (Result.isFailure(parsed)) return refuse(parsed.failure.message)
  const value = parsed.success
  return Yson.isList(value) || Yson.isMap(value) || value instanceof Yson.Attributed
    ? refuse("farm_hash takes only scalars. A key hashes other values as their YSON text, so give that as a string.")
    : Effect.succeed(value)
}

export const hash = (options: { readonly values: ReadonlyArray<string> }): Effect.Effect<void, CommandError> =>
  Effect.flatMap(Effect.forEach(options.values, readValue), (values) => print([String(FarmHash.hash(values))]))
