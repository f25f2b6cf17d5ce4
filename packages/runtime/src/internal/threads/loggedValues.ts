// Takes a logged value to the main thread, where a logger prints it either as text or as JSON. An object is rendered
// in its own thread, since a clone would lose its `toJSON` and its custom inspector, and show what those hide.
import { inspect } from "node:util"
import * as Predicate from "effect/Predicate"
import * as Redactable from "effect/Redactable"
import * as Result from "effect/Result"

export type LoggedValue = { readonly primitive: unknown } | { readonly text: string; readonly json: string }

/** The JSON is built even if the logger prints only the short text, so it needs a limit. */
const MAX_JSON_VALUES = 100_000

/** Logging must not fail a handler, not even for a getter that throws. */
const attempt = (render: () => string): string | undefined => Result.getOrUndefined(Result.try(render))

/** A value that JSON refuses, such as one with a cycle, is given as its `text`. */
const jsonOf = (logged: unknown, text: string): string => {
  let count = 0
  const replacer = (_: string, value: unknown): unknown => {
    count += ArrayBuffer.isView(value) ? value.byteLength : 1
    if (count > MAX_JSON_VALUES) throw new RangeError("The value is too large to log as JSON.")
    // JSON refuses a `bigint`, and shows next to nothing of an error, a map or a set.
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value)
    const hasNoFields = value instanceof Error || value instanceof Map || value instanceof Set
    return hasNoFields ? inspect(value) : Redactable.redact(value)
  }
  const json = attempt(
    () => JSON.stringify(Predicate.isObjectOrArray(logged) ? logged : String(logged), replacer) ?? "null",
  )
  return json ?? JSON.stringify(count > MAX_JSON_VALUES ? "[too large]" : text)
}

export const packLogged = (value: unknown): LoggedValue => {
  if (!Predicate.isObjectKeyword(value) && !Predicate.isSymbol(value)) return { primitive: value }
  const text = attempt(() => inspect(Redactable.redact(value))) ?? "[unprintable]"
  return { text, json: jsonOf(value, text) }
}

/** An object comes back with the fields of its JSON, for a logger that reads them. */
export const unpackLogged = (logged: LoggedValue): unknown => {
  if ("primitive" in logged) return logged.primitive
  const data: unknown = JSON.parse(logged.json)
  return Object.defineProperties(Predicate.isObjectOrArray(data) ? JSON.parse(logged.json) : {}, {
    toJSON: { value: () => data },
    toString: { value: () => logged.text },
    [inspect.custom]: { value: () => logged.text },
  })
}
