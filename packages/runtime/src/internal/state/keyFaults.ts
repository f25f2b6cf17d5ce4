// A key's computed cells are worked out on first use, often in a commit, where nothing knows the row any more.
import { IllegalArgument, type Key } from "@weir/core"

const PLAIN_HASH = /^\s*farm_hash\([\w\s,]*\)\s*$/

const fallible = new WeakMap<Key.Layout, boolean>()

/** The usual expression cannot fail, so its keys stay lazy. Others may divide by zero, or not fit their column. */
export const mayFail = (layout: Key.Layout): boolean => {
  let answer = fallible.get(layout)
  if (answer === undefined) {
    answer = layout.schema.columns.some(({ expression }) => expression !== undefined && !PLAIN_HASH.test(expression))
    fallible.set(layout, answer)
  }
  return answer
}

/** Why the key's expressions cannot be computed, if they cannot. */
export const faultOf = (key: Key.Key): string | undefined => {
  try {
    if (mayFail(key.layout)) void key.cells
    return undefined
  } catch (error) {
    if (error instanceof IllegalArgument) return error.message
    throw error
  }
}
