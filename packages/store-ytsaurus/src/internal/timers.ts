import type { Cell } from "@weir/core"
import type { Store, StoreError } from "@weir/runtime"
import { Query, type YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import { Buffer } from "node:buffer"
import { count } from "./counts.ts"
import { type Home, ofShard, SCHEMAS, shardKey, shardPlaceholders } from "./Home.ts"
import { PAYLOAD_COLUMNS, splitPayload } from "./payloads.ts"
import type { Writes } from "./Writes.ts"

const COLUMNS = ["trigger", "key", "event_time"]

const toTimer = ([trigger, key, eventTime, ...parts]: Cell.Row): Store.Timer =>
  ({ trigger, key, eventTime, ...(typeof parts[0] === "string" && { payload: parts.join("") }) }) as Store.Timer

/** A query cannot stop at a number of bytes, so it is the reading of its reply that stops. */
export const readTimers = Effect.fnUntraced(function* (
  home: Home,
  shard: Store.Shard,
  queue: string,
  { from, fromKey = "", limit, bytes = Infinity }: Store.TimerRange,
): Effect.fn.Return<Array<Store.Timer>, YtError | StoreError> {
  if (limit === 0) return []
  const payloads = (yield* home.isCurrent()) ? PAYLOAD_COLUMNS.map(({ name }) => name) : []
  // Ordering by the whole key lets the cluster stop at the limit, where any other order makes it sort.
  const rest = `WHERE ${ofShard("queue")} AND ([trigger], [key]) >= ({from}, {fromKey}) ORDER BY [pipeline], [shard], [queue], [trigger], [key] LIMIT ${Math.min(limit, 2 ** 40)}`
  const placeholders = { ...shardPlaceholders(shard, queue), from: BigInt(from), fromKey }
  let payloadBytes = 0
  const isLast = (row: Cell.Row): boolean => {
    for (const part of row.slice(COLUMNS.length)) if (part !== null) payloadBytes += Buffer.byteLength(part as string)
    return payloadBytes > bytes
  }
  return (yield* home.select("timers", [...COLUMNS, ...payloads], rest, placeholders, isLast)).map(toTimer)
})

export const countTimers = Effect.fnUntraced(function* (
  home: Home,
  shard: Store.Shard,
  queue: string,
  limit: number,
): Effect.fn.Return<number, YtError | StoreError> {
  if (!(yield* home.exists())) return 0
  const source = `FROM ${Query.quote(home.pathOf("timers"))} WHERE ${ofShard("queue")}`
  return yield* count(home.cluster.tables, "trigger", source, limit, shardPlaceholders(shard, queue))
})

export const timerWrites = (home: Home, shard: Store.Shard, queues: Store.Commit["timers"]): Writes => {
  const removed: Array<Cell.Row> = []
  const added: Array<Cell.Row> = []
  /** Fired and set again: the stored event time must not survive. */
  const replaced: Array<Cell.Row> = []
  const idOf = ({ trigger, key }: Store.Timer): string => `${trigger} ${key}`
  const [pipeline, number] = shardKey(shard)
  for (const [queue, { fired, set }] of queues) {
    const gone = new Map(Array.from(fired, (timer) => [idOf(timer), timer]))
    for (const timer of set) {
      const list = gone.size > 0 && gone.delete(idOf(timer)) ? replaced : added
      list.push([pipeline, number, queue, timer.trigger, timer.key, timer.eventTime, ...splitPayload(timer.payload)])
    }
    for (const { trigger, key } of gone.values()) removed.push([pipeline, number, queue, trigger, key])
  }
  const { tables } = home.cluster
  const path = home.pathOf("timers")
  // Columns that no row needs are not sent. An insert sets those to null.
  const insert = (rows: ReadonlyArray<Cell.Row>, aggregate: boolean): Writes["write"] => {
    const width = rows.reduce((most, row) => Math.max(most, row.length), 0)
    const schema = { ...SCHEMAS.timers, columns: SCHEMAS.timers.columns.slice(0, width) }
    const padded = rows.map((row) => schema.columns.map((_, index) => row[index] ?? null))
    return rows.length > 0 ? tables.insertCells(path, schema, padded, { aggregate }) : Effect.void
  }
  const requests = [
    removed.length > 0 ? tables.deleteCells(path, SCHEMAS.timers, removed) : Effect.void,
    insert(added, true),
    insert(replaced, false),
  ]
  return {
    rows: removed.length + added.length + replaced.length,
    write: Effect.all(requests, { concurrency: "unbounded" }),
  }
}
