// The statements for checkpoints, timers and logs.
import type { Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Database, Statement } from "./Database.ts"
import type { Failure } from "./failures.ts"
import { bound, element, type Parameters, probes, statement, vector, type Vector } from "./sql.ts"

export const isShard = (parameters: Parameters, { pipeline, shard }: Store.Shard): string =>
  `pipeline = ${parameters.add(pipeline, "text")} AND shard = ${parameters.add(shard, "bigint")}`

const shardId = (parameters: Parameters, shard: Store.Shard): string =>
  `(SELECT id FROM weir_store.shards WHERE ${isShard(parameters, shard)})`

export const queueId = (parameters: Parameters, shard: Store.Shard, queue: string): string =>
  `(SELECT id FROM weir_store.timer_queues
    WHERE shard_id = ${shardId(parameters, shard)} AND name = ${parameters.add(queue, "text")})`

const isLog = (parameters: Parameters, shard: Store.Shard, log: string): string =>
  `shard_id = ${shardId(parameters, shard)} AND log = ${parameters.add(log, "text")}`

const identities = (timers: ReadonlyArray<Store.Timer>): Array<Vector> => [
  vector(
    "trigger_time",
    "bigint",
    timers.map(({ trigger }) => trigger),
  ),
  vector(
    "key",
    "text",
    timers.map(({ key }) => element(key)),
  ),
]

const timerStatements = (shard: Store.Shard, queue: string, changes: Store.TimerChanges): Array<Statement> => {
  const { set, firedBefore = -Infinity } = changes
  const single = changes.fired.filter(({ trigger }) => trigger >= firedBefore)
  const deleteRange = (p: Parameters): string => `DELETE FROM weir_store.timers
    WHERE queue_id = ${queueId(p, shard, queue)} AND trigger_time < ${p.add(bound(firedBefore), "bigint")}`
  const deleteSingle = (p: Parameters): string => `DELETE FROM weir_store.timers AS t
    USING (${p.rows(identities(single))}, ${queueId(p, shard, queue)} AS queue_id) AS u
    WHERE ${probes("t.queue_id", "u.queue_id")} AND t.trigger_time = u.trigger_time AND t.key = u.key`
  // `ON CONFLICT` would use up an id at each commit.
  const addQueue = (p: Parameters): string => `INSERT INTO weir_store.timer_queues (shard_id, name)
    SELECT ${shardId(p, shard)}, ${p.add(queue, "text")} WHERE ${queueId(p, shard, queue)} IS NULL`
  const upsert = (p: Parameters): string => {
    const times = set.map(({ eventTime }) => eventTime)
    return `INSERT INTO weir_store.timers AS t (trigger_time, key, event_time, queue_id)
      ${p.rows([...identities(set), vector("event_time", "bigint", times)])}, ${queueId(p, shard, queue)}
      ON CONFLICT (queue_id, trigger_time, key)
      DO UPDATE SET event_time = excluded.event_time WHERE excluded.event_time < t.event_time`
  }
  return [
    ...(single.length < changes.fired.length ? [deleteRange] : []),
    ...(single.length > 0 ? [deleteSingle] : []),
    ...(set.length > 0 ? [addQueue, upsert] : []),
  ].map(statement)
}

const logStatements = (shard: Store.Shard, log: string, changes: Store.LogChanges): Array<Statement> => [
  statement(
    (p) => `DELETE FROM weir_store.pages
      WHERE ${isLog(p, shard, log)} AND last <= ${p.add(bound(changes.trimThrough), "bigint")}`,
  ),
  // A page is large and full of quotes, so it goes as a parameter of its own, which needs no escaping.
  ...changes.append
    .filter(({ last }) => last > changes.trimThrough)
    .map(({ last, messages }) =>
      statement(
        (p) => `INSERT INTO weir_store.pages
          VALUES (${shardId(p, shard)}, ${p.add(log, "text")}, ${p.add(last, "bigint")}, ${p.add(messages, "text")})
          ON CONFLICT (shard_id, log, last) DO UPDATE SET messages = excluded.messages`,
      ),
    ),
]

const markStatements = (shard: Store.Shard, marks: Store.Commit["marks"]): Array<Statement> => {
  const names = vector("name", "text", Array.from(marks.keys(), element))
  const texts = Array.from(marks.values(), (text) => (text === null ? "NULL" : element(text)))
  const change = (p: Parameters): string => `
    WITH u AS (${p.rows([names, vector("value", "text", texts)])}, ${shardId(p, shard)} AS shard_id),
    removed AS (DELETE FROM weir_store.marks AS m USING u
      WHERE m.shard_id = u.shard_id AND m.name = u.name AND u.value IS NULL)
    INSERT INTO weir_store.marks (name, value, shard_id) SELECT * FROM u WHERE value IS NOT NULL
    ON CONFLICT (shard_id, name) DO UPDATE SET value = excluded.value`
  return marks.size === 0 ? [] : [statement(change)]
}

/** All of a commit but its id and its tables. */
export const shardStatements = (shard: Store.Shard, { timers, logs, marks }: Store.Commit): Array<Statement> => [
  ...[...timers].flatMap(([queue, changes]) => timerStatements(shard, queue, changes)),
  ...[...logs].flatMap(([log, changes]) => logStatements(shard, log, changes)),
  ...markStatements(shard, marks),
]

export const readCheckpoint = (database: Database, shard: Store.Shard): Effect.Effect<Store.Checkpoint, Failure> => {
  const query = statement(
    (p) => `SELECT s.commit_id, m.name, m.value
      FROM weir_store.shards AS s LEFT JOIN weir_store.marks AS m ON m.shard_id = s.id WHERE ${isShard(p, shard)}`,
  )
  return Effect.map(database.rows(query), (rows) => ({
    commitId: Option.fromNullishOr(rows[0]?.[0] as string | null | undefined),
    marks: new Map(
      rows.filter(([, name]) => name !== null).map(([, name, value]) => [name as string, value as string]),
    ),
  }))
}

export const readTimers = (
  database: Database,
  shard: Store.Shard,
  queue: string,
  { from, fromKey = "", limit }: Store.TimerRange,
): Effect.Effect<Array<Store.Timer>, Failure> => {
  const query = statement(
    (p) => `SELECT t.trigger_time::float8, t.key, t.event_time::float8 FROM weir_store.timers AS t
      WHERE queue_id = ${queueId(p, shard, queue)}
        AND (t.trigger_time, t.key) >= (${p.add(bound(from), "bigint")}, ${p.add(fromKey, "text")})
      ORDER BY t.trigger_time, t.key LIMIT ${p.add(bound(limit), "bigint")}`,
  )
  return Effect.map(database.rows(query), (rows) =>
    rows.map(([trigger, key, eventTime]) => ({ trigger, key, eventTime }) as Store.Timer),
  )
}

export const countTimers = (database: Database, shard: Store.Shard, queue: string): Effect.Effect<number, Failure> => {
  const query = statement(
    (p) => `SELECT count(*)::float8 FROM weir_store.timers WHERE queue_id = ${queueId(p, shard, queue)}`,
  )
  return Effect.map(database.rows(query), ([[count]]) => count as number)
}

export const readLog = (
  database: Database,
  shard: Store.Shard,
  log: string,
  { after, limit }: { readonly after: number; readonly limit: number },
): Effect.Effect<Array<Store.Page>, Failure> => {
  const query = statement(
    (p) => `SELECT t.last::float8, t.messages FROM weir_store.pages AS t
      WHERE ${isLog(p, shard, log)} AND last > ${p.add(bound(after), "bigint")}
      ORDER BY t.last LIMIT ${p.add(bound(limit), "bigint")}`,
  )
  return Effect.map(database.rows(query), (rows) => rows.map(([last, messages]) => ({ last, messages }) as Store.Page))
}
