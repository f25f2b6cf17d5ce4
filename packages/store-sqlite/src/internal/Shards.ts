import type { Store } from "@weir/runtime"
import * as Option from "effect/Option"
import type { Connection, Parameter } from "./Connection.ts"
import { failure } from "./failures.ts"
import type { ParameterSink } from "./parameters.ts"
import type { BulkSql, ScriptBuilder } from "./Script.ts"
import { packedQuery, query, type Query, Real, rowLimit, type Stored, TEXT, text } from "./sql.ts"

const SHARD = `FROM weir_shards WHERE pipeline = ${TEXT} AND shard = ?`
const SHARD_ID = `(SELECT id ${SHARD})`
const QUEUE_ID = `(SELECT id FROM weir_timer_queues WHERE shard_id = ${SHARD_ID} AND name = ${TEXT})`

/** What identifies a queue, a log or a mark. */
type Name = readonly [shardId: bigint, name: Parameter]

const naming = ({ pipeline, shard }: Store.Shard): Array<Parameter> => [text(pipeline), shard]

const fromNumber = (value: number): Parameter => (Number.isSafeInteger(value) ? BigInt(value) : value)

const toNumber = (stored: Stored): number => (stored instanceof Real ? stored.value : Number(stored))

/** Keeps the JSON of one `packedQuery` far below the longest string. */
const MAX_PACKED_TIMERS = 16_384

const QUEUE_OF_SHARD_ID = `(SELECT id FROM weir_timer_queues WHERE shard_id = ? AND name = ${TEXT})`

const TIMER_DELETES: BulkSql = {
  head: "DELETE FROM weir_timers WHERE (trigger_time, key) IN (SELECT column1, column2 FROM",
  width: 2,
  tail: `) AND queue_id = ${QUEUE_OF_SHARD_ID}`,
}

const TIMER_UPSERTS: BulkSql = {
  head: "INSERT INTO weir_timers (trigger_time, key, event_time, queue_id) SELECT column1, column2, column3, queue FROM",
  width: 3,
  tail: `, (SELECT ${QUEUE_OF_SHARD_ID} AS queue) WHERE 1
    ON CONFLICT DO UPDATE SET event_time = excluded.event_time WHERE excluded.event_time < event_time`,
}

const bindIdentity = ({ trigger, key }: Store.Timer, into: ParameterSink): void => {
  if (Number.isSafeInteger(trigger)) into.addInteger(trigger)
  else into.add(trigger)
  into.add(key)
}

const bindTimer = (timer: Store.Timer, into: ParameterSink): void => {
  bindIdentity(timer, into)
  into.add(timer.eventTime)
}

/** Leases, checkpoints, timers and logs. Its methods run inside the caller's transaction. */
export class Shards {
  readonly #connection: Connection
  readonly #commitId: Query
  readonly #marks: Query
  readonly #fewTimers: Query
  readonly #manyTimers: Query
  readonly #pages: Query

  constructor(connection: Connection) {
    this.#connection = connection
    this.#commitId = query(connection, ["commit_id"], SHARD)
    this.#marks = query(connection, ["name", "value"], `FROM weir_marks WHERE shard_id = ${SHARD_ID}`)
    const timer = ["trigger_time", "key", "event_time"]
    const due = `FROM weir_timers WHERE queue_id = ${QUEUE_ID} AND (trigger_time, key) >= (?, ?)
      ORDER BY trigger_time, key LIMIT ?`
    this.#fewTimers = packedQuery(connection, timer, due)
    this.#manyTimers = query(connection, timer, due)
    this.#pages = query(
      connection,
      ["last", "messages"],
      `FROM weir_log_pages WHERE shard_id = ${SHARD_ID} AND log = ${TEXT} AND last > ? ORDER BY last LIMIT ?`,
    )
  }

  acquire(shard: Store.Shard): { readonly id: bigint; readonly fence: number } {
    this.#connection.run(
      `INSERT INTO weir_shards (pipeline, shard, fence) VALUES (${TEXT}, ?, 1)
       ON CONFLICT DO UPDATE SET fence = fence + 1`,
      naming(shard),
    )
    const [[id, fence]] = this.#connection.rows(`SELECT id, CAST(fence AS INTEGER) ${SHARD}`, naming(shard))
    return { id: id as bigint, fence: Number(fence) }
  }

  /** Gives the shard's id, or throws `Fenced`. */
  checkLease(lease: Store.Lease): bigint {
    const [row] = this.#connection.rows(`SELECT id ${SHARD} AND fence = ?`, [...naming(lease), lease.fence])
    if (row !== undefined) return row[0] as bigint
    const shard = `shard ${lease.shard} of pipeline ${JSON.stringify(lease.pipeline)}`
    throw failure("Fenced", `another run has taken over ${shard}`)
  }

  readCheckpoint(shard: Store.Shard): Store.Checkpoint {
    const commitId = this.#commitId(naming(shard))[0]?.[0] as string | null | undefined
    const marks = this.#marks(naming(shard)) as Array<[string, string]>
    return { commitId: Option.fromNullishOr(commitId), marks: new Map(marks) }
  }

  readTimers(shard: Store.Shard, queue: string, { from, fromKey = "", limit }: Store.TimerRange): Array<Store.Timer> {
    const select = limit <= MAX_PACKED_TIMERS ? this.#fewTimers : this.#manyTimers
    return select([...naming(shard), text(queue), from, fromKey, rowLimit(limit)]).map(([trigger, key, eventTime]) => ({
      trigger: toNumber(trigger),
      key: key as string,
      eventTime: toNumber(eventTime),
    }))
  }

  countTimers(shard: Store.Shard, queue: string): number {
    const sql = `SELECT count(*) FROM weir_timers WHERE queue_id = ${QUEUE_ID}`
    return Number(this.#connection.rows(sql, [...naming(shard), text(queue)])[0][0])
  }

  countTimersUpTo(shard: Store.Shard, queue: string, limit: number): number {
    const sql = `SELECT count(*) FROM (SELECT 1 FROM weir_timers WHERE queue_id = ${QUEUE_ID} LIMIT ?)`
    return Number(this.#connection.rows(sql, [...naming(shard), text(queue), rowLimit(limit)])[0][0])
  }

  readLog(shard: Store.Shard, log: string, after: number, limit: number): Array<Store.Page> {
    return this.#pages([...naming(shard), text(log), after, rowLimit(limit)]).map(([last, messages]) => ({
      last: toNumber(last),
      messages: messages as string,
    }))
  }

  /** Adds all of a commit but its tables to the script. */
  apply(script: ScriptBuilder, shardId: bigint, commit: Store.Commit): void {
    script.add(`UPDATE weir_shards SET commit_id = ${TEXT} WHERE id = ?`, [text(commit.id), shardId])
    for (const [queue, changes] of commit.timers) this.#changeTimers(script, [shardId, text(queue)], changes)
    for (const [log, changes] of commit.logs) this.#changeLog(script, [shardId, text(log)], changes)
    for (const [mark, value] of commit.marks) this.#changeMark(script, [shardId, text(mark)], value)
  }

  #changeTimers(script: ScriptBuilder, queue: Name, { fired, firedBefore = 0, set }: Store.TimerChanges): void {
    script.add(`INSERT OR IGNORE INTO weir_timer_queues (shard_id, name) VALUES (?, ${TEXT})`, queue)
    const rest = fired.filter((timer) => timer.trigger >= firedBefore)
    if (rest.length < fired.length) {
      const sql = `DELETE FROM weir_timers WHERE trigger_time < ? AND queue_id = ${QUEUE_OF_SHARD_ID}`
      script.add(sql, [fromNumber(firedBefore), ...queue])
    }
    script.addBulk(TIMER_DELETES, rest, bindIdentity, queue)
    script.addBulk(TIMER_UPSERTS, set, bindTimer, queue)
  }

  #changeLog(script: ScriptBuilder, log: Name, { append, trimThrough }: Store.LogChanges): void {
    script.add(`DELETE FROM weir_log_pages WHERE shard_id = ? AND log = ${TEXT} AND last <= ?`, [...log, trimThrough])
    const insert = `INSERT OR REPLACE INTO weir_log_pages (shard_id, log, last, messages) VALUES (?, ${TEXT}, ?, ?)`
    for (const { last, messages } of append) if (last > trimThrough) script.add(insert, [...log, last, messages])
  }

  #changeMark(script: ScriptBuilder, mark: Name, value: string | null): void {
    if (value === null) script.add(`DELETE FROM weir_marks WHERE shard_id = ? AND name = ${TEXT}`, mark)
    else {
      const sql = `INSERT OR REPLACE INTO weir_marks (shard_id, name, value) VALUES (?, ${TEXT}, ${TEXT})`
      script.add(sql, [...mark, text(value)])
    }
  }
}
