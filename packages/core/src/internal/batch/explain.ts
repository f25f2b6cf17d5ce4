import * as Cause from "effect/Cause"
import * as Formatter from "effect/Formatter"
import * as Predicate from "effect/Predicate"
import * as Key from "../../Key.ts"
import type { Failure } from "./data.ts"

interface Circumstances {
  readonly computationId: string
  /** Not for a source, whose key is only its partition. */
  readonly showKey: boolean
  /** Where that input came from, such as a line of a file. */
  readonly origin?: string | undefined
}

/** One line for what a handler failed with, or threw. */
export const describeCause = (cause: Cause.Cause<unknown>): string => {
  const error = Cause.squash(cause)
  const message = Predicate.hasProperty(error, "message") ? String(error.message) : ""
  const name = Predicate.hasProperty(error, "_tag") ? error._tag : error instanceof Error ? error.name : undefined
  if (name === undefined) return message || Formatter.format(error)
  return message === "" ? String(name) : `${name}: ${message}`
}

/** The message for a handler's failure. */
export const explain = ({ kind, parents, cause }: Failure<unknown>, circumstances: Circumstances): string => {
  const { computationId, showKey, origin } = circumstances
  const [input] = parents
  const what = [
    ...(parents.length > 1 ? [`a batch of ${parents.length}, which begins with`] : []),
    `a ${kind} of "${input.streamId}"`,
    ...(showKey && input.key.plain.length > 0 ? [`with the key ${Key.format(input.key)}`] : []),
    ...(origin === undefined ? [] : [`from ${origin}`]),
  ].join(" ")
  return `Computation "${computationId}" failed on ${what}: ${describeCause(cause)}`
}
