import type { Cell } from "@weir/core"
import type { Store, StoreError } from "@weir/runtime"
import type { YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import { type Home, ofShard, SCHEMAS, shardKey, shardPlaceholders } from "./Home.ts"
import type { Writes } from "./Writes.ts"

/** At three bytes a character, this stays far under the 16 MiB of a value. */
const CHARACTERS_PER_PART = 1024 ** 2

const IN_KEY_ORDER = "ORDER BY [pipeline], [shard], [log], [last], [part]"

/** There is always a first part, and none ends inside a character. */
const split = (text: string): Array<string> => {
  const parts: Array<string> = []
  for (let start = 0; start === 0 || start < text.length;) {
    let end = start + CHARACTERS_PER_PART
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--
    parts.push(text.slice(start, end))
    start = end
  }
  return parts
}

export const readLog: (
  home: Home,
  shard: Store.Shard,
  log: string,
  options: { readonly after: number; readonly limit: number },
) => Effect.Effect<Array<Store.Page>, YtError | StoreError> = Effect.fnUntraced(function* (
  home,
  shard,
  log,
  { after, limit },
) {
  if (limit === 0) return []
  const placeholders = { ...shardPlaceholders(shard, log), after: BigInt(after) }
  const later = `WHERE ${ofShard("log")} AND [last] > {after}`
  const pages = yield* home.select(
    "logs",
    ["last"],
    `${later} AND [part] = 0 ${IN_KEY_ORDER} LIMIT ${limit}`,
    placeholders,
  )
  if (pages.length === 0) return []
  const through = BigInt(pages.at(-1)![0] as number)
  const parts = yield* home.select("logs", ["last", "part", "messages"], `${later} AND [last] <= {through}`, {
    ...placeholders,
    through,
  })
  const texts = new Map<number, string>()
  const ordered = (parts as Array<[number, number, string]>).sort(
    (left, right) => left[0] - right[0] || left[1] - right[1],
  )
  for (const [last, , text] of ordered) texts.set(last, (texts.get(last) ?? "") + text)
  return [...texts].map(([last, messages]) => ({ last, messages }))
})

const trim = Effect.fnUntraced(function* (
  home: Home,
  shard: Store.Shard,
  log: string,
  through: number,
): Effect.fn.Return<void, YtError | StoreError> {
  const placeholders = { ...shardPlaceholders(shard, log), through: BigInt(through) }
  const parts = yield* home.select(
    "logs",
    ["last", "part"],
    `WHERE ${ofShard("log")} AND [last] <= {through}`,
    placeholders,
  )
  const keys = parts.map((part) => [...shardKey(shard), log, ...part])
  if (keys.length > 0) yield* home.cluster.tables.deleteCells(home.pathOf("logs"), SCHEMAS.logs, keys)
})

/** The rows that trimming removes are not counted: they are few, and only the cluster knows how many. */
export const logWrites = (home: Home, shard: Store.Shard, logs: Store.Commit["logs"]): Writes => {
  const rows: Array<Cell.Row> = []
  const requests: Array<Writes["write"]> = []
  for (const [log, { trimThrough, append }] of logs) {
    if (trimThrough > 0) requests.push(trim(home, shard, log, trimThrough))
    for (const { last, messages } of append.filter((page) => page.last > trimThrough)) {
      split(messages).forEach((text, part) => rows.push([...shardKey(shard), log, last, part, text]))
    }
  }
  if (rows.length > 0) requests.push(home.cluster.tables.insertCells(home.pathOf("logs"), SCHEMAS.logs, rows))
  return { rows: rows.length, write: Effect.all(requests, { concurrency: "unbounded" }) }
}
