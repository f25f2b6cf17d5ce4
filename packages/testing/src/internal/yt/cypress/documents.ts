// Paths that go on inside a value: a document's, or an attribute's.
import { Yson } from "@weir/yson"
import { Code, fail, notModelled, quote } from "../errors.ts"

const noKey = (key: string): never => fail(`There is no attribute or key ${quote(key)}`, Code.noSuchPath)

export const getIn = (value: Yson.Value, keys: ReadonlyArray<string>): Yson.Value =>
  keys.reduce<Yson.Value>((outer, key) => {
    const bare = Yson.withoutAttributes(outer)
    const isIndex = Yson.isList(bare) && /^-?\d+$/.test(key)
    const inner = Yson.isMap(bare) ? bare.get(key) : isIndex ? bare.at(Number(key)) : undefined
    return inner === undefined ? noKey(key) : inner
  }, value)

/** A copy of `outer` with `value` at `keys`, or with nothing there if that is undefined. */
export const setIn = (
  outer: Yson.Value,
  [key, ...rest]: ReadonlyArray<string>,
  value: Yson.Value | undefined,
  recursive: boolean,
): Yson.Dictionary => {
  const bare = Yson.withoutAttributes(outer)
  if (Yson.isList(bare)) notModelled("changing a list in place")
  const copy = new Map(Yson.isMap(bare) ? bare : noKey(key))
  if (rest.length > 0) {
    return copy.set(key, setIn(copy.get(key) ?? (recursive ? new Map() : noKey(key)), rest, value, recursive))
  }
  if (value !== undefined) return copy.set(key, value)
  return copy.delete(key) ? copy : noKey(key)
}
