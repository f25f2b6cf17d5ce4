import * as Result from "effect/Result"
import * as Key from "../../Key.ts"
import * as RowCodec from "../../unstable/RowCodec.ts"
import type { TableSchema } from "../../TableSchema.ts"
import { refuse } from "../failures.ts"
import type { Input, Message, Setup } from "./data.ts"

/**
 * Makes the function that gives the key by which an input joins a state: its own, or the `key_schema_override` taken
 * from a message's payload or a timer's key. It gives `undefined` for an input that provides no key.
 */
export const joinKey = (setup: Setup, name: string): ((input: Input) => Key.Key | undefined) => {
  const { keySchema, keyProviders } = setup.joiners?.get(name) ?? {}
  const provides = (streamId: string): boolean => keyProviders?.includes(streamId) ?? true
  if (keySchema === undefined) return (input) => (provides(input.streamId) ? input.key : undefined)

  const keys = Result.getOrElse(Key.layout(keySchema), ([problem]) => refuse(problem.message))
  const fits = (schema: TableSchema): boolean => RowCodec.mismatches(keys.plainSchema.columns, schema).length === 0
  const extractors = new Map<string, (input: Input) => Key.Key>()
  for (const [streamId, schema] of setup.inputs) {
    if (!provides(streamId) || !fits(schema)) continue
    const extract = Key.extractor(keys, schema)
    extractors.set(streamId, (input) => extract((input as Message).row))
  }
  for (const streamId of fits(setup.keySchema) ? setup.timerStreams.filter(provides) : []) {
    const extract = Key.extractor(keys, setup.keySchema)
    extractors.set(streamId, (input) => extract(input.key.cells))
  }
  return (input) => extractors.get(input.streamId)?.(input)
}
