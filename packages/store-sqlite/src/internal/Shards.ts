import type { Store } from "@weir/runtime"
import * as Option from "effect/Option"
import type { Connection, Parameter } from "./Connection.ts"
import { failure } from "./failures.ts"
import { Batches, packedQuery, query, type Query, Real, rowLimit, type Stored, TEXT, text, valuesList } from "./sql.ts"

const SHARD = `FROM weir_shards WHERE pipeline = ${TEXT} AND shard = ?`
const SHARD_ID = `(SELECT id ${SHARD})`
const QUEUE_ID = `(SELECT id FROM weir_timer_queues WHERE shard_id = ${SHARD_ID} AND name = ${TEXT})`

const naming = ({ pipeline, shard }: Store.Shard): Array<Parameter> => [text(pipeline), shard]

const fromNumber = (value: number): Parameter => (Number.isSafeInteger(value) ? BigInt(value) : value)

const toNumber = (stored: Stored): number => (stored instanceof Real ? stored.value : Number(stored))

/** Keeps the JSON of one `packedQuery` far below the longest string. */
const MOST_PACKED_TIMERS = 16_384

/** Leases, checkpoints, timers and logs. Its methods run inside the caller's transaction. */
export class Shards {
  readonly #connection: Connection
  readonly #commitId: Query
  readonly #marks: Query
  readonly #fewTimers: Query
  readonly #manyTimers: Query
  readonly #pages: Query
  // In both, the queue is the last parameter.
  readonly #timerDeletes = new Batches(
    2,
    (size) => `DELETE FROM weir_timers
      WHERE (trigger_time, key) IN (SELECT column1, column2 FROM ${valuesList(size, 2)}) AND queue_id = ?`,
  )
  readonly #timerUpserts = new Batches(
    3,
    (size) => `INSERT INTO weir_timers (trigger_time, key, event_time, queue_id)
      SELECT column1, column2, column3, queue FROM ${valuesList(size, 3)}, (SELECT ? AS queue) WHERE 1
      ON CONFLICT DO UPDATE SET event_time = excluded.event_time WHERE excluded.event_time < event_time`,
  )

  constructor(connection: Connection) {
    this.#connection = connection
    this.#commitId = query(connection, ["commit_id"], SHARD)
    this.#marks = query(connection, ["name", "value"], `FROM weir_marks WHERE shard_id = ${SHARD_ID}`)
    const timer = ["trigger_time", "key", "event_time"]
    const due = `FROM weir_timers WHERE queue_id = ${QUEUE_ID} AND trigger_time >= ? ORDER BY trigger_time, key LIMIT ?`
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

  readTimers(shard: Store.Shard, queue: string, from: number, limit: number): Array<Store.Timer> {
    const select = limit <= MOST_PACKED_TIMERS ? this.#fewTimers : this.#manyTimers
    return select([...naming(shard), text(queue), from, rowLimit(limit)]).map(([trigger, key, eventTime]) => ({
      trigger: toNumber(trigger),
      key: key as string,
      eventTime: toNumber(eventTime),
    }))
  }

  countTimers(shard: Store.Shard, queue: string): number {
    const sql = `SELECT count(*) FROM weir_timers WHERE queue_id = ${QUEUE_ID}`
    return Number(this.#connection.rows(sql, [...naming(shard), text(queue)])[0][0])
  }

  readLog(shard: Store.Shard, log: string, after: number, limit: number): Array<Store.Page> {
    return this.#pages([...naming(shard), text(log), after, rowLimit(limit)]).map(([last, messages]) => ({
      last: toNumber(last),
      messages: messages as string,
    }))
  }

  /** Applies all of a commit but its tables. */
  apply(shardId: bigint, commit: Store.Commit): void {
    this.#connection.run(`UPDATE weir_shards SET commit_id = ${TEXT} WHERE id = ?`, [text(commit.id), shardId])
    for (const [queue, changes] of commit.timers) this.#changeTimers(this.#queueId(shardId, queue), changes)
    for (const [log, changes] of commit.logs) this.#changeLog(shardId, log, changes)
    for (const [name, value] of commit.marks) this.#changeMark(shardId, name, value)
  }

  #queueId(shardId: bigint, queue: string): Parameter {
    const name = [shardId, text(queue)]
    this.#connection.run(`INSERT OR IGNORE INTO weir_timer_queues (shard_id, name) VALUES (?, ${TEXT})`, name)
    return this.#connection.rows(`SELECT id FROM weir_timer_queues WHERE shard_id = ? AND name = ${TEXT}`, name)[0][0]
  }

  #changeTimers(queueId: Parameter, { fired, firedBefore = 0, set }: Store.TimerChanges): void {
    const run = (sql: string, parameters: Array<Parameter>): void => {
      parameters.push(queueId)
      this.#connection.run(sql, parameters)
    }
    const rest = fired.filter((timer) => timer.trigger >= firedBefore)
    if (rest.length < fired.length) {
      run("DELETE FROM weir_timers WHERE trigger_time < ? AND queue_id = ?", [fromNumber(firedBefore)])
    }
    this.#timerDeletes.forEach(rest, (timer, parameters) => parameters.push(fromNumber(timer.trigger), timer.key), run)
    this.#timerUpserts.forEach(
      set,
      (timer, parameters) => parameters.push(fromNumber(timer.trigger), timer.key, timer.eventTime),
      run,
    )
  }

  #changeLog(shardId: bigint, log: string, { append, trimThrough }: Store.LogChanges): void {
    const name = [shardId, text(log)]
    const trim = `DELETE FROM weir_log_pages WHERE shard_id = ? AND log = ${TEXT} AND last <= ?`
    this.#connection.run(trim, [...name, trimThrough])
    const insert = `INSERT OR REPLACE INTO weir_log_pages (shard_id, log, last, messages) VALUES (?, ${TEXT}, ?, ?)`
    for (const { last, messages } of append) {
      if (last > trimThrough) this.#connection.run(insert, [...name, last, messages])
    }
  }

  #changeMark(shardId: bigint, name: string, value: string | null): void {
    if (value === null) {
      this.#connection.run(`DELETE FROM weir_marks WHERE shard_id = ? AND name = ${TEXT}`, [shardId, text(name)])
    } else {
      const sql = `INSERT OR REPLACE INTO weir_marks (shard_id, name, value) VALUES (?, ${TEXT}, ${TEXT})`
      this.#connection.run(sql, [shardId, text(name), text(value)])
    }
  }
}
