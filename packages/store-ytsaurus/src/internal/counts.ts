import { Query, type Tables, type YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { NO_ROW_LIMITS } from "./Home.ts"

/** Counts the rows of `source`, which is a query from its `FROM` on. `column` is any column with short values. */
export const count = (
  tables: Tables.Service,
  column: string,
  source: string,
  limit: number,
  placeholders: Tables.Fields = {},
): Effect.Effect<number, YtError> => {
  const options = { ...NO_ROW_LIMITS, placeholders }
  if (limit <= 0) return Effect.succeed(0)
  // An aggregate reads every row whatever its `LIMIT`, so a bounded count fetches one cell of each row instead.
  if (limit < Number.MAX_SAFE_INTEGER)
    return Stream.runCount(tables.select(`${Query.quote(column)} ${source} LIMIT ${limit}`, options))
  const sums = Stream.runCollect(tables.select(`sum(1) AS n ${source} GROUP BY 1`, options))
  return Effect.map(sums, (rows) => Number(rows[0]?.get("n") ?? 0))
}
