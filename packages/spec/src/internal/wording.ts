import { Yson } from "@weir/yson"
import type { Path } from "./paths.ts"

export const quote = (text: string | number): string => JSON.stringify(text)

const LONGEST_EXCERPT = 60

export const describe = (value: Yson.Value): string => {
  const bare = Yson.withoutAttributes(value)
  if (Yson.isMap(bare)) return "a map"
  if (Yson.isList(bare)) return "a list"
  const text = typeof bare === "string" ? quote(bare) : Yson.toText(bare)
  return text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text
}

/** Names the value at `path` in the middle of a sentence. */
export const nameOf = (path: Path): string => {
  const last = path.at(-1)
  if (last === undefined) return "the config"
  if (last === "parameters" && path.length > 1) return `the "parameters" of ${nameOf(path.slice(0, -1))}`
  return typeof last === "number" ? `item ${last + 1} of ${nameOf(path.slice(0, -1))}` : quote(last)
}

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
