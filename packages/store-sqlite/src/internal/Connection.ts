// The only module that touches the driver.
import { backup, DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite"
import { extendedCode, failure, primaryCode, SQLITE_IOERR, SQLITE_IOERR_WRITE } from "./failures.ts"

/**
 * A number binds as REAL, and a bigint as INTEGER. NaN would become NULL. A string would be cut at NUL, or changed if it
 * is not well formed, so any text that is not Weir's own goes through `text`.
 */
export type Parameter = null | number | bigint | string | Uint8Array

/** Short, since it blocks the thread. `attempt` does the long wait. */
const BUSY_MILLISECONDS = 20

const connect = (file: string, readOnly: boolean): DatabaseSyncInstance =>
  new DatabaseSync(file, {
    readOnly,
    timeout: BUSY_MILLISECONDS,
    returnArrays: true,
    // The user's own triggers in the file may rely on this.
    enableDoubleQuotedStringLiterals: true,
  })

export class Connection {
  readonly #connect: () => DatabaseSyncInstance
  #database: DatabaseSyncInstance
  readonly #statements = new Map<string, StatementSyncInstance>()
  #writesAhead = false

  /** `file` must be absolute, or SQLite may take it for a URI. */
  constructor(file: string, { readOnly = false } = {}) {
    this.#connect = () => connect(file, readOnly)
    this.#database = this.#connect()
  }

  exec(sql: string): void {
    this.#opened().exec(sql)
  }

  run(sql: string, parameters: ReadonlyArray<Parameter>): void {
    this.#statement(sql).run(...parameters)
  }

  /** Integers come as bigints. Bytes of a text that are not UTF-8 are replaced, so `query` reads stored text. */
  rows(sql: string, parameters: ReadonlyArray<Parameter> = []): Array<Array<Parameter>> {
    return this.#statement(sql).all(...parameters) as Array<Array<Parameter>>
  }

  pragma(name: string): Parameter {
    // Some pragmas are worked out when they are prepared, so none is cached.
    const statement = this.#opened().prepare(`PRAGMA ${name}`)
    try {
      return (statement.get() as Array<Parameter>)[0]
    } finally {
      statement.close()
    }
  }

  /** Changes when another connection commits. */
  dataVersion(): number {
    return this.pragma("data_version") as number
  }

  /** Runs `body` on one snapshot, without a write lock. */
  reading<A>(body: () => A): A {
    return this.#transaction("BEGIN; PRAGMA schema_version", body, () => this.exec("COMMIT"))
  }

  writing<A>(body: () => A): A {
    // Changing the journal takes a write lock, so it waits for the first write.
    if (!this.#writesAhead) this.#startWritingAhead()
    return this.#transaction("BEGIN IMMEDIATE", body, () => {
      try {
        this.exec("COMMIT")
      } catch (error) {
        if (primaryCode(error) !== SQLITE_IOERR || extendedCode(error) === SQLITE_IOERR_WRITE) throw error
        throw failure("UnknownOutcome", "the disk failed or is full, and the commit may or may not be on it", error)
      }
    })
  }

  /** Copies one snapshot to an empty file, in the background. */
  async copyTo(file: string): Promise<void> {
    // All pages go in one step, since each commit between two steps would start the copy again.
    await backup(this.#opened(), file, { rate: 2 ** 31 - 1 })
  }

  /** Opens the file again, with SQLite's default settings. */
  reopen(): void {
    this.close()
    this.#database = this.#connect()
    this.#writesAhead = false
  }

  close(): void {
    this.#statements.clear()
    if (this.#database.isOpen) this.#database.close()
  }

  #startWritingAhead(): void {
    this.exec("PRAGMA journal_mode = WAL")
    this.#writesAhead = this.pragma("journal_mode") === "wal"
    if (!this.#writesAhead) throw failure("Failed", "SQLite cannot keep a write-ahead log here. Use a local disk")
  }

  #transaction<A>(begin: string, body: () => A, commit: () => void): A {
    try {
      this.exec(begin)
      const result = body()
      commit()
      return result
    } catch (error) {
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (this.#database.isOpen && this.#database.isTransaction) this.exec("ROLLBACK")
      throw error
    }
  }

  #statement(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql)
    if (statement === undefined) {
      statement = this.#opened().prepare(sql)
      statement.setReadBigInts(true)
      this.#statements.set(sql, statement)
    }
    return statement
  }

  #opened(): DatabaseSyncInstance {
    if (!this.#database.isOpen) throw failure("Failed", "it is closed")
    return this.#database
  }
}
