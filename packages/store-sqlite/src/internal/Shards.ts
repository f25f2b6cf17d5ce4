import type { Store } from "@weir/runtime"
import * as Option from "effect/Option"
import type { Connection, Parameter } from "./Connection.ts"
import { failure } from "./failures.ts"
import { checkVersion, VERSION } from "./format.ts"
import { countFormat1Timers, migrateFromFormat1, readFormat1Timers } from "./migration.ts"
import { type Script, statement } from "./Script.ts"
import { query, type Query, rowLimit, TEXT, text, toNumber } from "./sql.ts"
import { countTimers, packTimerChanges, readTimers } from "./timers.ts"

const SHARD = `FROM weir_shards WHERE pipeline = ${TEXT} AND shard = ?`
const SHARD_ID = `(SELECT id ${SHARD})`

/** What identifies a log or a mark. */
type Name = readonly [shardId: bigint, name: Parameter]

const naming = ({ pipeline, shard }: Store.Shard): Array<Parameter> => [text(pipeline), shard]

const planLog = (script: Script, log: Name, { append, trimThrough }: Store.LogChanges): void => {
  const trim = `DELETE FROM weir_log_pages WHERE shard_id = ? AND log = ${TEXT} AND last <= ?`
  script.push(statement(trim, [...log, trimThrough]))
  const insert = `INSERT OR REPLACE INTO weir_log_pages (shard_id, log, last, messages) VALUES (?, ${TEXT}, ?, ${TEXT})`
  for (const page of append)
    if (page.last > trimThrough) script.push(statement(insert, [...log, page.last, page.utf8 ?? text(page.messages)]))
}

const planMark = (script: Script, mark: Name, value: string | null): void => {
  if (value === null) script.push(statement(`DELETE FROM weir_marks WHERE shard_id = ? AND name = ${TEXT}`, mark))
  else {
    const sql = `INSERT OR REPLACE INTO weir_marks (shard_id, name, value) VALUES (?, ${TEXT}, ${TEXT})`
    script.push(statement(sql, [...mark, text(value)]))
  }
}

/** Leases, checkpoints, timers and logs. Its methods run inside the caller's transaction. */
export class Shards {
  readonly #connection: Connection
  readonly #commitId: Query
  readonly #marks: Query
  readonly #pages: Query

  constructor(connection: Connection) {
    this.#connection = connection
    this.#commitId = query(connection, ["commit_id"], SHARD)
    this.#marks = query(connection, ["name", "value"], `FROM weir_marks WHERE shard_id = ${SHARD_ID}`)
    this.#pages = query(
      connection,
      ["last", "messages"],
      `FROM weir_log_pages WHERE shard_id = ${SHARD_ID} AND log = ${TEXT} AND last > ? ORDER BY last LIMIT ?`,
    )
  }

  pipelines(): Array<string> {
    const names = query(this.#connection, ["pipeline"], "FROM weir_shards GROUP BY pipeline ORDER BY pipeline")
    return names([]).map(([name]) => name as string)
  }

  acquire(shard: Store.Shard): { readonly id: bigint; readonly fence: number } {
    if (!this.#isCurrentFormat()) migrateFromFormat1(this.#connection)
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

  readTimers(shard: Store.Shard, queue: string, range: Store.TimerRange): Array<Store.Timer> {
    const id = this.#queueId(shard, queue)
    const read = this.#isCurrentFormat() ? readTimers : readFormat1Timers
    return id === undefined ? [] : read(this.#connection, id, range)
  }

  countTimers(shard: Store.Shard, queue: string, limit: number): number {
    const id = this.#queueId(shard, queue)
    const count = this.#isCurrentFormat() ? countTimers : countFormat1Timers
    return id === undefined ? 0 : count(this.#connection, id, rowLimit(limit))
  }

  readLog(shard: Store.Shard, log: string, after: number, limit: number): Array<Store.Page> {
    return this.#pages([...naming(shard), text(log), after, rowLimit(limit)]).map(([last, messages]) => ({
      last: toNumber(last),
      messages: messages as string,
    }))
  }

  /** The script for all of a commit but its tables. */
  plan(shardId: bigint, commit: Store.Commit): Script {
    const script = [statement(`UPDATE weir_shards SET commit_id = ${TEXT} WHERE id = ?`, [text(commit.id), shardId])]
    for (const [queue, changes] of commit.timers) {
      script.push({ kind: "timers", shardId, queue: text(queue), changes: packTimerChanges(changes) })
    }
    for (const [log, changes] of commit.logs) planLog(script, [shardId, text(log)], changes)
    for (const [mark, value] of commit.marks) planMark(script, [shardId, text(mark)], value)
    return script
  }

  #isCurrentFormat(): boolean {
    return checkVersion(this.#connection) === VERSION
  }

  #queueId(shard: Store.Shard, queue: string): bigint | undefined {
    const sql = `SELECT id FROM weir_timer_queues WHERE shard_id = ${SHARD_ID} AND name = ${TEXT}`
    return this.#connection.rows(sql, [...naming(shard), text(queue)])[0]?.[0] as bigint | undefined
  }
}
