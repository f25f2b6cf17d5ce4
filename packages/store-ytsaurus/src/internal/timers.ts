import type { Cell } from "@weir/core"
import type { Store, StoreError } from "@weir/runtime"
import { Query, type YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type Home, NO_ROW_LIMITS, ofShard, SCHEMAS, shardKey, shardPlaceholders } from "./Home.ts"
import type { Writes } from "./Writes.ts"

export const readTimers = (
  home: Home,
  shard: Store.Shard,
  queue: string,
  { from, fromKey = "", limit }: Store.TimerRange,
): Effect.Effect<Array<Store.Timer>, YtError | StoreError> => {
  if (limit === 0) return Effect.succeed([])
  // Ordering by the whole key lets the cluster stop at the limit, where any other order makes it sort.
  const rest = `WHERE ${ofShard("queue")} AND ([trigger], [key]) >= ({from}, {fromKey}) ORDER BY [pipeline], [shard], [queue], [trigger], [key] LIMIT ${limit}`
  const placeholders = { ...shardPlaceholders(shard, queue), from: BigInt(from), fromKey }
  return Effect.map(home.select("timers", ["trigger", "key", "event_time"], rest, placeholders), (rows) =>
    rows.map(([trigger, key, eventTime]) => ({ trigger, key, eventTime }) as Store.Timer),
  )
}

export const countTimers: (
  home: Home,
  shard: Store.Shard,
  queue: string,
) => Effect.Effect<number, YtError | StoreError> = Effect.fnUntraced(function* (home, shard, queue) {
  if (!(yield* home.exists())) return 0
  const query = `sum(1) AS n FROM ${Query.quote(home.pathOf("timers"))} WHERE ${ofShard("queue")} GROUP BY 1`
  const options = { ...NO_ROW_LIMITS, placeholders: shardPlaceholders(shard, queue) }
  const rows = yield* Stream.runCollect(home.cluster.tables.select(query, options))
  return Number(rows[0]?.get("n") ?? 0)
})

export const timerWrites = (home: Home, shard: Store.Shard, queues: Store.Commit["timers"]): Writes => {
  const removed: Array<Cell.Row> = []
  const added: Array<Cell.Row> = []
  /** Fired and set again: the stored event time must not survive. */
  const replaced: Array<Cell.Row> = []
  const idOf = ({ trigger, key }: Store.Timer): string => `${trigger} ${key}`
  const [pipeline, number] = shardKey(shard)
  for (const [queue, { fired, set }] of queues) {
    const gone = new Map(fired.map((timer) => [idOf(timer), timer]))
    for (const timer of set) {
      const list = gone.size > 0 && gone.delete(idOf(timer)) ? replaced : added
      list.push([pipeline, number, queue, timer.trigger, timer.key, timer.eventTime])
    }
    for (const { trigger, key } of gone.values()) removed.push([pipeline, number, queue, trigger, key])
  }
  const { tables } = home.cluster
  const path = home.pathOf("timers")
  const requests = [
    removed.length > 0 ? tables.deleteCells(path, SCHEMAS.timers, removed) : Effect.void,
    added.length > 0 ? tables.insertCells(path, SCHEMAS.timers, added, { aggregate: true }) : Effect.void,
    replaced.length > 0 ? tables.insertCells(path, SCHEMAS.timers, replaced) : Effect.void,
  ]
  return {
    rows: removed.length + added.length + replaced.length,
    write: Effect.all(requests, { concurrency: "unbounded" }),
  }
}
