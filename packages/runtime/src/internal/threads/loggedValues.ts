// Takes a logged value to the main thread, where a logger prints it either as text or as JSON.
import { inspect } from "node:util"
import * as Inspectable from "effect/Inspectable"
import * as Predicate from "effect/Predicate"
import * as Redactable from "effect/Redactable"
import * as Result from "effect/Result"

/** An object also has the text that Node prints for it, which only its own thread can work out. */
export interface LoggedValue {
  readonly data: unknown
  readonly text?: string
}

/** Copies what JSON would show of a value. Cloning would skip `toJSON`, and so show what that hides. */
const dataOf = (value: unknown, copies: Map<object, object>): unknown => {
  if (Predicate.isFunction(value) || Predicate.isSymbol(value)) return undefined
  if (!Predicate.isObjectOrArray(value)) return value
  if (copies.has(value)) return copies.get(value)
  const json = Array.isArray(value) ? value : Inspectable.toJson(value)
  if (!Predicate.isObjectOrArray(json)) return dataOf(json, copies)
  // JSON would show next to nothing of these.
  if (json instanceof Error || json instanceof Map || json instanceof Set) return inspect(json)
  const copy = Array.isArray(json) ? [] : {}
  copies.set(value, copy)
  return Object.assign(copy, Object.fromEntries(Object.entries(json).map(([key, each]) => [key, dataOf(each, copies)])))
}

/** A getter or a custom inspector may throw, and logging must not fail the handler. */
const attempt = <A>(render: () => A): A | string => Result.getOrElse(Result.try(render), () => "[unprintable]")

export const packLogged = (value: unknown): LoggedValue => {
  if (Predicate.isFunction(value) || Predicate.isSymbol(value)) return { data: String(value), text: inspect(value) }
  if (!Predicate.isObjectOrArray(value)) return { data: value }
  return { data: attempt(() => dataOf(value, new Map())), text: attempt(() => inspect(Redactable.redact(value))) }
}

export const unpackLogged = ({ data, text }: LoggedValue): unknown =>
  text === undefined
    ? data
    : Object.defineProperties(Predicate.isObjectOrArray(data) ? data : {}, {
        toJSON: { value: () => data },
        toString: { value: () => text },
        [inspect.custom]: { value: () => text },
      })
