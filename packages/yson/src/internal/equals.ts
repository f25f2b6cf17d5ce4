import { normalize } from "../ByteString.ts"
import { Attributed, type Dictionary, isList, isMap, Uint64, type Value } from "./Value.ts"

const canonical = (text: string): string => normalize(text) ?? text

const withCanonicalKeys = (map: Dictionary): Dictionary => {
  for (const key of map.keys()) {
    if (!key.isWellFormed()) return new Map(Array.from(map, ([name, value]) => [canonical(name), value]))
  }
  return map
}

const sameEntries = (a: Dictionary, b: Dictionary): boolean => {
  if (a.size !== b.size) return false
  for (const [key, value] of a) {
    const other = b.get(key)
    if (other === undefined || !equals(value, other)) return false
  }
  return true
}

/** Whether two values have the same types and contents, in any order of keys. NaN equals NaN; -0 differs from 0. */
export const equals = (a: Value, b: Value): boolean => {
  if (Object.is(a, b)) return true
  if (typeof a === "string") return typeof b === "string" && canonical(a) === canonical(b)
  if (a instanceof Uint64) return b instanceof Uint64 && a.value === b.value
  if (a instanceof Attributed) {
    return b instanceof Attributed && equals(a.attributes, b.attributes) && equals(a.value, b.value)
  }
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => equals(item, b[index]))
  return isMap(a) && isMap(b) && sameEntries(withCanonicalKeys(a), withCanonicalKeys(b))
}
