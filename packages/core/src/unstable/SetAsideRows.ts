/** Where the rows go that a built-in operator cannot take, under a host that has no table for dead letters. */
import * as Column from "../Column.ts"
import type * as Computation from "../internal/computationModel.ts"
import { DEAD_LETTER_COLUMNS, type DeadLetterStream } from "../internal/deadLetterStream.ts"

const schema = Column.toSchema(DEAD_LETTER_COLUMNS)

const streams = new WeakMap<Computation.Any, DeadLetterStream>()

/** The stream of its failure policy, or else `ID-dead-letters`. Unset if the computation sets no rows aside. */
export const streamOf = (code: Computation.Any): DeadLetterStream | undefined => {
  if (!code.setsRowsAside) return undefined
  if (typeof code.failurePolicy?.deadLetter === "object") return code.failurePolicy.deadLetter
  // Codecs are cached by the identity of a stream.
  if (!streams.has(code)) streams.set(code, { id: `${code.id}-dead-letters`, columns: DEAD_LETTER_COLUMNS, schema })
  return streams.get(code)
}
