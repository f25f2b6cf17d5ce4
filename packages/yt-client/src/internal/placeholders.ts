// A cluster writes a placeholder's double into the query with six decimals, so 1e-7 would turn into 0.
import { Yson } from "@weir/yson"

const DECIMALS = 6

/** A placeholder, or what may look as if it held one: a string, or a name in backticks or brackets. */
const PLACEHOLDER_OR_QUOTED = /(["'`])(?:\\.|(?!\1)[^\\])*\1|\[(?:[^[\]]|\[[^[\]]*\])*\]|\{([a-z_]\w*)\}/gis

const wouldBeRounded = (value: Yson.Value | undefined): boolean =>
  typeof value === "number"
    ? Number.isFinite(value) && Number(value.toFixed(DECIMALS)) !== value
    : Array.isArray(value) && value.some(wouldBeRounded)

const toLiteral = (value: Yson.Value): string =>
  Yson.isList(value) ? `(${value.map(toLiteral).join(", ")})` : Yson.toText(value)

/** The query with a literal in place of each placeholder that the cluster would round. */
export const withExactDoubles = (query: string, placeholders: Yson.Dictionary | undefined): string => {
  if (placeholders === undefined || ![...placeholders.values()].some(wouldBeRounded)) return query
  return query.replaceAll(PLACEHOLDER_OR_QUOTED, (text, _quote, name: string | undefined) => {
    const value = name === undefined ? undefined : placeholders.get(name)
    return wouldBeRounded(value) ? ` ${toLiteral(value!)} ` : text
  })
}
