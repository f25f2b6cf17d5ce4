// The statements for timers. A timer is a row of `timers`, or lies in a pack with many others of its trigger, which
// is far cheaper to write and to delete. One that is in several places counts once, with its least event time.
// A timer with a payload is always a row.
import type { Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type { Wire } from "./arrays.ts"
import type { Database } from "./Database.ts"
import type { Statement } from "./Session.ts"
import type { Failure } from "./failures.ts"
import { shardId } from "./shards.ts"
import { bound, type Parameters, probes, statement, vector, type Vector } from "./sql.ts"
import { chunksOf } from "./steps.ts"

type Timers = ReadonlyArray<Store.Timer>

/** Gives the expression for a queue's id. */
type QueueId = (parameters: Parameters) => string

const MIN_PACK_SIZE = 256

/** A packed timer may have to become a row, so its key must be sure to fit the index. */
const MAX_PACKED_KEY = 800

/** A pack is read whole, and does not notice a repeated timer. So a trigger's further timers become rows. */
const MAX_PACKS_PER_TRIGGER = 4

const queueId =
  (shard: Store.Shard, queue: string): QueueId =>
  (p) =>
    `(SELECT id FROM weir_store.timer_queues WHERE shard_id = ${shardId(p, shard)} AND name = ${p.add(queue, "text")})`

/** The timers `u` of the pack `p`. */
const UNPACKED = `LATERAL (SELECT json_array_elements_text(p.keys::json) COLLATE "C" AS key,
  json_array_elements_text(p.event_times::json)::bigint AS event_time) AS u`

const IS_SAME_TRIGGER = `${probes("t.queue_id", "u.queue_id")} AND t.trigger_time = u.trigger_time`

const upsert = (
  rows: string,
  columns = "trigger_time, key, event_time, queue_id",
): string => `INSERT INTO weir_store.timers AS t (${columns})
  ${rows} ON CONFLICT (queue_id, trigger_time, key)
  DO UPDATE SET event_time = excluded.event_time WHERE excluded.event_time < t.event_time`

const column = (name: string, wire: Wire, timers: Timers, field: keyof Store.Timer): Vector =>
  vector(
    name,
    wire,
    timers.map((timer) => timer[field] ?? null),
  )

const hasPayload = ({ payload }: Store.Timer): boolean => payload !== undefined

const identities = (timers: Timers): Array<Vector> => [
  column("trigger_time", "bigint", timers, "trigger"),
  column("key", "text", timers, "key"),
]

const deleteBefore = (table: string, id: QueueId, trigger: number): Statement =>
  statement(
    (p) => `DELETE FROM ${table} WHERE queue_id = ${id(p)} AND trigger_time < ${p.add(bound(trigger), "bigint")}`,
  )

/** What is left of the packs of their triggers becomes rows. */
const deleteEach = (id: QueueId, timers: Timers): Statement =>
  statement(
    (p) => `WITH fired AS (${p.rows(identities(timers))}, ${id(p)} AS queue_id),
      deleted AS (DELETE FROM weir_store.timers AS t USING fired AS u WHERE ${IS_SAME_TRIGGER} AND t.key = u.key),
      p AS (DELETE FROM weir_store.timer_packs AS t USING (SELECT DISTINCT queue_id, trigger_time FROM fired) AS u
        WHERE ${IS_SAME_TRIGGER} RETURNING t.*)
      ${upsert(`SELECT trigger_time, key, min(event_time), queue_id FROM p, ${UNPACKED}
        WHERE (trigger_time, key) NOT IN (SELECT trigger_time, key FROM fired) GROUP BY 1, 2, 4`)}`,
  )

const addRows = (id: QueueId, timers: Timers): Statement => {
  const vectors = [...identities(timers), column("event_time", "bigint", timers, "eventTime")]
  if (timers.some(hasPayload)) vectors.push(column("payload", "text", timers, "payload"))
  const columns = [...vectors.map(({ name }) => name), "queue_id"].join(", ")
  return statement((p) => upsert(`${p.rows(vectors)}, ${id(p)}`, columns))
}

/** The timers have one trigger. */
const addPack = (id: QueueId, timers: Timers, keyTexts: ReadonlyArray<string>): Statement =>
  statement((p) => {
    const [queue, trigger] = [id(p), p.add(timers[0].trigger, "bigint")]
    const keys = p.add(JSON.stringify(keyTexts), "text")
    const eventTimes = p.add(JSON.stringify(timers.map(({ eventTime }) => eventTime)), "text")
    // A trigger's packs are deleted all at once, so their count is the next number.
    return `WITH packed AS (INSERT INTO weir_store.timer_packs
        SELECT ${trigger}, ${queue}, count(*), ${p.add(timers.length, "integer")}, ${keys}, ${eventTimes}
        FROM weir_store.timer_packs WHERE queue_id = ${queue} AND trigger_time = ${trigger}
        HAVING count(*) < ${MAX_PACKS_PER_TRIGGER} RETURNING 1)
      ${upsert(`SELECT ${trigger}, key, event_time, ${queue}
        FROM (SELECT ${keys} AS keys, ${eventTimes} AS event_times) AS p, ${UNPACKED}
        WHERE NOT EXISTS (SELECT FROM packed)`)}`
  })

// `ON CONFLICT` would use up an id at each commit.
const addQueue = (shard: Store.Shard, queue: string): Statement =>
  statement(
    (p) => `INSERT INTO weir_store.timer_queues (shard_id, name)
      SELECT ${shardId(p, shard)}, ${p.add(queue, "text")} WHERE ${queueId(shard, queue)(p)} IS NULL`,
  )

const byTrigger = (timers: Timers): Iterable<Timers> => {
  const groups = new Map<number, Array<Store.Timer>>()
  for (const timer of timers) {
    const group = groups.get(timer.trigger)
    if (group === undefined) groups.set(timer.trigger, [timer])
    else group.push(timer)
  }
  return groups.values()
}

export function* timerStatements(shard: Store.Shard, queue: string, changes: Store.TimerChanges): Generator<Statement> {
  const { firedBefore = -Infinity } = changes
  const [fired, set] = [[...changes.fired], [...changes.set]]
  const id = queueId(shard, queue)
  const single = fired.filter(({ trigger }) => trigger >= firedBefore)
  if (single.length < fired.length) {
    yield deleteBefore("weir_store.timers", id, firedBefore)
    yield deleteBefore("weir_store.timer_packs", id, firedBefore)
  }
  for (const chunk of chunksOf(single)) yield deleteEach(id, chunk)

  if (set.length > 0) yield addQueue(shard, queue)
  const loose = set.filter(hasPayload)
  for (const group of byTrigger(set.filter((timer) => !hasPayload(timer)))) {
    for (const chunk of chunksOf(group)) {
      const keys = chunk.length < MIN_PACK_SIZE ? undefined : chunk.map(({ key }) => key)
      if (keys?.every((key) => key.length <= MAX_PACKED_KEY)) yield addPack(id, chunk, keys)
      else loose.push(...chunk)
    }
  }
  for (const chunk of chunksOf(loose)) yield addRows(id, chunk)
}

export const readTimers = (
  database: Database,
  shard: Store.Shard,
  queue: string,
  { from, fromKey = "", limit, bytes = Infinity }: Store.TimerRange,
  /** The table of format 1 has no column for them. */
  hasPayloads: boolean,
): Effect.Effect<Array<Store.Timer>, Failure> => {
  const query = statement((p) => {
    const [trigger, key] = [p.add(bound(from), "bigint"), p.add(fromKey, "text")]
    const id = queueId(shard, queue)(p)
    const payload = hasPayloads ? "payload" : "NULL::text"
    const isInReach = `queue_id = ${id} AND trigger_time >= ${trigger}`
    const isWanted = `${isInReach} AND (trigger_time, key) >= (${trigger}, ${key})`
    const most = p.add(bound(limit), "bigint")
    // A trigger has at least as many timers as its largest pack, so packs after `enough` are not needed.
    // `octet_length` does not read a large payload, so only those that are returned are read.
    return `WITH totals AS (SELECT trigger_time, sum(max(size) FILTER (WHERE trigger_time > ${trigger} OR ${key} = ''))
        OVER (ORDER BY trigger_time) AS total
        FROM weir_store.timer_packs WHERE ${isInReach} GROUP BY 1),
      enough AS (SELECT coalesce(min(trigger_time) FILTER (WHERE total >= ${most}), max(trigger_time)) FROM totals),
      found AS (SELECT trigger_time, key, min(event_time) AS event_time, max(bytes) AS bytes FROM (
        (SELECT trigger_time, key, event_time, octet_length(${payload}) AS bytes
          FROM weir_store.timers WHERE ${isWanted} ORDER BY 1, 2 LIMIT ${most})
        UNION ALL SELECT trigger_time, key, event_time, NULL FROM weir_store.timer_packs AS p, ${UNPACKED}
          WHERE ${isWanted} AND trigger_time <= (TABLE enough)) AS t
        GROUP BY 1, 2 ORDER BY 1, 2 LIMIT ${most})
      SELECT f.trigger_time::float8, f.key, f.event_time::float8,
        CASE WHEN f.bytes IS NOT NULL THEN (SELECT ${payload} FROM weir_store.timers AS t
          WHERE t.queue_id = ${id} AND t.trigger_time = f.trigger_time AND t.key = f.key) END
      FROM (SELECT *, sum(bytes) OVER (ORDER BY trigger_time, key ROWS UNBOUNDED PRECEDING) AS total FROM found) AS f
      WHERE coalesce(f.total, 0) - coalesce(f.bytes, 0) <= ${p.add(bound(Math.max(0, bytes)), "bigint")}
      ORDER BY f.trigger_time, f.key`
  })
  return Effect.map(database.rows(query), (rows) =>
    rows.map(
      ([trigger, key, eventTime, payload]) =>
        (payload === null ? { trigger, key, eventTime } : { trigger, key, eventTime, payload }) as Store.Timer,
    ),
  )
}

export const countTimers = (
  database: Database,
  shard: Store.Shard,
  queue: string,
  limit: number,
): Effect.Effect<number, Failure> => {
  const query = statement((p) => {
    const isOwn = `queue_id = ${queueId(shard, queue)(p)}`
    const isSame = `${isOwn} AND trigger_time = triggers.trigger_time`
    return `SELECT count(*)::float8 FROM (SELECT 1 FROM weir_store.timers WHERE ${isOwn}
      UNION ALL SELECT 1 FROM (SELECT DISTINCT trigger_time FROM weir_store.timer_packs WHERE ${isOwn}) AS triggers,
      LATERAL (SELECT key FROM weir_store.timer_packs AS p, ${UNPACKED} WHERE ${isSame}
        EXCEPT SELECT key FROM weir_store.timers WHERE ${isSame}) AS only_packed LIMIT ${bound(limit)}) AS found`
  })
  return Effect.map(database.rows(query), ([[count]]) => count as number)
}
